"""Reading what a job's pieces have found so far, and what is left."""

from collections import Counter
from dataclasses import fields

from sqlalchemy import Connection, func, select

from ..jobs import totals
from ..jobs.records import (
    BEST_KEYS,
    Effort,
    InstanceTotals,
    Kind,
    Path,
    Remainder,
    Spec,
    StoredTally,
    Tally,
)
from .database import Database
from .leases import PART
from .tables import PieceState, effort, piece, result, tally

EFFORT = [effort.c[field.name] for field in fields(Effort)]


def entries(connection: Connection, job_id: int, branch: int | None = None) -> list[StoredTally]:
    columns = [tally.c[field.name] for field in fields(Tally)]
    query = select(piece.c.origin, tally.c.branch, *columns).where(
        tally.c.job_id == job_id, piece.c.id == tally.c.piece_id
    )
    if branch is not None:
        query = query.where(tally.c.branch == branch)
    return [StoredTally(row[0], row[1], Tally(*row[2:])) for row in connection.execute(query)]


def left(connection: Connection, job_id: int) -> list[Remainder]:
    """The work not done, without its checkpoints."""
    undone = piece.c.job_id == job_id, piece.c.state != PieceState.DONE.value
    return [Remainder(*row) for row in connection.execute(select(*PART[:-1]).where(*undone))]


def spans(connection: Connection, job_id: int) -> list[tuple[Path, Path]]:
    """Each piece's origin and end."""
    query = select(piece.c.origin, piece.c.end).where(piece.c.job_id == job_id)
    return [(row.origin, row.end) for row in connection.execute(query)]


def total_effort(connection: Connection, job_id: int) -> Effort:
    total = Effort()
    for row in connection.execute(select(*EFFORT).where(effort.c.job_id == job_id)):
        total.add(Effort(*row))
    return total


def add_up(connection: Connection, job_id: int, spec: Spec) -> totals.JobTotals:
    found = entries(connection, job_id), left(connection, job_id), total_effort(connection, job_id)
    added = totals.add_up(spec, *found)
    if spec.find == "best" and spec.branches == 1:
        stored = connection.execute(select(result.c.details).where(result.c.job_id == job_id))
        details = added.rows[0].details if added.rows else stored.scalar()
        added.result |= dict.fromkeys(BEST_KEYS) | (details or {})
    return added


def standing(database: Database, job_id: int, spec: Spec, branch: int) -> InstanceTotals:
    """What is known of the instance that this branch is, or belongs to."""
    if not spec.goal and spec.find != "best":
        return InstanceTotals()
    with database.read() as connection:
        only = branch if spec.kind == Kind.INSTANCES else None
        return totals.standing(entries(connection, job_id, only))


def room(database: Database, job_id: int, spec: Spec) -> int:
    """How many more solutions the job keeps."""
    if not spec.keep:
        return 0
    with database.read() as connection:
        query = select(func.sum(effort.c.stored)).where(effort.c.job_id == job_id)
        stored = int(connection.execute(query).scalar() or 0)
        if spec.kind == Kind.INSTANCES:
            stored -= sum(excesses(connection, job_id, spec).values())
    return max(0, spec.keep - stored)


def excesses(connection: Connection, job_id: int, spec: Spec) -> Counter[int]:
    """For each divided instance, the solutions stored past its limit."""
    query = select(tally.c.branch, func.sum(tally.c.stored)).where(tally.c.job_id == job_id)
    rows = connection.execute(query.group_by(tally.c.branch)) if spec.limit else ()
    return +Counter({branch: totals.excess(spec, int(stored)) for branch, stored in rows})
