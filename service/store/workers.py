"""Workers: who is alive, and how much demand there is for a job's pieces."""

import math
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, func, insert, or_, select, update

from .. import __version__
from ..jobs.records import ACTIVE, Lease
from .columns import Now
from .database import Database
from .leases import held, is_active, is_held, is_leased, is_ready
from .tables import effort, is_open, job, piece, worker

# A subquery is evaluated once, so that the index serves; the clock itself never holds still.
is_alive = worker.c.alive_until > select(Now()).scalar_subquery()


class Demand(NamedTuple):
    """What the holder of a lease needs to know of the rest of the system."""

    held: bool = False
    state: str | None = None
    slots: int = 1
    """Live processes that may work on the job."""
    rivals: int = 1
    """Active jobs of the same priority, this one included."""
    open: int = 1
    ready: int = 0
    cpu_seconds: float = 0.0
    surveyed_at_cpu: float = 0.0

    @property
    def wanted(self) -> bool:
        return self.held and self.state in ACTIVE

    @property
    def starved(self) -> bool:
        """The next process to come free would find nothing to claim."""
        return self.slots > 1 and not self.ready

    @property
    def parts(self) -> int:
        """What to divide a piece into. If every holder does the same, the job has a piece for
        each process in its fair share and one to spare."""
        if self.slots <= 1:
            return 1
        share = math.ceil(self.slots / max(self.rivals, 1))
        return max(math.ceil((share + 1) / max(self.open, 1)), 1 + self.starved)


def _one(column: Any, *where: Any) -> Any:
    return select(column).where(*where).correlate(None).scalar_subquery()


_job = bindparam("job", type_=job.c.id.type)
_this = job.alias()
_pieces = piece.c.job_id == _job, is_open
_DEMAND = select(
    exists().where(is_held),
    _this.c.state,
    _one(
        func.coalesce(func.sum(worker.c.slots), 1),
        is_alive,
        func.coalesce(worker.c.job_id, _job) == _job,
    ),
    select(func.count(job.c.id))
    .where(is_active, job.c.priority == _this.c.priority)
    .scalar_subquery(),
    _one(func.count(piece.c.id), *_pieces),
    _one(func.count(piece.c.id), *_pieces, is_ready),
    _one(func.coalesce(func.sum(effort.c.cpu_seconds), 0), effort.c.job_id == _job),
    _this.c.surveyed_at_cpu,
).where(_this.c.id == _job)


def demand(database: Database, lease: Lease) -> Demand:
    with database.single() as connection:
        row = connection.execute(_DEMAND, held(lease) | {"job": lease.job}).first()
    return Demand(*row) if row else Demand()


def enlist(database: Database, seconds: float, **columns: Any) -> int:
    joining = insert(worker).values(
        **columns, version=__version__, started_at=Now(), alive_until=Now() + seconds
    )
    with database.write() as connection:
        worker_id: int = connection.execute(joining.returning(worker.c.id)).scalar_one()
    return worker_id


def beat(database: Database, worker_id: int, seconds: float) -> None:
    """Promise to be heard from again within so many seconds; 0 to leave."""
    with database.single() as connection:
        beating = update(worker).where(worker.c.id == worker_id)
        connection.execute(beating.values(alive_until=Now() + seconds))


def neighbours(database: Database, pid_space: str) -> list[tuple[int, int]]:
    """The id and the pid of each worker on this machine that counts as alive."""
    query = select(worker.c.id, worker.c.pid).where(is_alive, worker.c.pid_space == pid_space)
    with database.read() as connection:
        return [(row.id, row.pid) for row in connection.execute(query)]


def anyone_for(database: Database, job_id: int) -> bool:
    willing = or_(worker.c.job_id.is_(None), worker.c.job_id == job_id)
    with database.read() as connection:
        return bool(connection.execute(select(exists().where(is_alive, willing))).scalar())


def listing(database: Database, *, everyone: bool) -> list[dict[str, Any]]:
    shown = [worker.c[name] for name in ("id", "host", "pid", "driver", "version", "slots")]
    busy = select(func.count()).where(is_open, is_leased, piece.c.worker_id == worker.c.id)
    query = select(*shown, busy.scalar_subquery().label("busy"), is_alive.label("alive"))
    query = query if everyone else query.where(is_alive)
    with database.read() as connection:
        return [row._asdict() for row in connection.execute(query.order_by(worker.c.id))]
