"""Leases on pieces: claiming one, renewing it, and taking it back when it expires or fails.

A lease also ends with its slice's commit, which is in `commits.py`.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Update, bindparam, exists, func, select, update

from ...inputs.texts import storable
from ...jobs.records import Lease, LeaseId, ProcessId, Remainder, WorkerId
from ...jobs.spec import State
from ..columns import Now
from ..database import schema
from ..database.transactions import Database
from ..tables import (
    PieceState,
    is_active,
    is_leased,
    is_open,
    is_ready,
    job,
    new_token,
    piece,
    worker,
)
from . import workers
from .pieces import REMAINDER_COLUMNS, worker_list
from .ready_jobs import ClaimableJob

MOST_FAILURES = 5
"""A piece that fails this often without a commit in between fails its job."""
CRASHED = "the process working on it crashed or was killed"

is_held = (piece.c.id == bindparam("held_piece")) & (piece.c.token == bindparam("held_token"))
"""This test guards everything that a worker writes to a piece. Each claim draws a random token, and
whatever ends the lease clears it, so a write under an old lease matches no row."""


def held(lease: Lease | LeaseId) -> dict[str, Any]:
    """Return the parameters of `is_held`."""
    return {"held_piece": lease.piece, "held_token": lease.token}


def ended(state: PieceState) -> dict[str, Any]:
    """Return the values that end a piece's lease, and leave the piece in this state."""
    return {"state": state.value, "epoch": piece.c.epoch + 1, "token": None, "lease_until": None}


_TAKE_TURN = (
    update(job)
    .where(job.c.id == bindparam("job"), is_active)
    .values(
        state=State.RUNNING.value, started_at=func.coalesce(job.c.started_at, Now()), turn_at=Now()
    )
)
_is_unrevised = job.c.token == bindparam("job_token")
_leftmost_ready = (
    select(piece.c.id)
    .where(piece.c.job_id == bindparam("job"), is_open, is_ready)
    .where(~piece.c.barred.contains(bindparam("listed")))
    .where(exists().where(job.c.id == bindparam("job"), is_active, _is_unrevised))
    .order_by(piece.c.low)
    .limit(1)
    .with_for_update(skip_locked=True)
    .correlate(None)
    .scalar_subquery()
)


@cache
def _claiming(namespace: str | None) -> Update:
    """Build the claim. It matches nothing under a newer schema, or if the worker's row is lost."""
    revision = schema.select_revision(namespace).scalar_subquery()
    may_claim = revision == schema.CURRENT, exists().where(workers.is_own_row)
    return (
        update(piece)
        .where(piece.c.id == _leftmost_ready, *may_claim)
        .values(
            state=PieceState.LEASED.value,
            epoch=piece.c.epoch + 1,
            claimed_at=Now(),
            lease_until=Now() + bindparam("seconds"),
        )
        .returning(piece.c.id, piece.c.token, piece.c.origin, piece.c.failures, *REMAINDER_COLUMNS)
    )


def claim(
    database: Database, claimable: ClaimableJob, by: WorkerId, pid: int, seconds: float
) -> Lease | None:
    """Lease the job's leftmost ready piece for so many seconds. Return None if there is none."""
    this = {"job": claimable.job}
    values = {"seconds": seconds, "worker_id": by.id, "pid": pid, "token": new_token()}
    values |= {"job_token": claimable.token, **workers.own_row(by)}
    not_barred = {"listed": worker_list([by.id])}
    with database.single() as connection:
        # Many processes may share a job, so its row is written only when that is needed.
        if claimable.state == State.QUEUED or claimable.queue_is_long:
            connection.execute(_TAKE_TURN, this)
        row = connection.execute(_claiming(database.namespace), this | values | not_barred).first()
    if not row:
        return None
    return Lease(
        piece=row.id,
        token=row.token,
        job=claimable.job,
        origin=row.origin,
        remainder=Remainder(*row[4:]),
        job_token=claimable.token,
        revision=claimable.revision,
        failures=row.failures,
        owner=claimable.owner,
        has_budget=claimable.has_budget,
        code_needed=claimable.code_needed,
    )


