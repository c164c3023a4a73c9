"""What is stored about a job's code: how it behaves, and the two ways to go on after an edit.

Either way raises the job's `revision` and ends its leases. So no slice of the old code is committed
afterwards, and each process knows to drop what it has built for the job.
"""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, delete, select, update

from ..jobs.code_history import CodeHistory
from ..jobs.spec import State
from . import doubts, jobs, leases, lifecycle, tables, tallies
from .database import Database
from .tables import PieceState, is_open, job, next_revision, piece

if TYPE_CHECKING:
    from ..jobs.plans import Plan

MOST_OBSERVATIONS = 200


def behaviour(database: Database, job_id: int) -> list[Any] | None:
    with database.single() as connection:
        known: list[Any] | None = connection.scalar(
            select(job.c.behaviour).where(job.c.id == job_id)
        )
    return known


def add_behaviour(
    database: Database,
    job_id: int,
    token: int,
    observations: list[Any],
    *,
    if_first: bool = False,
) -> list[Any]:
    """Gives what other processes had observed before."""
    this = job.c.id == job_id, job.c.token == token
    with database.write() as connection:
        known = connection.scalar(
            select(job.c.behaviour).where(*this).with_for_update(key_share=True)
        )
        if known is None or (len(known) < MOST_OBSERVATIONS and not if_first):
            connection.execute(
                update(job).where(*this).values(behaviour=(known or []) + observations)
            )
    return known or []


def checkpoints(database: Database, job_id: int) -> list[Any]:
    with database.read() as connection:
        query = select(piece.c.checkpoint).where(piece.c.job_id == job_id, is_open)
        return list(filter(None, connection.scalars(query)))


def move_to(database: Database, job_id: int, code: str, *, kept_work: bool) -> None:
    """Resume it with other code. With `kept_work`, what was observed no longer holds."""
    with database.write() as connection:
        row = lifecycle.resume_within(connection, job_id)
        open_pieces = update(piece).where(piece.c.job_id == job_id, is_open)
        connection.execute(open_pieces.values(leases.ended(PieceState.READY)))
        slices = tallies.total_effort(connection, job_id).slices
        after = CodeHistory.of(row.code_history).after_leaving(
            row.code, slices, kept_work=kept_work
        )
        changes: dict[str, Any] = {"code_history": asdict(after)}
        spec = replace(jobs.spec_of(row), code=code)
        if kept_work:
            changes["behaviour"], spec = None, replace(spec, first_moves_digest=None)
            if spec.find:
                connection.execute(open_pieces.values(checkpoint=None))
        _revise(connection, job_id, jobs.spec_columns(spec) | changes)


def restart(database: Database, job_id: int, plan: "Plan") -> None:
    """In one transaction, since a job that had lost half of its rows must never go on."""
    with database.write() as connection:
        lifecycle.require_resumable(connection, job_id)
        lifecycle.drop_pieces(connection, job_id)
        for table in tables.ROWS_OF_A_JOB:
            connection.execute(delete(table).where(table.c.job_id == job_id))
        jobs.add_work(connection, job_id, plan)
        fresh: dict[str, Any] = dict.fromkeys(["behaviour", "code_history", "survey", "started_at"])
        fresh |= {"surveyed_at_cpu": 0, "progress_floor": 0}
        _revise(connection, job_id, jobs.spec_columns(plan.spec) | fresh)
        lifecycle.resume_within(connection, job_id)


def refine(database: Database, job_id: int, precision: float) -> None:
    """Give an estimate another precision. If it is done, it is left paused, with its samples."""
    with database.write() as connection:
        row = jobs.fetch(connection, job_id, lock=True)
        changes = jobs.spec_columns(replace(jobs.spec_of(row), precision=precision))
        if row.state == State.DONE:
            connection.execute(delete(tables.result).where(tables.result.c.job_id == job_id))
            changes |= {"state": State.PAUSED.value, "result": None, "finished_at": None}
        _revise(connection, job_id, changes)


def _revise(connection: Connection, job_id: int, values: dict[str, Any]) -> None:
    connection.execute(update(job).where(job.c.id == job_id).values(values | next_revision()))
    doubts.decide(connection, job_id)
