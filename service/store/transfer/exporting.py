"""Reading whole jobs for `export`: every row that they have, as it is stored."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

from sqlalchemy import Connection, func, select

from ...errors import VueltaError
from ...jobs.spec import ACTIVE
from .. import tables
from ..columns import as_stored
from ..database import bulk
from ..database.transactions import Database
from ..jobs import code, job_rows
from ..tables import code_file, is_leased, job, piece, worker
from .export_file import Block

IN_ORDER = job, worker, piece, *(each for each in tables.ROWS_OF_A_JOB if each is not piece)
"""The exported tables, in an order in which a row comes after those that it refers to."""

Read = Callable[[], AbstractContextManager[Connection]]


def blocks(database: Database, job_id: int, exported_code: set[str] | None) -> Iterator[Block]:
    """Yield a job's rows, and its code unless `exported_code` is None.

    That set holds the hashes of the files that are in the export already, and is added to.
    """
    yield from _rows(database, job_id)
    if exported_code is not None:
        yield from _code(database, job_id, exported_code)


def _code(database: Database, job_id: int, exported: set[str]) -> Iterator[Block]:
    """Yield a job's files of code. One that an earlier job has brought is only named."""
    with database.read() as connection:
        hashes = sorted(code.hashes_of(connection, job_id))
    for each in hashes:
        content = None
        if each not in exported:
            exported.add(each)
            if (content := code.file_content(database, each)) is None:
                raise VueltaError(f"job {job_id} has lost a file of its code, or has just changed")
        yield Block(code_file, {"hash": [each], "content": [content]})


def _rows(database: Database, job_id: int) -> Iterator[Block]:
    """Yield a job's rows, all from one state of it.

    A job at rest is read in short transactions, which hold up nobody. One that is being worked on
    is read from a snapshot, so that its checkpoints fit its results.
    """
    if not (mark := _mark_at_rest(database, job_id)):
        snapshot = _copy(database, job_id) if database.is_sqlite else database.read(by_index=True)
        with snapshot as connection:
            job_rows.fetch(connection, job_id)  # It may have been deleted meanwhile.
            yield from _all_blocks(lambda: nullcontext(connection), job_id)
        return
    yield from _all_blocks(partial(database.read, by_index=True), job_id)
    if _mark_at_rest(database, job_id) != mark:
        raise VueltaError(f"job {job_id} has changed meanwhile: export it again")


def _mark_at_rest(database: Database, job_id: int) -> tuple[Any, ...] | None:
    """Return a value that any further work on a job would change, or None if it may be at work."""
    of_pieces = select(func.sum(piece.c.epoch), func.count().filter(is_leased))
    with database.read() as connection:
        row = job_rows.fetch(connection, job_id)
        epochs, leased = connection.execute(of_pieces.where(piece.c.job_id == job_id)).one()
    return None if leased or row.state in ACTIVE else (row.state, row.token, epochs)


@contextmanager
def _copy(database: Database, job_id: int) -> Iterator[Connection]:
    """Copy a job to temporary tables, which on this connection hide those of the same names.

    On SQLite a long transaction would stop everybody, and copying is far quicker than encoding.
    """
    with database.single() as connection:
        connection.detach()  # So that no later caller gets it.
        connection.exec_driver_sql("BEGIN")
        for table in IN_ORDER:
            rows = select(table).where(tables.of_job(table, job_id))
            query = rows.compile(connection, compile_kwargs={"literal_binds": True})
            connection.exec_driver_sql(f'CREATE TEMP TABLE "{table.name}" AS {query}')
        connection.exec_driver_sql("COMMIT")
        for table in IN_ORDER:
            key = ", ".join(f'"{each.name}"' for each in table.primary_key)
            connection.exec_driver_sql(
                f'CREATE INDEX temp.{table.name}_key ON "{table.name}" ({key})'
            )
        yield connection


def _all_blocks(read: Read, job_id: int) -> Iterator[Block]:
    for table in IN_ORDER:
        kept = [each for each in table.c if each.name != "job_id" and not each.info.get("is_token")]
        columns = {each.name: as_stored(each) for each in kept}
        key = [columns[each.name] for each in table.primary_key if each.name in columns]
        query = select(*columns.values()).where(tables.of_job(table, job_id))
        # A row may be a whole input file, so the pages start small.
        for rows in bulk.page_lists(read, query, key, first_page=1):
            yield Block(table, dict(zip(columns, zip(*rows, strict=True), strict=True)))
