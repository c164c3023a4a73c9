"""Writing and reading many rows: quickly, in bounded memory and in short transactions.

The figures in this file are the CPU time of inserting the rows of a million solved sudokus, or of a
million solutions of 16 queens. Inserting is the largest part of such a job.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from typing import Any

from sqlalchemy import Column, Connection, Row, Select, Table, TypeDecorator, literal, tuple_

from ..audit import row_sums
from ..columns import ExactInteger
from .transactions import Database

ROWS_PER_INSERT = 10_000
ROWS_PER_SQLITE_STATEMENT = 100
FIRST_PAGE = 100
LARGEST_PAGE = 5_000
PAGE_CHARACTERS = 4_000_000

Statement = tuple[str, Any]
"""SQL for the driver, with its parameters."""


def insert(
    connection: Connection, table: Table, job: int, rows: Iterable[Sequence[Any]]
) -> Counter[str]:
    """Add rows to a job. Each has the table's columns in order, from the one after `job_id`.

    Return their sum for the job's digest, under the table's name.
    """
    sums, is_sqlite = Counter[str](), connection.dialect.name == "sqlite"
    execute(connection, inserts(table, job, rows, sums, is_sqlite=is_sqlite))
    return sums


def execute(connection: Connection, statements: Iterable[Statement]) -> None:
    for statement in statements:
        connection.exec_driver_sql(*statement)


def inserts(
    table: Table, job: int, rows: Iterable[Sequence[Any]], sums: Counter[str], *, is_sqlite: bool
) -> Iterator[Statement]:
    """Yield the statements of `insert`, for a caller that makes them before it takes its locks.

    The rows' sum is added to `sums` along the way.
    """
    remaining = iter(rows)
    while chunk := list(islice(remaining, ROWS_PER_INSERT)):
        columns = list(zip(*chunk, strict=True))
        yield from inserts_by_column(table, job, columns, sums, is_sqlite=is_sqlite)


def inserts_by_column(
    table: Table, job: int, columns: Sequence[Sequence[Any]], sums: Counter[str], *, is_sqlite: bool
) -> Iterator[Statement]:
    """Do as `inserts` does, given the values of each column in place of rows."""
    constants, varying = {"job_id": f"{job:d}"}, dict[Column[Any], Sequence[Any]]()
    stored = dict[Column[Any], Sequence[Any]]()
    for column, values in zip(list(table.columns)[1:], columns, strict=False):
        # A column with one value is written into the SQL. Without that, sudokus take 1.7 times
        # as long on SQLite, and 1.3 times on PostgreSQL.
        is_constant = values[0] == values[-1] and values.count(values[0]) == len(values)
        constant = _as_literal(*_bound(column, values[:1])) if is_constant else None
        if constant and varying:  # The first column always varies, to give the number of rows.
            constants[column.name], stored[column] = constant, _bound(column, values[:1])
        else:
            varying[column] = stored[column] = _bound(column, values)
    sums[table.name] += row_sums.sum_of(stored, len(columns[0]))
    names = ", ".join(f'"{name}"' for name in [*constants, *(each.name for each in varying)])
    into, shared = f'INSERT INTO "{table.name}" ({names})', ", ".join(constants.values())
    if is_sqlite:
        yield from _for_sqlite(into, shared, list(varying.values()))
    else:
        yield _for_postgresql(into, shared, varying)


def _bound(column: Column[Any], values: Sequence[Any]) -> Sequence[Any]:
    """Convert values to what their column stores, as SQLAlchemy would."""
    if not isinstance(column.type, TypeDecorator):
        return values
    bind: Any = column.type.process_bind_param
    if isinstance(column.type, ExactInteger):  # They repeat, so this is 10 times as quick.
        return list(map({each: bind(each, None) for each in set(values)}.__getitem__, values))
    return [bind(value, None) for value in values]


def _as_literal(value: Any) -> str | None:
    """Write a value as SQL, or return None unless it is one that no database can mistake."""
    if value is None or type(value) in (bool, int):
        return "NULL" if value is None else str(value)
    is_plain = type(value) is str and value.isascii() and (value.isalnum() or not value)
    return f"'{value}'" if is_plain else None


def _for_postgresql(into: str, shared: str, columns: dict[Column[Any], Sequence[Any]]) -> Statement:
    """Insert the columns as arrays, unnested in the select list: FROM would copy them first.

    COPY would save a seventh to a quarter. But the server's idle time-out would not end a worker
    that froze in the middle of one, so that worker would keep its locks.
    """
    from .postgresql_arrays import unnest

    selected, arrays = unnest(columns)
    return f"{into} SELECT {shared}, {selected}", arrays


def _for_sqlite(into: str, shared: str, columns: list[Sequence[Any]]) -> Iterator[Statement]:
    """Insert many rows with each statement. One row for each takes 1.6 times as long."""
    flat: list[Any] = [None] * (len(columns) * len(columns[0]))
    for at, values in enumerate(columns):
        flat[at :: len(columns)] = _needing_no_adapter(values)
    row, size = f"({shared}{', ?' * len(columns)})", ROWS_PER_SQLITE_STATEMENT * len(columns)
    whole = len(flat) // size * size
    if whole:
        groups = [tuple(flat[at : at + size]) for at in range(0, whole, size)]
        yield f"{into} VALUES {', '.join([row] * ROWS_PER_SQLITE_STATEMENT)}", groups
    if rest := [
        tuple(flat[at : at + len(columns)]) for at in range(whole, len(flat), len(columns))
    ]:
        yield f"{into} VALUES {row}", rest


def _needing_no_adapter(values: Sequence[Any]) -> Iterable[Any]:
    """Spare sqlite3 its search for an adapter for `bytes` and `bool`: that adds a quarter for
    queens."""
    kind = type(values[0])
    if kind in (bytes, bool) and None not in values:
        return map(bytearray if kind is bytes else int, values)
    return values


def pages(
    database: Database, query: Select[*tuple[Any, ...]], order: Sequence[Any], offset: int = 0
) -> Iterator[Row[*tuple[Any, ...]]]:
    """Yield a query's rows in the order of a unique key, whose columns it must select first.

    Each page is a transaction of its own, so a slow reader holds up no worker.
    """
    read = partial(database.read, by_index=True)
    return chain.from_iterable(page_lists(read, query, order, offset))


def page_lists(
    read: Callable[[], AbstractContextManager[Connection]],
    query: Select[*tuple[Any, ...]],
    order: Sequence[Any],
    offset: int = 0,
    first_page: int = FIRST_PAGE,
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """Yield the pages that `pages` joins, each read in a transaction that `read` opens."""
    query = query.order_by(*order)
    page, size = query.offset(offset), first_page
    while True:
        with read() as connection:
            rows = connection.execute(page.limit(size)).all()
        if rows:
            yield rows
        if len(rows) < size:
            return
        last = (literal(value, key.type) for key, value in zip(order, rows[-1], strict=False))
        page = query.where(tuple_(*order) > tuple_(*last))
        size = min(4 * size, LARGEST_PAGE, 1 + PAGE_CHARACTERS // len(str(tuple(rows[-1]))))
