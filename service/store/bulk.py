"""Writing and reading many rows: quickly, in bounded memory and in short transactions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Column, Connection, Row, Select, Table, TypeDecorator, literal, tuple_

from .database import Database

ROWS_PER_INSERT = 10_000
FIRST_PAGE = 100
LARGEST_PAGE = 5_000
PAGE_CHARACTERS = 4_000_000


def insert(connection: Connection, table: Table, job: int, rows: Iterable[Sequence[Any]]) -> None:
    """Add rows to a job. Each has the table's columns in order, from the one after `job_id`."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, ROWS_PER_INSERT)):
        columns = list(table.columns)[1 : 1 + len(chunk[0])]
        names = ", ".join(f'"{column.name}"' for column in columns)
        values = [_bound(*pair) for pair in zip(columns, zip(*chunk, strict=True), strict=True)]
        into = f'INSERT INTO "{table.name}" (job_id, {names})'
        if connection.dialect.name == "sqlite":
            statement = f"{into} VALUES ({job:d}{', ?' * len(columns)})"
            connection.exec_driver_sql(statement, list(zip(*map(_for_sqlite, values), strict=True)))
        else:
            # COPY is not used: the server's idle time-out would not end a worker that froze in the
            # middle of one, so that worker would keep its locks.
            arrays = ", ".join(f"%b::{each.type.compile(connection.dialect)}[]" for each in columns)
            statement = f"{into} SELECT {job:d}, * FROM unnest({arrays})"
            connection.exec_driver_sql(statement, tuple(values))


def _bound(column: Column[Any], values: Sequence[Any]) -> list[Any]:
    if isinstance(column.type, TypeDecorator):
        bind: Any = column.type.process_bind_param
        return [bind(value, None) for value in values]
    return list(values)


def _for_sqlite(values: list[Any]) -> Iterable[Any]:
    """For each `bytes` or `bool` value, the sqlite3 module would look for an adapter: slow."""
    kinds = set(map(type, values))
    return (
        map(bytearray, values)
        if kinds == {bytes}
        else map(int, values)
        if kinds == {bool}
        else values
    )


def pages(
    database: Database, query: Select[*tuple[Any, ...]], order: Sequence[Any], offset: int = 0
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The rows of a query in the order of a unique key, whose columns it must select first.

    Each page is a transaction of its own, so a slow reader holds up no worker.
    """
    query = query.order_by(*order)
    page, size = query.offset(offset), FIRST_PAGE
    while True:
        with database.read(by_index=True) as connection:
            rows = connection.execute(page.limit(size)).all()
        yield from rows
        if len(rows) < size:
            return
        last = (literal(value, key.type) for key, value in zip(order, rows[-1], strict=False))
        page = query.where(tuple_(*order) > tuple_(*last))
        size = min(4 * size, LARGEST_PAGE, 1 + PAGE_CHARACTERS // len(str(tuple(rows[-1]))))
