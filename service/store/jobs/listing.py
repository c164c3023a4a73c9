"""Finding and counting jobs by their owner, problem, state and name."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from ...inputs.texts import storable
from ...jobs.records import Record
from ..database.transactions import Database
from ..tables import job


class JobFilter(NamedTuple):
    problem: str | None = None
    state: str | None = None
    name: str | None = None
    """A text that the job's name must contain, in any letter case."""
    owner: str | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        given = {key: storable(value) for key, value in self._asdict().items() if value}
        return [
            job.c.name.icontains(value, autoescape=True) if key == "name" else job.c[key] == value
            for key, value in given.items()
        ]


def latest(
    database: Database, wanted: JobFilter, limit: int | None = None, offset: int = 0
) -> list[int]:
    """Return the ids of the latest jobs that match, oldest first. `offset` skips the very
    latest."""
    query = select(job.c.id).where(*wanted.conditions()).order_by(job.c.id.desc())
    with database.read() as connection:
        return sorted(connection.scalars(query.limit(limit).offset(offset)))


def last_of(database: Database, owner: str) -> int | None:
    query = select(job.c.id).where(job.c.owner == storable(owner)).order_by(job.c.id.desc())
    with database.read() as connection:
        return max(connection.scalars(query.limit(1)), default=None)


def owners_between(database: Database, first: int, last: int) -> dict[int, str]:
    """Return the owner of each job in this range of ids, in order."""
    query = select(job.c.id, job.c.owner).where(job.c.id.between(first, last)).order_by(job.c.id)
    with database.read() as connection:
        return {row.id: row.owner for row in connection.execute(query)}


def texts(database: Database, column: str, wanted: JobFilter) -> dict[int, str]:
    """Return one column, such as "state" or "name", of each job that matches, in order of id."""
    query = select(job.c.id, job.c[column]).where(*wanted.conditions())
    with database.read() as connection:
        return dict(sorted(map(tuple, connection.execute(query))))


def counts(database: Database, wanted: JobFilter) -> list[Record]:
    """Count the `jobs` of each `owner`, `problem` and `state`."""
    group = job.c.owner, job.c.problem, job.c.state
    query = select(*group, func.count().label("jobs")).where(*wanted.conditions())
    with database.read() as connection:
        rows = connection.execute(query.group_by(*group).order_by(*group))
        return [row._asdict() | {"owner": row.owner or None} for row in rows]
