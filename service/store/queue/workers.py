"""The list of workers, and the heartbeats that tell which are alive."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import and_, bindparam, exists, insert, or_, select, update

from ...jobs.code import runnable
from ...jobs.records import Record, WorkerId
from ...version import __version__
from ..columns import Now
from ..database.transactions import Database
from ..tables import effort, is_alive, is_leased, new_token, piece, worker

LOST_SECONDS = 86_400

is_own_row = (worker.c.id == bindparam("own_id")) & (worker.c.token == bindparam("own_token"))


def own_row(worker_id: WorkerId) -> dict[str, int]:
    """Return the parameters of `is_own_row`."""
    return {"own_id": worker_id.id, "own_token": worker_id.token}


def register(database: Database, seconds: float, **columns: Any) -> WorkerId:
    """Add a worker's row, which counts as alive for so many seconds."""
    times = {"started_at": Now(), "alive_until": Now() + seconds}
    joining = insert(worker).values(
        **columns, **times, has_left=False, version=__version__, token=new_token()
    )
    with database.write() as connection:
        database.refuse_other_hosts(connection)  # Under the lock, as two may start at once.
        return WorkerId(*connection.execute(joining.returning(worker.c.id, worker.c.token)).one())


def heartbeat(database: Database, worker_id: WorkerId, seconds: float, **columns: Any) -> bool:
    """Count the worker as alive for so many seconds more, and tell whether it still has its row.

    With 0 seconds, it is gone.
    """
    beating = update(worker).where(is_own_row).values(alive_until=Now() + seconds, **columns)
    with database.single() as connection:
        return bool(connection.execute(beating, own_row(worker_id)).rowcount)


def on_same_machine(database: Database, pid_space: str) -> list[tuple[WorkerId, int]]:
    """List each worker on this machine that counts as alive, with its pid."""
    query = select(*worker.c["id", "token", "pid"]).where(is_alive, worker.c.pid_space == pid_space)
    with database.read() as connection:
        return [(WorkerId(row.id, row.token), row.pid) for row in connection.execute(query)]


def any_alive_for(database: Database, job_id: int) -> bool:
    willing = or_(worker.c.job_id.is_(None), worker.c.job_id == job_id)
    with database.read() as connection:
        return bool(connection.execute(select(exists().where(is_alive, willing))).scalar())


def listing(database: Database, *, everyone: bool) -> list[Record]:
    query = select(worker, is_alive.label("alive")).order_by(worker.c.id)
    its_effort = (piece.c[name] == effort.c[name] for name in ("job_id", "worker_id", "pid"))
    leases = select(piece.c.worker_id, piece.c.job_id, effort.c.timeline).where(is_leased)
    slices = defaultdict(list)
    with database.read() as connection:
        rows = connection.execute(query if everyone else query.where(is_alive)).all()
        for each in connection.execute(leases.outerjoin_from(piece, effort, and_(*its_effort))):
            slices[each.worker_id].append(each)
    return [_record(row, slices[row.id]) for row in rows]


def lost(database: Database) -> list[Record]:
    """List the workers that have fallen silent within a day without leaving, the latest first."""
    is_recent = worker.c.alive_until > select(Now() - LOST_SECONDS).scalar_subquery()
    query = select(*worker.c["id", "host", "pid", "alive_until"]).order_by(
        worker.c.alive_until.desc()
    )
    with database.read() as connection:
        rows = connection.execute(query.where(is_recent, ~is_alive, ~worker.c.has_left)).all()
    return [
        {
            "id": id,
            "host": host,
            "pid": pid,
            "lost": datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds"),
        }
        for id, host, pid, at in rows
    ]


def _record(row: Any, slices: list[Any]) -> Record:
    # A process's speed is that of its last slice of the job that it is working on.
    speeds = [each.timeline.nodes_per_second for each in slices if each.timeline]
    return {
        **{key: getattr(row, key) for key in ("id", "host", "pid", "driver", "version", "slots")},
        "busy": len(slices),
        "alive": row.alive,
        "jobs": sorted({each.job_id for each in slices}),
        "nodes_per_second": sum(speeds) if speeds else None,
        "plugins": None if row.problems is None else runnable.plugins(row.problems),
        "key": row.key_id,
    }


def announce(database: Database, worker_id: WorkerId, abilities: runnable.Abilities) -> None:
    """Store what a worker can run, from which `waiting.py` tells users why a job waits."""
    announcing = update(worker).where(is_own_row).values(abilities._asdict())
    with database.single() as connection:
        connection.execute(announcing, own_row(worker_id))