def seconds_left(database: Database, leases: Collection[LeaseId]) -> dict[LeaseId, float]:
    """Return how long each of these leases has yet to run, leaving out those that have ended."""
    query = select(piece.c.id, piece.c.token, piece.c.lease_until - Now())
    with database.single() as connection:
        rows = connection.execute(query.where(piece.c.id.in_([each.piece for each in leases])))
        found = {LeaseId(piece_id, token): left for piece_id, token, left in rows}
    return {each: found[each] for each in leases if each in found}


def renew_if_held(database: Database, lease: Lease | LeaseId, seconds: float) -> None:
    """Extend a lease, unless it is being committed: waiting could let other leases run out."""
    unlocked = select(piece.c.id).where(is_held).with_for_update(skip_locked=True).correlate(None)
    renewal = update(piece).where(piece.c.id.in_(unlocked)).values(lease_until=Now() + seconds)
    with database.single() as connection:
        connection.execute(renewal, held(lease))


def release(database: Database, process: ProcessId) -> None:
    """Take back a process's piece for a reason that is not its job's fault, such as a stop."""
    with database.single() as connection:
        released = update(piece).where(_leased_by(process))
        connection.execute(
            released.values(ended(PieceState.READY) | {"retries": piece.c.retries + 1})
        )


def fail_if_held(database: Database, lease: Lease, cause: str, *, retry: bool) -> None:
    still_held = (piece.c.id == lease.piece) & (piece.c.token == lease.token)
    _take_back(database, still_held, cause, retry=retry)


def take_back_from_crashed(database: Database, process: ProcessId, how: str) -> None:
    _take_back(database, _leased_by(process), f"{CRASHED} ({how})")


def expire(database: Database) -> None:
    """Take back every piece whose lease has run out. Each worker's maintenance calls this."""
    overdue = is_leased & (piece.c.lease_until < Now())
    _take_back(database, overdue, "its worker fell silent for a whole lease")


def take_back_from_dead_workers(
    database: Database, pid_space: str, is_alive: Callable[[int], bool]
) -> None:
    """Take back the pieces of workers that died on this machine, before their leases run out."""
    query = select(worker.c.id, worker.c.pid, piece.c.pid).where(
        is_leased, piece.c.worker_id == worker.c.id, worker.c.pid_space == pid_space
    )
    with database.read() as connection:
        leased = connection.execute(query).all()
    for worker_id, supervisor, pid in leased:
        if not is_alive(supervisor) and not is_alive(pid):
            take_back_from_crashed(database, ProcessId(worker_id, pid), "with its whole worker")


def _leased_by(process: ProcessId) -> ColumnElement[bool]:
    return is_leased & (piece.c.worker_id == process.worker) & (piece.c.pid == process.pid)


def _take_back(
    database: Database, which: ColumnElement[bool], cause: str, *, retry: bool = True
) -> None:
    """Make pieces ready again. Without `retry`, or after too many failures, fail their jobs."""
    with database.read() as connection:
        found = connection.execute(select(piece.c.id, piece.c.job_id).where(which)).all()
    counted = {"failures": piece.c.failures + 1, "retries": piece.c.retries + 1}
    for piece_id, job_id in found:
        with database.write() as connection:
            # A job's row is always locked before its pieces' rows.
            connection.execute(
                select(job.c.id).where(job.c.id == job_id).with_for_update(key_share=True)
            )
            taken = update(piece).where(piece.c.id == piece_id, which)
            taken = taken.values(ended(PieceState.READY) | counted)
            failures = connection.execute(taken.returning(piece.c.failures)).scalar()
            if failures and (failures >= MOST_FAILURES or not retry):
                error = f"a piece failed {failures} times in a row: {cause}" if retry else cause
                failing = update(job).where(job.c.id == job_id, is_active)
                connection.execute(failing.values(state=State.FAILED.value, error=storable(error)))
