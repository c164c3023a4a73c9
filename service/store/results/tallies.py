"""Reading what a job's pieces have found so far."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields

from sqlalchemy import Connection, cast, func, null, select

from ...jobs.kinds import kind_of
from ...jobs.records import Effort, Remainder, StoredTally, Tally
from ...jobs.results.totals import InstanceTotals, JobTotals, instance_totals
from ...jobs.spec import Spec
from ..database.transactions import Database
from ..queue import pieces
from ..tables import effort, piece, result, tally


def add_up(
    connection: Connection, job_id: int, spec: Spec, *, with_counts_by: bool = False
) -> JobTotals:
    """Read a job's tallies, and add them up to its result so far."""
    found = by_job(connection, [job_id], with_counts_by=with_counts_by)[job_id]
    left = pieces.left(connection, job_id)
    return totals(connection, job_id, spec, found, left, total_effort(connection, job_id))


def totals(
    connection: Connection,
    job_id: int,
    spec: Spec,
    found: Sequence[StoredTally],
    left: Sequence[Remainder],
    spent: Effort,
) -> JobTotals:
    """Add up a job's result so far, from rows that have been read already."""
    kind = kind_of(spec)
    added = kind.add_up(found, left, spent)
    if spec.find == "best" and kind.has_instances and spec.branches == 1:  # Also the job's optimum.
        added.rows = list(added.rows)
        details = added.rows[0].details if added.rows else None
        if spent.finished and not added.rows:
            details = connection.scalar(select(result.c.details).where(result.c.job_id == job_id))
        added.result |= kind.unknown_optimum() | (details or {})
    return added


def total_effort(connection: Connection, job_id: int) -> Effort:
    return efforts(connection, [job_id])[job_id]


def effort_so_far(database: Database, job_id: int) -> Effort:
    with database.read() as connection:
        return total_effort(connection, job_id)


def efforts(connection: Connection, job_ids: Sequence[int]) -> defaultdict[int, Effort]:
    """Add up each job's efforts.

    A job may have had thousands of processes, so SQL does what it can. The two exact integers are
    text, which it can only group; in a search they are mostly 0.
    """
    exact = effort.c.count, effort.c.nodes
    summed = [field for field in fields(Effort) if field.name not in ("count", "nodes")]
    sums = (cast(func.sum(effort.c[each.name]), effort.c[each.name].type) for each in summed)
    query = select(effort.c.job_id, *exact, func.count(), *sums).where(effort.c.job_id.in_(job_ids))
    found = defaultdict[int, Effort](Effort)
    for job_id, count, nodes, rows, *values in connection.execute(
        query.group_by(effort.c.job_id, *exact)
    ):
        figures = {field.name: value for field, value in zip(summed, values, strict=True)}
        found[job_id].add(Effort(count=count * rows, nodes=nodes * rows, **figures))
    return found


def of_instance(database: Database, job_id: int, spec: Spec, branch: int) -> InstanceTotals:
    """Return the totals of the instance that this branch is, or else of the whole job.

    They matter only to a search that can stop early or prune, so no other job pays for the query.
    """
    if not spec.goal and spec.find != "best":
        return InstanceTotals()
    with database.read() as connection:
        found = by_job(connection, [job_id], kind_of(spec).instance_of(branch))
    return instance_totals(found[job_id])


def room(database: Database, job_id: int, spec: Spec) -> int:
    """Return how many more solutions the job may store."""
    if not spec.keep:
        return 0
    with database.read() as connection:
        query = select(func.sum(effort.c.stored)).where(effort.c.job_id == job_id)
        stored = int(connection.execute(query).scalar() or 0)
        stored -= excesses(connection, job_id, spec).total()
    return max(0, spec.keep - stored)


def excesses(connection: Connection, job_id: int, spec: Spec) -> Counter[int]:
    """Count the solutions that are stored past `--limit`, for each instance that has any."""
    if not spec.limit:
        return Counter()
    kind = kind_of(spec)
    query = select(tally.c.branch, func.sum(tally.c.stored)).where(tally.c.job_id == job_id)
    rows = connection.execute(query.group_by(tally.c.branch))
    return +Counter({branch: kind.excess(int(stored)) for branch, stored in rows})  # Drops zeros.


def by_job(
    connection: Connection,
    job_ids: Sequence[int],
    branch: int | None = None,
    *,
    with_counts_by: bool = False,
) -> defaultdict[int, list[StoredTally]]:
    """Return each job's tallies, or only those of one branch.

    Their counts by a statistic can be long, and are left out unless they are asked for.
    """
    left_out = () if with_counts_by else ("counts_by",)
    columns = [null() if each.name in left_out else tally.c[each.name] for each in fields(Tally)]
    query = select(tally.c.job_id, piece.c.origin, tally.c.branch, *columns).where(
        tally.c.job_id.in_(job_ids), piece.c.id == tally.c.piece_id
    )
    if branch is not None:
        query = query.where(tally.c.branch == branch)
    found = defaultdict(list)
    for job_id, origin, its_branch, *values in connection.execute(query):
        found[job_id].append(StoredTally(origin, its_branch, Tally(*values)))
    return found
