"""A job's digest: for each table, the sum of the hashes of the job's rows, as they were written.

Ending a job reads none of its large tables. Its inputs are summed as they are stored, and each
commit adds the sums of its rows to its piece. So whoever deletes such rows must use `delete_rows`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from sqlalchemy import Column, Connection, Select, Table, bindparam, delete, func, select, update

from .. import tables
from ..columns import as_stored
from ..database import bulk
from ..database.transactions import Database
from ..tables import effort, job, piece, worker
from . import row_sums
from .row_sums import MODULUS

INPUTS = tables.instance, tables.instance_page, tables.input_file
COMMITTED = tables.result, tables.run, tables.solution
SMALL = job, piece, tables.tally, effort, worker
"""The tables that grow only with the number of processes, and so are summed when the job ends."""
OPTIONAL = (tables.statistic_count,)
"""The tables that a digest leaves out if the job has no row in them, as all of format 2 do."""
UNCHECKED = {
    job: {"survey", "surveyed_at_cpu", "progress_floor", "code_needed", "doubt"},
    worker: {"job_id", "alive_until", "has_left", "problems", "key_id", "declined"},
}
"""The columns that may still be written after a job's end. docs/reference/audit.md lists them."""
ROWS_AT_ONCE = 2_000

Sums = Mapping[str, int]
"""The sum of the row hashes of each table, by the table's name."""


def of_inputs(sums: Sums) -> dict[str, int]:
    """Return the digest with which a job starts, given the sums of its stored inputs."""
    return {table.name: sums.get(table.name, 0) % MODULUS for table in INPUTS}


def increments() -> dict[str, Any]:
    """Return the values with which an UPDATE of a piece adds to the piece's sums."""
    return {
        _sum_in_piece(each).name: (_sum_in_piece(each) + bindparam(f"more_{each.name}")) % MODULUS
        for each in COMMITTED
    }


def increment_parameters(sums: Sums) -> dict[str, int]:
    """Return the parameters with which `increments` adds these sums."""
    return {f"more_{each.name}": sums.get(each.name, 0) % MODULUS for each in COMMITTED}


def delete_rows(connection: Connection, table: Table, job_id: int, *where: Any) -> None:
    """Delete rows that commits have written, and take them out of the sums."""
    gone = sum_within(connection, table, job_id, *where)
    connection.execute(delete(table).where(table.c.job_id == job_id, *where))
    add_to_a_piece(connection, job_id, {table.name: -gone})


def add_to_a_piece(connection: Connection, job_id: int, sums: Sums) -> None:
    """Account for rows that are written or deleted outside any commit."""
    first = select(func.min(piece.c.id)).where(piece.c.job_id == job_id).correlate(None)
    any_piece = update(piece).where(piece.c.id == first.scalar_subquery()).values(increments())
    connection.execute(any_piece, increment_parameters(sums))


def seal(connection: Connection, job_id: int, last_rows: Sums) -> None:
    """Complete the digest, as the last step of ending a job.

    `last_rows` are the sums of the rows that ending it has inserted. A job that is reopened must
    delete those rows, and is sealed afresh.
    """
    if not (inputs := _stored(connection, job_id)):
        return
    sums = Counter(last_rows)
    of_pieces = select(*map(_sum_in_piece, COMMITTED)).where(piece.c.job_id == job_id)
    for row in connection.execute(of_pieces):
        sums.update({table.name: each for table, each in zip(COMMITTED, row, strict=True)})
    digest = of_inputs(inputs) | {each.name: sums[each.name] % MODULUS for each in COMMITTED}
    digest |= {each.name: sum_within(connection, each, job_id) for each in SMALL}
    digest |= {each.name: sums[each.name] % MODULUS for each in OPTIONAL if sums[each.name]}
    _store(connection, job_id, digest)


@contextmanager
def changing_job(connection: Connection, job_id: int) -> Iterator[None]:
    """Keep the digest true while an ended job's row is changed. Earlier damage stays visible."""
    connection.execute(select(job.c.id).where(job.c.id == job_id).with_for_update(key_share=True))
    before = sum_within(connection, job, job_id)
    yield
    if job.name in (digest := _stored(connection, job_id)):
        change = sum_within(connection, job, job_id) - before
        _store(connection, job_id, digest | {job.name: (digest[job.name] + change) % MODULUS})


def carry_over(connection: Connection, job_id: int, before: Sums) -> None:
    """Adjust the digest of a job that has been imported under new ids.

    `before` has the sums of its small tables under the old ids, so earlier damage stays visible.
    """
    if job.name in (digest := _stored(connection, job_id)):
        for table in SMALL:
            change = sum_within(connection, table, job_id) - before.get(table.name, 0)
            digest[table.name] = (digest[table.name] + change) % MODULUS
        _store(connection, job_id, digest)


def sum_of_columns(table: Table, columns: Mapping[str, Sequence[Any]], rows: int) -> int:
    """Return the sum of rows that are not in the database, given their values as stored."""
    checked = {each: columns[each.name] for each in _checked(table) if each.name in columns}
    return row_sums.sum_of(checked, rows)


def stored(database: Database, job_id: int) -> dict[str, int]:
    """Return the digest that is stored with a job. It is empty for a job of format 1."""
    with database.read() as connection:
        return _stored(connection, job_id)


def sum_now(database: Database, table: Table, job_id: int) -> int:
    """Sum a job's rows in one table as they are now. A large one is read in short transactions."""
    if table in SMALL:
        with database.read() as connection:
            return sum_within(connection, table, job_id)
    read = partial(database.read, by_index=True)
    key = [as_stored(column) for column in list(table.primary_key)[1:]]
    return _sum(table, bulk.page_lists(read, _rows(table).params(job=job_id), key))


def _stored(connection: Connection, job_id: int) -> dict[str, int]:
    digest = connection.execute(select(job.c.digest).where(job.c.id == job_id)).scalar_one()
    return dict(digest.items())


def _store(connection: Connection, job_id: int, digest: Sums) -> None:
    connection.execute(update(job).where(job.c.id == job_id).values(digest=digest))


def _sum_in_piece(table: Table) -> Column[Any]:
    return piece.c[f"{table.name}_sum"]


def sum_within(connection: Connection, table: Table, job_id: int, *where: Any) -> int:
    """Sum a job's rows in one table, within the caller's transaction."""
    query = _rows(table).where(*where).execution_options(yield_per=ROWS_AT_ONCE)
    with connection.execute(query, {"job": job_id}) as rows:
        return _sum(table, rows.partitions())


def _sum(table: Table, pages: Iterable[Sequence[Any]]) -> int:
    total = 0
    for rows in pages:
        columns = dict(zip(_checked(table), zip(*rows, strict=True), strict=True))
        total += row_sums.sum_of(columns, len(rows))
    return total % MODULUS


@cache
def _checked(table: Table) -> list[Column[Any]]:
    """List a table's columns that are summed. A row whose `job_id` changes is simply missing."""
    left_out = {"job_id", "digest", *UNCHECKED.get(table, ())}
    return [
        each for each in table.columns if each.name not in left_out and row_sums.is_summed(each)
    ]


@cache
def _rows(table: Table) -> Select[*tuple[Any, ...]]:
    query, job_id = select(*map(as_stored, _checked(table))), bindparam("job", type_=job.c.id.type)
    return query.where(tables.of_job(table, job_id))
