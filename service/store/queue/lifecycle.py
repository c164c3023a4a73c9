"""How jobs are paused, resumed, finished and cancelled. `State` explains each state."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection, exists, select, tuple_, update

from ...errors import InputError, UnreachableError
from ...inputs.texts import storable
from ...jobs.instances import InstanceCache
from ...jobs.kinds import kind_of
from ...jobs.records import Lease
from ...jobs.spec import ACTIVE, FINAL, Spec, State
from .. import tables
from ..audit import digests, doubts
from ..columns import Now
from ..database import bulk
from ..database.transactions import Database
from ..jobs import instances, job_rows
from ..results import counts, tallies
from ..tables import PieceState, has_piece, is_finishable, is_open, job, piece, solution
from . import budgets, leases, pieces

JOBS_PER_ROUND = 500

_is_complete = ~has_piece(is_open)


def pause(database: Database, job_id: int) -> None:
    with database.write() as connection:
        _require_state(connection, job_id, "paused", (*ACTIVE, State.PAUSED))
        job_rows.change(connection, job_id, state=State.PAUSED.value)


def resume(database: Database, job_id: int) -> None:
    with database.write() as connection:
        resume_within(connection, job_id)


def resume_within(connection: Connection, job_id: int) -> job_rows.AnyRow:
    """Resume a job in the caller's transaction, and return its row as it was."""
    row = require_resumable(connection, job_id)
    state = State.RUNNING if row.started_at else State.QUEUED
    job_rows.change(connection, job_id, state=state.value, error=None)
    budgets.grant(connection, job_id)
    failed = update(piece).where(piece.c.job_id == job_id, piece.c.failures > 0)
    connection.execute(failed.values(failures=0))
    return row


def require_resumable(connection: Connection, job_id: int) -> job_rows.AnyRow:
    return _require_state(connection, job_id, "resumed", (*ACTIVE, State.PAUSED, State.FAILED))


def cancel(database: Database, job_id: int) -> None:
    with database.write() as connection:
        allowed = [state for state in State if state != State.DONE]
        row = _require_state(connection, job_id, "cancelled", allowed)
        if row.state not in FINAL:
            drop_pieces(connection, job_id)
            _make_final(connection, job_id, job_rows.spec_of(row), State.CANCELLED)


def finish_if_complete(database: Database, job_id: int) -> None:
    """Mark a job as done if it has no open piece.

    This is not part of its last commit, so that commits need not lock the job's row.
    """
    is_complete = select(job.c.id).where(job.c.id == job_id, _is_complete)
    with database.single() as connection:
        complete = connection.scalar(is_complete)
    if not complete:
        return
    this = job.c.id == job_id, is_finishable
    try:
        with database.write() as connection:
            locked = select(job).where(*this).with_for_update(key_share=True)
            row = connection.execute(locked).first()
            if row and connection.scalar(is_complete):  # A restart may have come in between.
                _finish(connection, job_id, job_rows.spec_of(row))
    except UnreachableError:
        raise
    except Exception as error:  # Any worker may get here, and one job's trouble must not stop it.
        cause = storable(f"its results cannot be added up: {error!r:.1000}")
        with database.write() as connection:
            connection.execute(
                update(job).where(*this).values(state=State.FAILED.value, error=cause)
            )


def finish_some(database: Database, after: int) -> int:
    """Finish the complete jobs among some that follow this id. Return the id to go on from."""
    query = select(job.c.id, _is_complete).where(is_finishable, job.c.id > after)
    with database.read(by_index=True) as connection:
        rows = connection.execute(query.order_by(job.c.id).limit(JOBS_PER_ROUND)).all()
    for job_id, is_complete in rows:
        if is_complete:
            finish_if_complete(database, job_id)
    return rows[-1].id if len(rows) == JOBS_PER_ROUND else 0


