"""The list of workers, and the heartbeats that tell which are alive."""

from typing import Any

from sqlalchemy import exists, func, insert, or_, select, update

from ..version import __version__
from .columns import Now
from .database import Database
from .tables import is_leased, piece, worker

# The clock is in a subquery so that it is read only once. The index can then be used.
is_alive = worker.c.alive_until > select(Now()).scalar_subquery()


def register(database: Database, seconds: float, **columns: Any) -> int:
    joining = insert(worker).values(
        **columns, version=__version__, started_at=Now(), alive_until=Now() + seconds
    )
    with database.write() as connection:
        worker_id: int = connection.execute(joining.returning(worker.c.id)).scalar_one()
    return worker_id


def heartbeat(database: Database, worker_id: int, seconds: float, **columns: Any) -> None:
    """The worker counts as alive for so many seconds more. With 0, it has left."""
    with database.single() as connection:
        beating = update(worker).where(worker.c.id == worker_id)
        connection.execute(beating.values(alive_until=Now() + seconds, **columns))


def on_same_machine(database: Database, pid_space: str) -> list[tuple[int, int]]:
    """The id and the pid of each worker on this machine that counts as alive."""
    query = select(worker.c.id, worker.c.pid).where(is_alive, worker.c.pid_space == pid_space)
    with database.read() as connection:
        return [(row.id, row.pid) for row in connection.execute(query)]


def any_alive_for(database: Database, job_id: int) -> bool:
    willing = or_(worker.c.job_id.is_(None), worker.c.job_id == job_id)
    with database.read() as connection:
        return bool(connection.execute(select(exists().where(is_alive, willing))).scalar())


def listing(database: Database, *, everyone: bool) -> list[dict[str, Any]]:
    shown = [worker.c[name] for name in ("id", "host", "pid", "driver", "version", "slots")]
    busy = select(func.count()).where(is_leased, piece.c.worker_id == worker.c.id)
    query = select(*shown, busy.scalar_subquery().label("busy"), is_alive.label("alive"))
    query = query if everyone else query.where(is_alive)
    with database.read() as connection:
        return [row._asdict() for row in connection.execute(query.order_by(worker.c.id))]


def set_problems(database: Database, worker_id: int, problems: dict[str, list[str]]) -> None:
    with database.single() as connection:
        connection.execute(update(worker).where(worker.c.id == worker_id).values(problems=problems))
