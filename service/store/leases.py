"""Leases on pieces: claiming one, renewing it, and taking it back when it expires or fails.

A lease also ends with its slice's commit, which is in `commits.py`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, exists, func, select, update

from ..jobs.records import Lease, ProcessId, Remainder
from ..jobs.spec import State
from .columns import Now
from .database import Database
from .pieces import REMAINDER_COLUMNS
from .tables import PieceState, is_active, is_leased, is_open, is_ready, job, piece, worker

MOST_FAILURES = 5
"""A piece that fails this often without a commit in between fails its job."""

is_held = (piece.c.id == bindparam("held_piece")) & (piece.c.epoch == bindparam("held_epoch"))
"""Guards everything that a worker writes to a piece. Whatever ends a lease raises the epoch, so a
write under an old lease matches no row."""


class ClaimableJob(NamedTuple):
    """A job with pieces to claim."""

    job: int
    problem: str
    tree: str
    state: str
    ready: int


def held(lease: Lease) -> dict[str, Any]:
    """The parameters of `is_held`."""
    return {"held_piece": lease.piece, "held_epoch": lease.epoch}


def ended(state: PieceState) -> dict[str, Any]:
    """The values that end a piece's lease."""
    return {"state": state.value, "epoch": piece.c.epoch + 1, "lease_until": None}


_ready = func.count().filter(is_ready)
_CLAIMABLE = (
    select(job.c.id, job.c.problem, job.c.tree, job.c.state, _ready)
    .join_from(job, piece)
    .where(is_active, is_open)
    .group_by(job.c.id)
    .having(_ready > 0)
    .order_by(job.c.priority.desc(), func.count() - _ready, func.max(piece.c.claimed_at), job.c.id)
)


def claimable_jobs(database: Database, only_job: int | None = None) -> list[ClaimableJob]:
    """In the order in which to serve them: by priority, then the job with the fewest processes at
    work, then the one that has waited longest since its last claim."""
    query = _CLAIMABLE.where(job.c.id == only_job) if only_job else _CLAIMABLE
    with database.single() as connection:
        return [ClaimableJob(*row) for row in connection.execute(query)]


_leftmost_ready = (
    select(piece.c.id)
    .where(piece.c.job_id == bindparam("job"), is_open, is_ready)
    .where(exists().where(job.c.id == bindparam("job"), is_active))
    .order_by(piece.c.low)
    .limit(1)
    .with_for_update(skip_locked=True)
    .correlate(None)
    .scalar_subquery()
)
_CLAIM = (
    update(piece)
    .where(piece.c.id == _leftmost_ready)
    .values(
        state=PieceState.LEASED.value,
        epoch=piece.c.epoch + 1,
        claimed_at=Now(),
        lease_until=Now() + bindparam("seconds"),
    )
    .returning(piece.c.id, piece.c.epoch, piece.c.origin, *REMAINDER_COLUMNS)
)


def claim(
    database: Database, claimable: ClaimableJob, process_id: ProcessId, seconds: float
) -> Lease | None:
    values = {
        "job": claimable.job,
        "seconds": seconds,
        "worker_id": process_id.worker,
        "pid": process_id.pid,
    }
    with database.single() as connection:
        if claimable.state == State.QUEUED:
            queued = update(job).where(job.c.id == claimable.job, job.c.state == State.QUEUED.value)
            connection.execute(queued.values(state=State.RUNNING.value, started_at=Now()))
        row = connection.execute(_CLAIM, values).first()
    return Lease(row.id, row.epoch, claimable.job, row.origin, Remainder(*row[3:])) if row else None


def renew_if_held(database: Database, lease: Lease, seconds: float) -> None:
    with database.single() as connection:
        renewal = update(piece).where(is_held).values(lease_until=Now() + seconds)
        connection.execute(renewal, held(lease))


def fail_if_held(database: Database, lease: Lease, cause: str, *, retry: bool) -> None:
    _take_back(database, is_held.params(held(lease)), cause, retry=retry)


def expire(database: Database) -> None:
    """Take back every piece whose lease has run out. Each worker's maintenance calls this."""
    overdue = is_open & (piece.c.lease_until < Now())
    _take_back(database, overdue, "its worker fell silent for a whole lease")


def take_back_from_dead(
    database: Database, pid_space: str, is_alive: Callable[[int], bool]
) -> None:
    """Take back the pieces of dead processes on this machine, without waiting for their leases."""
    query = select(piece.c.id, piece.c.epoch, piece.c.pid).where(
        is_open, is_leased, piece.c.worker_id == worker.c.id, worker.c.pid_space == pid_space
    )
    with database.read() as connection:
        leased = connection.execute(query).all()
    for piece_id, epoch, pid in leased:
        if not is_alive(pid):
            unchanged = is_held.params(held_piece=piece_id, held_epoch=epoch)
            _take_back(database, unchanged, "the process working on it crashed or was killed")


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
                connection.execute(failing.values(state=State.FAILED.value, error=error))
