"""The demand for a job's pieces, by which a process decides whether to divide its own."""

import math
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, func, select

from ...jobs.records import Lease, LeaseId, Record
from ...jobs.spec import ACTIVE
from ..database.transactions import Database
from ..tables import QUEUE_ORDER, is_active, is_alive, is_open, is_ready, job, piece, worker
from .leases import held, is_held

MOST_COMPETING_JOBS = 100
"""No more jobs are counted, so a long queue costs nothing. Each is then divided a little more."""
POLLS_PER_SECOND = 50
"""How often all the workers together may ask for the demand."""


class Demand(NamedTuple):
    """What a process with a lease needs to know of the rest of the system."""

    held: bool = False
    """Whether the process still has its lease."""
    state: str | None = None
    processes: int = 1
    """The number of live processes that are not tied to another job, able to run it or not."""
    competing_jobs: int = 1
    """The number of active jobs of the same owner and priority, this one included."""
    open_pieces: int = 1
    ready_pieces: int = 0

    @property
    def wanted(self) -> bool:
        return self.held and self.state in ACTIVE

    @property
    def starved(self) -> bool:
        """Tell whether the next process to come free would find nothing to claim."""
        return self.processes > 1 and not self.ready_pieces

    @property
    def divide_into(self) -> int:
        """Return how many pieces to make of this one.

        If every process does the same, the job has a piece for each process in its fair share, and
        one to spare.
        """
        if self.processes <= 1:
            return 1
        share = math.ceil(self.processes / max(self.competing_jobs, 1))
        fewest = 2 if self.starved else 1
        return max(math.ceil((share + 1) / max(self.open_pieces, 1)), fewest)


def _one(column: Any, *where: Any) -> Any:
    return select(column).where(*where).correlate(None).scalar_subquery()


_job = bindparam("job", type_=job.c.id.type)
_this = job.alias()
_pieces = piece.c.job_id == _job, is_open
_competing = (
    select(job.c.id)
    .where(is_active, job.c.owner == _one(_this.c.owner, _this.c.id == _job))
    .where(job.c.priority == _one(_this.c.priority, _this.c.id == _job))
    .order_by(*QUEUE_ORDER)
    .limit(MOST_COMPETING_JOBS)
)
_DEMAND = select(
    exists().where(is_held),
    _this.c.state,
    _one(
        func.coalesce(func.sum(worker.c.slots), 1),
        is_alive,
        func.coalesce(worker.c.job_id, _job) == _job,
    ),
    select(func.count()).select_from(_competing.subquery()).scalar_subquery(),
    _one(func.count(piece.c.id), *_pieces),
    _one(func.count(piece.c.id), *_pieces, is_ready),
).where(_this.c.id == _job)


def demand_for(database: Database, job_id: int, lease: Lease | LeaseId) -> Demand:
    with database.single() as connection:
        row = connection.execute(_DEMAND, held(lease) | {"job": job_id}).first()
    return Demand(*row) if row else Demand()


def overall(database: Database) -> Record:
    """Return the row of the view `demand`, which counts all jobs, pieces and workers."""
    with database.read() as connection:
        row = connection.exec_driver_sql("SELECT * FROM demand").one()
    return {name: int(value) for name, value in row._asdict().items()}
