"""Finding and counting jobs by their owner, problem, state and name."""

import json
import re
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Text, false, func, or_, select, type_coerce

from ...inputs.texts import storable
from ...jobs.records import Record
from ..database.transactions import Database
from ..tables import job

ID = re.compile("#?([0-9]{1,18})")


class JobFilter(NamedTuple):
    problem: str | None = None
    state: str | None = None
    name: str | None = None
    """A text that the job's name must contain, in any letter case."""
    owner: str | None = None
    search: str | None = None
    """Words that must each be the job's id, or in its name, problem or parameters, as `n=8` is."""

    def conditions(self) -> list[ColumnElement[bool]]:
        given = {key: str(storable(value)) for key, value in self._asdict().items() if value}
        found = list(map(_has_word, given.pop("search", "").split()))
        for key, value in given.items():
            found.append(_contains(job.c.name, value) if key == "name" else job.c[key] == value)
        return found


def _has_word(word: str) -> ColumnElement[bool]:
    listed: Any = type_coerce(job.c.params, Text)
    for sign, replacement in (('"', ""), ("[", ""), (":", "=")):  # So `"n":[8]` becomes `n=8]`.
        listed = func.replace(listed, sign, replacement, type_=Text)
    is_unset = or_(*(_contains(listed, f"{word}={each}") for each in ("false", "null")))
    in_params = _contains(listed, word.replace(":", "=")) & ~is_unset
    is_its_id = job.c.id == int(found[1]) if (found := ID.fullmatch(word)) else false()
    return _contains(job.c.name, word) | _contains(job.c.problem, word) | in_params | is_its_id


def _contains(text: Any, part: str) -> ColumnElement[bool]:
    """Test in any letter case. A database itself may know the cases of only the ASCII letters."""
    found: ColumnElement[bool] = text.icontains(part, autoescape=True)
    return found if part.isascii() else text.regexp_match("".join(map(_any_case, part)))


def _any_case(sign: str) -> str:
    """Write a pattern for a character in either case, also as JSON escapes it."""
    cases = {sign, sign.lower(), sign.upper(), sign.casefold()}
    spellings = cases | {json.dumps(each)[1:-1] for each in cases}
    return f"({'|'.join(sorted(map(re.escape, spellings)))})"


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
