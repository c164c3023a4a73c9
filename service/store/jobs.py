"""Storing jobs and finding them again."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, func, insert, select

from ..errors import InputError
from ..jobs.spec import KindName, Spec
from ..version import __version__
from . import bulk, pieces, tables
from .columns import Now
from .database import Database
from .tables import instance, job

if TYPE_CHECKING:
    from ..jobs.plans import Plan
    from ..problems.contract.problem import Instance

SPEC_COLUMNS = ("problem", "kind", "params", "tree", "find", "strategy")
INSTANCES_PER_PAGE = 4096
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

AnyRow = Row[*tuple[Any, ...]]


def create(database: Database, plan: "Plan", name: str | None, priority: int) -> int:
    """Store a plan's job, instances and first pieces, all or nothing."""
    rest = asdict(plan.spec)
    columns = {column: rest.pop(column) for column in SPEC_COLUMNS}
    columns |= {"plan": rest, "name": storable(name), "priority": priority}
    instances = (
        (number, storable(each.data), each.line, storable(each.name), storable(each.error))
        for number, each in enumerate(plan.instances, 1)
    )
    with database.write() as connection:
        stored = insert(job).values(**columns, version=__version__, created_at=Now())
        job_id: int = connection.execute(stored.returning(job.c.id)).scalar_one()
        bulk.insert(connection, instance, job_id, instances)
        pieces.add(connection, job_id, plan.first_pieces())
    return job_id


def storable(text: str | None) -> str | None:
    """Replace what cannot be stored: NUL in PostgreSQL, and a lone surrogate in both databases."""
    return text and UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def fetch(connection: Connection, job_id: int, *, lock: bool = False) -> AnyRow:
    query = select(job).where(job.c.id == job_id)
    row = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    if not row:
        raise InputError(f"there is no job {job_id}: `vuelta jobs` lists them")
    return row


def spec_of(row: AnyRow) -> Spec:
    columns = {column: getattr(row, column) for column in SPEC_COLUMNS}
    columns["kind"] = KindName(row.kind)
    return Spec(**columns, **row.plan)


def spec(database: Database, job_id: int) -> Spec:
    with database.read() as connection:
        return spec_of(fetch(connection, job_id))


def state(database: Database, job_id: int) -> str | None:
    with database.read() as connection:
        return connection.execute(select(job.c.state).where(job.c.id == job_id)).scalar()


def search(
    database: Database,
    problem: str | None = None,
    state: str | None = None,
    name: str | None = None,
    limit: int | None = None,
) -> list[int]:
    """The ids of the latest jobs that match, oldest first. A name matches by any part of it."""
    query = select(job.c.id).order_by(job.c.id.desc()).limit(limit)
    if problem:
        query = query.where(job.c.problem == problem)
    if state:
        query = query.where(job.c.state == state)
    if name:
        query = query.where(job.c.name.icontains(storable(name), autoescape=True))
    with database.read() as connection:
        return sorted(connection.execute(query).scalars())


def instances(database: Database, job_id: int, first: int = 1) -> Iterator[AnyRow]:
    """Each instance's number, data, line, name and error."""
    query = select(*list(instance.c)[1:]).where(instance.c.job_id == job_id)
    return bulk.pages(database, query.where(instance.c.number >= first), [instance.c.number])


def instance_page(database: Database, job_id: int, first: int) -> "list[Instance]":
    """Some instances, from this number on."""
    from ..problems.contract.problem import Instance

    numbers = instance.c.number.between(first, first + INSTANCES_PER_PAGE - 1)
    query = select(*list(instance.c)[2:]).where(instance.c.job_id == job_id, numbers)
    with database.read() as connection:
        return [Instance(*row) for row in connection.execute(query.order_by(instance.c.number))]


def queue_name(database: Database) -> str:
    with database.read() as connection:
        return f"vuelta-{connection.execute(select(func.min(tables.installation.c.id))).scalar()}"
