"""Changing what a stored job runs: its code, its signature or its precision.

Other code or another precision gives the job a new token, so each process knows to drop what it
has built for the job. Other code also ends its leases, so no slice of the old is committed later.
"""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, delete, update

from ...errors import InputError
from ...jobs.code.history import CodeHistory
from ...jobs.spec import Spec, State
from .. import tables
from ..audit import digests, doubts
from ..database.transactions import Database
from ..queue import leases, lifecycle
from ..results import tallies
from ..tables import PieceState, is_open, next_revision, piece
from . import code, job_rows

if TYPE_CHECKING:
    from ...jobs.planning.plans import Plan


def move_to(database: Database, job_id: int, plan: "Plan") -> None:
    """Resume a job with this plan's code, and keep its work."""
    with database.write() as connection:
        row = lifecycle.resume_within(connection, job_id)
        changes = job_rows.spec_columns(plan.spec)
        if plan.spec.code != row.code:
            open_pieces = update(piece).where(piece.c.job_id == job_id, is_open)
            connection.execute(
                open_pieces.values(leases.ended(PieceState.READY) | {"checkpoint": None})
            )
            slices = tallies.total_effort(connection, job_id).slices
            history = CodeHistory.of(row.code_history).after_leaving(row.code, slices)
            changes["code_history"] = asdict(history)
        if plan.code:
            code.add_files(connection, plan.code.contents)
            code.link(connection, job_id, plan.code.contents)
        _revise(connection, job_id, changes)


def restart(database: Database, job_id: int, plan: "Plan") -> None:
    """Throw a job's work away, and start it again by this plan.

    It is one transaction, since a job that had lost half of its rows must never go on.
    """
    with database.write() as connection:
        lifecycle.require_resumable(connection, job_id)
        lifecycle.drop_pieces(connection, job_id)
        code.unlink(connection, job_id)
        for table in tables.ROWS_OF_A_JOB:
            connection.execute(delete(table).where(table.c.job_id == job_id))
        if plan.code:
            code.add_files(connection, plan.code.contents)
        job_rows.add_work(connection, job_id, plan)
        fresh: dict[str, Any] = dict.fromkeys(["code_history", "survey", "started_at"])
        fresh |= {"surveyed_at_cpu": 0, "progress_floor": 0}
        _revise(connection, job_id, job_rows.spec_columns(plan.spec) | fresh)
        lifecycle.resume_within(connection, job_id)


def sign(database: Database, job_id: int, shown: Spec, signed: Spec) -> None:
    """Store a job's new signature, unless its spec is no longer the one that was `shown`."""
    with database.write() as connection, digests.changing_job(connection, job_id):
        if job_rows.spec_of(job_rows.fetch(connection, job_id)) != shown:
            raise InputError(f"job {job_id} has changed since it was shown, so it is not signed")
        job_rows.change(connection, job_id, **job_rows.spec_columns(signed))


def refine(database: Database, job_id: int, precision: float) -> None:
    """Give an estimate another precision. If it is done, it is left paused, with its samples."""
    with database.write() as connection:
        row = job_rows.fetch(connection, job_id, lock=True)
        changes = job_rows.spec_columns(replace(job_rows.spec_of(row), precision=precision))
        if row.state == State.DONE:
            connection.execute(delete(tables.result).where(tables.result.c.job_id == job_id))
            changes |= {"state": State.PAUSED.value, "result": None, "finished_at": None}
        _revise(connection, job_id, changes)


def _revise(connection: Connection, job_id: int, values: dict[str, Any]) -> None:
    job_rows.change(connection, job_id, **values, **next_revision())
    doubts.decide(connection, job_id)
