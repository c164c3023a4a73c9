"""Keeping a job's survey: the probed cost of each stretch of its tree."""

from operator import add

from sqlalchemy import select, update

from ..jobs.progress import CostProfile, share_done
from . import tallies
from .database import Database
from .tables import is_open, job, piece


def reserve_if_unchanged(database: Database, job_id: int, seen: float, cpu_seconds: float) -> bool:
    """Of the workers that see a survey fall due, let one make it."""
    unchanged = update(job).where(job.c.id == job_id, job.c.surveyed_at_cpu == seen)
    with database.write() as connection:
        return bool(connection.execute(unchanged.values(surveyed_at_cpu=cpu_seconds)).rowcount)


def rough_share_done(database: Database, job_id: int) -> float:
    with database.read() as connection:
        return share_done(tallies.left(connection, job_id), None)


def extend(database: Database, job_id: int, survey: CostProfile) -> None:
    """Add more probes. Progress is held at what has been shown until the new figure passes it."""
    this = job.c.id == job_id
    with database.write() as connection:
        known = select(job.c.survey, job.c.progress_floor).where(this)
        row = connection.execute(known.with_for_update(key_share=True)).first()
        if not row:
            return
        standing_still = select(piece.c.id).where(piece.c.job_id == job_id, is_open)
        connection.execute(standing_still.with_for_update())
        shown = max(row.progress_floor, share_done(tallies.left(connection, job_id), row.survey))
        if row.survey:
            survey = [list(map(add, *bins)) for bins in zip(row.survey, survey, strict=True)]
        connection.execute(update(job).where(this).values(survey=survey, progress_floor=shown))