def close_needless(database: Database, lease: Lease, spec: Spec) -> None:
    """End the pieces that a solution, just committed under this lease, has made needless.

    It only saves time: such a piece would also end at once when it is next claimed.
    """
    job_id, branch = lease.job, lease.remainder.start[0]
    kind, totals = kind_of(spec), tallies.of_instance(database, job_id, spec, branch)
    query = select(piece.c.id, piece.c.origin, piece.c.start).where(
        piece.c.job_id == job_id, is_open
    )
    with database.read() as connection:
        needless = [
            row.id
            for row in connection.execute(query)
            if kind.instance_of(row.start[0]) == kind.instance_of(branch)
            and totals.makes_needless(spec, row.origin)
        ]
    if needless:
        with database.write() as connection:
            same_job = exists().where(job.c.id == piece.c.job_id, job.c.token == lease.job_token)
            unlocked = select(piece.c.id).where(piece.c.id.in_(needless), is_open, same_job)
            closed = update(piece).where(piece.c.id.in_(unlocked.with_for_update(skip_locked=True)))
            connection.execute(
                closed.values(leases.ended(PieceState.DONE) | {"start": piece.c.end})
            )


def _require_state(
    connection: Connection, job_id: int, change: str, allowed: Sequence[State]
) -> job_rows.AnyRow:
    row = job_rows.fetch(connection, job_id, lock=True)
    if row.state not in allowed:
        raise InputError(f"job {job_id} is {row.state}, so it cannot be {change}")
    return row


def drop_pieces(connection: Connection, job_id: int) -> None:
    """Drop all of a job's open pieces, which ends their leases."""
    # A commit under way may add pieces that the first update does not see.
    still_open = piece.c.job_id == job_id, is_open
    while connection.execute(select(exists().where(*still_open))).scalar():
        connection.execute(
            update(piece).where(*still_open).values(leases.ended(PieceState.DROPPED))
        )


def _finish(connection: Connection, job_id: int, spec: Spec) -> None:
    """Give a job without open pieces its next round, or else make it done or failed."""
    if more := kind_of(spec).more_work(tallies.by_job(connection, [job_id])[job_id]):
        pieces.add(connection, job_id, more)
        return
    if not tallies.total_effort(connection, job_id).has_only_failures:
        _make_final(connection, job_id, spec, State.DONE)
        return
    runs = select(tables.run).where(tables.run.c.job_id == job_id).order_by("config", "seed")
    first = connection.execute(runs.limit(1)).one()
    cause = f"every run has failed. Seed {first.seed}: {first.error}"
    job_rows.change(connection, job_id, state=State.FAILED.value, error=cause)


def _make_final(connection: Connection, job_id: int, spec: Spec, state: State) -> None:
    """Turn tallies into result rows, and keep just the solutions that were asked for."""
    kind, totals = kind_of(spec), tallies.add_up(connection, job_id, spec, with_counts_by=True)
    if kind.has_instances:
        cache = InstanceCache(partial(instances.page_within, connection, job_id))
        rows: list[tuple[Any, ...]] = [row.of_instance(cache[row.branch]) for row in totals.rows]
    else:
        rows = [(*row, storable(str(kind.label(row.branch)))) for row in totals.rows]
    sums = bulk.insert(connection, tables.result, job_id, rows)
    sums += bulk.insert(connection, solution, job_id, totals.witnesses)
    sums += counts.store(connection, job_id, totals.counts_by)
    if spec.find == "all":
        surplus = tallies.total_effort(connection, job_id).stored - totals.result["stored"]
        for instance, excess in tallies.excesses(connection, job_id, spec).items():
            _discard(connection, job_id, excess, solution.c.instance == instance)
            surplus -= excess
        _discard(connection, job_id, surplus)
    # These have columns of their own, since Python's JSON refuses an integer past 4,300 digits.
    final = {key: totals.result.pop(key, None) for key in ("count", "solutions")}
    final |= {"nodes": totals.nodes, "result": totals.result, "finished_at": Now()}
    if state == State.DONE:  # A cancelled job keeps the cause of its failure.
        final["error"] = None
    job_rows.change(connection, job_id, state=state.value, **final)
    if spec.part_order:
        doubts.note_changed_programs(connection, job_id)
    digests.seal(connection, job_id, sums)


def _discard(connection: Connection, job_id: int, how_many: int, *where: Any) -> None:
    """Delete so many of a job's solutions, from the end of their order."""
    if how_many > 0:
        key = solution.c.instance, solution.c.seed, solution.c.sort_key
        mine = solution.c.job_id == job_id, *where
        last = select(*key).where(*mine).order_by(*(column.desc() for column in key))
        first_to_go = connection.execute(last.offset(how_many - 1).limit(1)).one()
        from_there = tuple_(*key) >= tuple(first_to_go)
        digests.delete_rows(connection, solution, job_id, *where, from_there)
