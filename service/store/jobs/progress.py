"""Storing a job's cost profile, from which its progress is worked out. Its column is `survey`."""

from operator import add

from sqlalchemy import func, select, update

from ...jobs.results.progress import CostProfile, share_done
from ..database.transactions import Database
from ..queue import pieces
from ..tables import effort, is_open, job, piece


def cpu_seconds_and_last_profile(database: Database, job_id: int) -> tuple[float, float]:
    """Return the job's CPU time now, and what it was when the cost profile was last extended."""
    now = select(func.sum(effort.c.cpu_seconds)).where(effort.c.job_id == job_id)
    then = select(job.c.surveyed_at_cpu).where(job.c.id == job_id)
    with database.single() as connection:
        row = connection.execute(select(now.scalar_subquery(), then.scalar_subquery())).one()
    return row[0] or 0.0, row[1] or 0.0


def claim_probing(database: Database, job_id: int, seen: float, cpu_seconds: float) -> bool:
    """Tell whether this process is the one to probe. Several may have seen that probes are due."""
    unchanged = update(job).where(job.c.id == job_id, job.c.surveyed_at_cpu == seen)
    with database.write() as connection:
        return bool(connection.execute(unchanged.values(surveyed_at_cpu=cpu_seconds)).rowcount)


def share_done_unweighted(database: Database, job_id: int) -> float:
    with database.read() as connection:
        return share_done(pieces.left(connection, job_id), None)


def extend_profile(database: Database, job_id: int, profile: CostProfile) -> None:
    """Add probes to a job's profile. They may lower its progress, so what was shown is a floor."""
    this = job.c.id == job_id
    with database.write() as connection:
        known = select(job.c.survey, job.c.progress_floor).where(this)
        row = connection.execute(known.with_for_update(key_share=True)).first()
        if not row:
            return
        # Lock the pieces, so that no commit shows more progress between this reading and the write.
        open_pieces = select(piece.c.id).where(piece.c.job_id == job_id, is_open)
        connection.execute(open_pieces.with_for_update())
        shown = max(row.progress_floor, share_done(pieces.left(connection, job_id), row.survey))
        if row.survey:
            profile = [list(map(add, *bins)) for bins in zip(row.survey, profile, strict=True)]
        connection.execute(update(job).where(this).values(survey=profile, progress_floor=shown))
