"""Running an experiment's failed seeds again.

Their rows are deleted, and each piece is wound back to the first of them. A worker then passes over
the runs that are stored already. So the pieces still cover the job once, however many runs failed.
"""

from bisect import bisect_right
from typing import Any

from sqlalchemy import select, tuple_, update

from ...jobs.planning.seeds import Seeds
from ...jobs.spec import State
from ..audit import digests
from ..database.transactions import Database
from ..jobs import job_rows
from ..tables import PieceState, effort, is_leased, next_revision, piece, run
from . import leases


def requeue(database: Database, job_id: int) -> None:
    """Make a job's failed runs due again. The job must not be active, and is left paused."""
    of_job, failed = piece.c.job_id == job_id, (run.c.job_id == job_id, run.c.error.is_not(None))
    with database.write() as connection:
        row = job_rows.fetch(connection, job_id, lock=True)
        if row.state == State.CANCELLED:
            return
        spec = job_rows.spec_of(row)
        connection.execute(
            update(piece).where(of_job, is_leased).values(leases.ended(PieceState.READY))
        )
        pieces = sorted(connection.execute(select(piece.c.origin, piece.c.id).where(of_job)).all())
        seeds, first_by_piece = Seeds(spec.seeds), dict[int, int]()
        in_order = (
            select(run.c.config, run.c.seed).where(*failed).order_by(run.c.config, run.c.seed)
        )
        for config, seed in connection.execute(in_order):
            number = seeds.number_of_run(config, seed)
            at = bisect_right(pieces, (number,), key=lambda each: each.origin) - 1
            first_by_piece.setdefault(pieces[at].id, number)
        for piece_id, number in first_by_piece.items():
            wound_back = {
                "start": (number,),
                "low": (number - 1) / spec.branches,
                "checkpoint": None,
            }
            values = leases.ended(PieceState.READY) | wound_back
            connection.execute(update(piece).where(piece.c.id == piece_id).values(values))
        digests.delete_rows(connection, run, job_id, *failed)
        efforts = update(effort).where(effort.c.job_id == job_id)
        connection.execute(efforts.values(finished=effort.c.finished - effort.c.failed, failed=0))
        reopened: dict[str, Any] = dict.fromkeys(["result", "count", "nodes", "finished_at"])
        reopened |= {"state": State.PAUSED.value, "progress_floor": 0}
        job_rows.change(connection, job_id, **reopened, **next_revision())


def stored_numbers(database: Database, job_id: int, seeds: Seeds, numbers: range) -> set[int]:
    """Return the numbers in this range whose runs are stored already."""
    key = tuple_(run.c.config, run.c.seed)
    first, last = seeds.locate_run(numbers[0]), seeds.locate_run(numbers[-1])
    query = select(run.c.config, run.c.seed).where(
        run.c.job_id == job_id, key >= first, key <= last
    )
    with database.read(by_index=True) as connection:
        return {seeds.number_of_run(*row) for row in connection.execute(query)}
