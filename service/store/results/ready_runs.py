"""Giving a new job runs that no worker has made for it: another job's, or those of a file.

Both functions work within the transaction that stores the job. They leave what commits would have:
the rows, their sums for the digest, and an effort, which belongs to `NO_WORKER`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Table, and_, bindparam, func, insert, literal, select, update

from ...jobs.records import Effort, RunRow
from ..audit import digests
from ..database import bulk
from ..jobs import job_rows
from ..tables import NO_WORKER, PieceState, effort, piece, run, solution
from .result_rows import StoredJob


def copy(connection: Connection, job_id: int, *, old: StoredJob, numbers: Sequence[int]) -> None:
    """Copy a job's runs with their solutions, apart from any that its earlier code has made.

    `numbers` has the new job's number for each configuration of the old one.
    """
    old.require_token(job_rows.fetch(connection, old.id, lock=True).token)
    pairs, code = [{"old": at, "new": new} for at, new in enumerate(numbers, 1)], old.spec.code
    by_latest = [run.c.code == code] if old.history.is_mixed(code) else []
    connection.execute(_copying(run, job_id, old.id, *by_latest), pairs)
    is_copied = and_(
        run.c.job_id == job_id, run.c.config == bindparam("new"), run.c.seed == solution.c.seed
    )
    connection.execute(_copying(solution, job_id, old.id, is_copied), pairs)
    sums = {each.name: digests.sum_within(connection, each, job_id) for each in (run, solution)}
    _account(connection, job_id, sums)


def add_all(connection: Connection, job_id: int, *, runs: Iterable[RunRow]) -> None:
    """Store every run that a job is to have, which leaves it no work."""
    _account(connection, job_id, bulk.insert(connection, run, job_id, runs))
    finished = {"state": PieceState.DONE.value, "start": piece.c.end}
    connection.execute(update(piece).where(piece.c.job_id == job_id).values(finished))


def _copying(table: Table, job_id: int, old_id: int, *where: Any) -> Any:
    """Return the statement that copies the rows of the configuration `old` to `new`."""
    _, config, *others = table.columns
    place = literal(job_id, config.type), bindparam("new", type_=config.type)
    rows = select(*place, *others).where(table.c.job_id == old_id, config == bindparam("old"))
    return insert(table).from_select(list(table.columns), rows.where(*where))


def _account(connection: Connection, job_id: int, sums: digests.Sums) -> None:
    digests.add_to_a_piece(connection, job_id, sums)
    counts = func.count(), func.count(run.c.error), func.count().filter(run.c.solved)
    of_job = run.c.job_id == job_id
    finished, failed, solved = connection.execute(select(*counts).where(of_job)).one()
    nodes = sum(connection.scalars(select(run.c.evaluations).where(of_job)))  # It may pass 2^63.
    # As one slice, they count as work to lose if the job's code is changed.
    done = Effort(
        slices=1, finished=finished, failed=failed, solved=solved, stored=solved, nodes=nodes
    )
    key = {"job_id": job_id, "worker_id": NO_WORKER, "pid": 0}
    if finished:
        connection.execute(insert(effort), key | vars(done) | {"committed_at": 0.0})
