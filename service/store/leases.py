"""Pieces and their leases: claiming, renewing and taking back."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, insert, select, update

from ..jobs.records import ACTIVE, Lease, ProcessId, Remainder, State
from .columns import Now
from .database import Database
from .tables import PieceState, in_state, is_open, job, piece, worker

MOST_FAILURES = 5
"""A piece that fails this often without a commit in between fails its job."""

PART = [piece.c[name] for name in Remainder._fields]
is_ready = in_state(piece, PieceState.READY)
is_leased = in_state(piece, PieceState.LEASED)
is_held = (piece.c.id == bindparam("held_piece")) & (piece.c.epoch == bindparam("held_epoch"))
"""The guard on all that a worker writes. Whatever ends a lease raises the epoch."""
is_active = in_state(job, *ACTIVE)


class ClaimableJob(NamedTuple):
    """A job with pieces to claim."""

    job: int
    problem: str
    tree: str
    state: str
    ready: int


def add(connection: Connection, job_id: int, parts: Sequence[Remainder]) -> None:
    if parts:
        rows = [{"job_id": job_id, "origin": part.start, **part._asdict()} for part in parts]
        connection.execute(insert(piece), rows)


def held(lease: Lease) -> dict[str, Any]:
    """The parameters of `is_held`."""
    return {"held_piece": lease.piece, "held_epoch": lease.epoch}


def ended(state: PieceState) -> dict[str, Any]:
    """The values that end a piece's lease."""
    return {"state": state.value, "epoch": piece.c.epoch + 1, "lease_until": None}


_ready = func.count().filter(is_ready)
_OFFERS = (
    select(job.c.id, job.c.problem, job.c.tree, job.c.state, _ready)
    .join_from(job, piece)
    .where(is_active, is_open)
    .group_by(job.c.id)
    .having(_ready > 0)
    .order_by(job.c.priority.desc(), func.count() - _ready, func.max(piece.c.claimed_at), job.c.id)
)


def offers(database: Database, only_job: int | None = None) -> list[ClaimableJob]:
    """By priority; then the job with the fewest workers; then the one that has waited longest."""
    query = _OFFERS.where(job.c.id == only_job) if only_job else _OFFERS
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
    .returning(piece.c.id, piece.c.epoch, piece.c.origin, *PART)
)


def claim(
    database: Database, offer: ClaimableJob, process_id: ProcessId, seconds: float
) -> Lease | None:
    values = {
        "job": offer.job,
        "seconds": seconds,
        "worker_id": process_id.worker,
        "pid": process_id.pid,
    }
    with database.single() as connection:
        if offer.state == State.QUEUED:
            queued = update(job).where(job.c.id == offer.job, job.c.state == State.QUEUED.value)
            connection.execute(queued.values(state=State.RUNNING.value, started_at=Now()))
        row = connection.execute(_CLAIM, values).first()
    return Lease(row.id, row.epoch, offer.job, row.origin, Remainder(*row[3:])) if row else None


def renew_if_held(database: Database, lease: Lease, seconds: float) -> None:
    with database.single() as connection:
        renewal = update(piece).where(is_held).values(lease_until=Now() + seconds)
        connection.execute(renewal, held(lease))


def fail_if_held(database: Database, lease: Lease, cause: str, *, retry: bool) -> None:
    _take_back(database, is_held.params(held(lease)), cause, retry=retry)


def expire(database: Database) -> None:
    overdue = is_open & (piece.c.lease_until < Now())
    _take_back(database, overdue, "its worker fell silent for a whole lease")


def free_from_dead(database: Database, pid_space: str, is_alive: Callable[[int], bool]) -> None:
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
