"""Storing a job's instances, and reading them a page at a time.

A row for each would take longer than solving a sudoku. So those of a large batch are stored in
pages, with their data as one text, and a JSON list for each other field. The view `results` then
has an instance's line and name from its result row.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, repeat
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from ...inputs.texts import storable
from ...sequences import rows_of
from ..database import bulk
from ..database.transactions import Database
from ..tables import instance, instance_page

if TYPE_CHECKING:
    from ...contract.problem import Instance

PAGE_SIZE = 4096
FEWEST_FOR_PAGES = 1000
SEPARATOR = "\x1e"
"""The character between the instances of a page. No built-in problem has it in its data."""


def add(connection: Connection, job_id: int, instances: Sequence["Instance"]) -> Counter[str]:
    """Store a job's instances, and return their sums for its digest.

    Only those from a file go in pages, as the view `runs` needs a row for each configuration.
    """
    if len(instances) < FEWEST_FOR_PAGES or instances[0].line is None:
        rows = (
            (number, storable(each.data), each.line, storable(each.name), storable(each.error))
            for number, each in enumerate(instances, 1)
        )
        return bulk.insert(connection, instance, job_id, rows)
    sums = Counter[str]()
    for at in range(0, len(instances), PAGE_SIZE):
        data, lines, names, errors = zip(*instances[at : at + PAGE_SIZE], strict=True)
        texts = [list(map(storable, each)) if any(each) else None for each in (names, errors)]
        row = at + 1, SEPARATOR.join(data), [lines, *texts]
        sums += bulk.insert(connection, instance_page, job_id, [row])
    return sums


def page(database: Database, job_id: int, first: int) -> "list[Instance]":
    """Return up to a page of a job's instances, starting with the one of this number."""
    with database.read() as connection:
        return page_within(connection, job_id, first)


def page_within(connection: Connection, job_id: int, first: int) -> "list[Instance]":
    from ...contract.problem import Instance

    skipped = (first - 1) % PAGE_SIZE
    this = instance_page.c.job_id == job_id, instance_page.c.first == first - skipped
    if row := connection.execute(
        select(instance_page.c.data, instance_page.c.others).where(*this)
    ).first():
        others = (each or repeat(None) for each in row.others)
        return rows_of(Instance, row.data.split(SEPARATOR), *others)[skipped:]
    numbers = instance.c.number.between(first, first + PAGE_SIZE - 1)
    query = select(*(instance.c[name] for name in Instance._fields)).where(
        instance.c.job_id == job_id, numbers
    )
    return [Instance(*row) for row in connection.execute(query.order_by(instance.c.number))]


def in_order(database: Database, job_id: int) -> "Iterator[Instance]":
    for first in count(1, PAGE_SIZE):
        found = page(database, job_id, first)
        yield from found
        if len(found) < PAGE_SIZE:
            return
