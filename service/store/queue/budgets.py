"""`--max-cpu`: pausing a job that has used its budget of CPU time.

A job stores the size of its budget, and the total CPU time at which the present grant runs out.
"""

from sqlalchemy import Connection, func, select, update

from ...jobs.spec import State
from ..database.transactions import Database
from ..tables import effort, is_active, job

_spent = (
    select(func.coalesce(func.sum(effort.c.cpu_seconds), 0.0))
    .where(effort.c.job_id == job.c.id)
    .scalar_subquery()
)
_left = job.c.pause_at_cpu - _spent


def grant(connection: Connection, job_id: int) -> None:
    """Give a job a whole budget from now on, if it has one."""
    this = update(job).where(job.c.id == job_id)
    connection.execute(this.values(pause_at_cpu=_spent + job.c.max_cpu))


def change(database: Database, job_id: int, seconds: float) -> None:
    """Give a job a budget of this size from now on, unless it has ended."""
    this = update(job).where(job.c.id == job_id, job.c.result.is_(None))
    with database.write() as connection:
        connection.execute(this.values(max_cpu=seconds, pause_at_cpu=_spent + seconds))


def seconds_left(database: Database, job_id: int) -> float | None:
    """Return the CPU time that a job may still use, or None if it has no budget."""
    with database.single() as connection:
        left: float | None = connection.scalar(select(_left).where(job.c.id == job_id))
    return left


def is_used_up(database: Database, job_id: int) -> bool:
    return (left := seconds_left(database, job_id)) is not None and left <= 0


def pause_if_used_up(database: Database, job_id: int) -> None:
    if is_used_up(database, job_id):  # Asked first, since a write takes a lock.
        this = update(job).where(job.c.id == job_id, is_active, _left <= 0)
        with database.write() as connection:
            connection.execute(this.values(state=State.PAUSED.value))
