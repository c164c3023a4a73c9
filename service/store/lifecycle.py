"""How jobs are paused, resumed, finished, cancelled and deleted. `State` explains each state."""

from typing import Any

from sqlalchemy import Connection, delete, exists, select, tuple_, update

from ..errors import InputError
from ..jobs.records import ACTIVE, FINAL, Kind, Spec, State
from . import bulk, jobs, leases, tables, tallies
from .columns import Now
from .database import Database
from .tables import PieceState, in_state, is_open, job, piece, solution

is_unfinished = in_state(job, *(state for state in State if state not in FINAL))


def pause(database: Database, job_id: int) -> None:
    with database.write() as connection:
        _require(connection, job_id, "paused", (*ACTIVE, State.PAUSED))
        _set(connection, job_id, state=State.PAUSED.value)


def resume(database: Database, job_id: int) -> None:
    with database.write() as connection:
        row = _require(connection, job_id, "resumed", (*ACTIVE, State.PAUSED, State.FAILED))
        state = State.RUNNING if row.started_at else State.QUEUED
        _set(connection, job_id, state=state.value, error=None)
        failed = update(piece).where(piece.c.job_id == job_id, piece.c.failures > 0)
        connection.execute(failed.values(failures=0))


def cancel(database: Database, job_id: int) -> None:
    with database.write() as connection:
        allowed = [state for state in State if state != State.DONE]
        row = _require(connection, job_id, "cancelled", allowed)
        if row.state not in FINAL:
            _drop_pieces(connection, job_id)
            _conclude(connection, job_id, jobs.spec_of(row), State.CANCELLED)


def remove(database: Database, job_id: int) -> None:
    with database.write() as connection:
        jobs.fetch(connection, job_id, lock=True)
        _drop_pieces(connection, job_id)
        owned = tables.solution, tables.run, tables.result, tables.instance, tables.effort
        for table in (*owned, tables.tally, piece):
            connection.execute(delete(table).where(table.c.job_id == job_id))
        connection.execute(delete(job).where(job.c.id == job_id))


def finish_if_complete(database: Database, only_job: int | None = None) -> None:
    """Make jobs without an open piece done. It is a transaction apart from the last commit, so
    that commits need not lock the job's row; a timer repeats it in case a worker dies between."""
    query = select(job.c.id).where(
        is_unfinished, ~exists().where(piece.c.job_id == job.c.id, is_open)
    )
    if only_job:
        query = query.where(job.c.id == only_job)
    with database.read() as connection:
        complete = connection.execute(query).scalars().all()
    for job_id in complete:
        with database.write() as connection:
            locked = select(job).where(job.c.id == job_id, is_unfinished)
            if row := connection.execute(locked.with_for_update(key_share=True)).first():
                _conclude(connection, job_id, jobs.spec_of(row), State.DONE)


def close_needless(database: Database, job_id: int, spec: Spec, branch: int) -> None:
    """End the pieces that a solution in this branch has made needless. If this is never called,
    each finds out for itself when it is next claimed."""
    standing = tallies.standing(database, job_id, spec, branch)
    query = select(piece.c.id, piece.c.origin, piece.c.start).where(
        piece.c.job_id == job_id, is_open
    )
    with database.read() as connection:
        needless = [
            row.id
            for row in connection.execute(query)
            if (spec.kind == Kind.MOVES or row.start[0] == branch)
            and standing.ends(spec, row.origin)
        ]
    if needless:
        with database.write() as connection:
            unlocked = select(piece.c.id).where(piece.c.id.in_(needless), is_open)
            closed = update(piece).where(piece.c.id.in_(unlocked.with_for_update(skip_locked=True)))
            connection.execute(
                closed.values(leases.ended(PieceState.DONE) | {"start": piece.c.end})
            )


def _require(connection: Connection, job_id: int, change: str, allowed: Any) -> jobs.AnyRow:
    row = jobs.fetch(connection, job_id, lock=True)
    if row.state not in allowed:
        raise InputError(f"job {job_id} is {row.state}, so it cannot be {change}")
    return row


def _set(connection: Connection, job_id: int, **values: Any) -> None:
    connection.execute(update(job).where(job.c.id == job_id).values(values))


def _drop_pieces(connection: Connection, job_id: int) -> None:
    # A commit under way may add pieces that the first update does not see.
    still_open = piece.c.job_id == job_id, is_open
    while connection.execute(select(exists().where(*still_open))).scalar():
        connection.execute(
            update(piece).where(*still_open).values(leases.ended(PieceState.DROPPED))
        )


def _conclude(connection: Connection, job_id: int, spec: Spec, state: State) -> None:
    """Turn tallies into result rows, and keep just the solutions that were asked for."""
    added = tallies.add_up(connection, job_id, spec)
    labels = [label for _, label in spec.first_moves] or [None] * len(added.rows)
    rows = [(*row, label) for row, label in zip(added.rows, labels, strict=True)]
    bulk.insert(connection, tables.result, job_id, rows)
    bulk.insert(connection, solution, job_id, added.witnesses)
    if spec.find == "all":
        surplus = tallies.total_effort(connection, job_id).stored - added.result["stored"]
        if spec.kind == Kind.INSTANCES:
            for instance, excess in tallies.excesses(connection, job_id, spec).items():
                _discard(connection, job_id, excess, solution.c.instance == instance)
                surplus -= excess
        _discard(connection, job_id, surplus)
    count = added.result.pop("count")
    final = {"count": count, "nodes": added.nodes, "result": added.result, "finished_at": Now()}
    _set(connection, job_id, state=state.value, error=None, **final)


def _discard(connection: Connection, job_id: int, how_many: int, *where: Any) -> None:
    """Delete the last solutions in the order."""
    if how_many > 0:
        key = solution.c.instance, solution.c.seed, solution.c.sort_key
        mine = solution.c.job_id == job_id, *where
        last = select(*key).where(*mine).order_by(*(column.desc() for column in key))
        first_to_go = connection.execute(last.offset(how_many - 1).limit(1)).one()
        connection.execute(delete(solution).where(*mine, tuple_(*key) >= tuple(first_to_go)))
