"""Reading what a job's pieces have found so far."""

from collections import Counter
from dataclasses import fields

from sqlalchemy import Connection, func, select

from ..jobs.kinds import kind_of
from ..jobs.records import Effort, StoredTally, Tally
from ..jobs.spec import Spec
from ..jobs.totals import InstanceTotals, JobTotals, instance_totals
from . import pieces
from .database import Database
from .tables import effort, piece, result, tally


def add_up(connection: Connection, job_id: int, spec: Spec) -> JobTotals:
    """The job's result so far."""
    kind = kind_of(spec)
    left, spent = pieces.left(connection, job_id), total_effort(connection, job_id)
    totals = kind.add_up(_tallies(connection, job_id), left, spent)
    if spec.find == "best" and spec.branches == 1:  # Its one optimum is also the job's result.
        stored = connection.execute(select(result.c.details).where(result.c.job_id == job_id))
        details = totals.rows[0].details if totals.rows else stored.scalar()
        totals.result |= kind.unknown_optimum() | (details or {})
    return totals


def total_effort(connection: Connection, job_id: int) -> Effort:
    columns = (effort.c[field.name] for field in fields(Effort))
    total = Effort()
    for row in connection.execute(select(*columns).where(effort.c.job_id == job_id)):
        total.add(Effort(*row))
    return total


def of_instance(database: Database, job_id: int, spec: Spec, branch: int) -> InstanceTotals:
    """The totals of the instance that this branch is, or else of the whole job.

    They matter only to a search that can stop early or prune, so no other job pays for the query.
    """
    if not spec.goal and spec.find != "best":
        return InstanceTotals()
    with database.read() as connection:
        return instance_totals(_tallies(connection, job_id, kind_of(spec).instance_of(branch)))


def room(database: Database, job_id: int, spec: Spec) -> int:
    """How many more solutions the job may store."""
    if not spec.keep:
        return 0
    with database.read() as connection:
        query = select(func.sum(effort.c.stored)).where(effort.c.job_id == job_id)
        stored = int(connection.execute(query).scalar() or 0)
        stored -= excesses(connection, job_id, spec).total()
    return max(0, spec.keep - stored)


def excesses(connection: Connection, job_id: int, spec: Spec) -> Counter[int]:
    """For each instance that has any, how many solutions are stored past its `--limit`."""
    kind = kind_of(spec)
    query = select(tally.c.branch, func.sum(tally.c.stored)).where(tally.c.job_id == job_id)
    rows = connection.execute(query.group_by(tally.c.branch)) if spec.limit else ()
    return +Counter({branch: kind.excess(int(stored)) for branch, stored in rows})


def _tallies(connection: Connection, job_id: int, branch: int | None = None) -> list[StoredTally]:
    columns = [tally.c[field.name] for field in fields(Tally)]
    query = select(piece.c.origin, tally.c.branch, *columns).where(
        tally.c.job_id == job_id, piece.c.id == tally.c.piece_id
    )
    if branch is not None:
        query = query.where(tally.c.branch == branch)
    return [StoredTally(row[0], row[1], Tally(*row[2:])) for row in connection.execute(query)]
