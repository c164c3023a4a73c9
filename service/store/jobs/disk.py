"""What jobs take on disk, and giving back what deleted ones took."""

from typing import Any

from sqlalchemy import Column, LargeBinary, Table, cast, func, literal, select

from ...errors import RefusedError
from ...jobs.records import Record
from .. import tables
from ..audit import digests
from ..columns import stored_type
from ..database.transactions import Database
from . import deletion, job_rows

TABLES = tables.job, tables.code_file, *tables.ROWS_OF_A_JOB

# Neither database tells what some rows take, so it is worked out from their values and these.
SQLITE_BYTES_PER_VALUE = {int: 2, bool: 1, float: 8, str: 1, bytes: 1}
SQLITE_ROW_BYTES = 6
SQLITE_FILL = 0.88
POSTGRESQL_ROW_BYTES = 32
POSTGRESQL_INDEX_ENTRY_BYTES = 16
POSTGRESQL_INDEX_FILL = 0.7


def of_job(database: Database, job_id: int) -> Record:
    """Estimate the bytes that a job takes, in all and for its inputs, results and solutions."""
    job_rows.read(database, job_id)  # It raises if the job is gone.
    sizes = {table: _of_table(database, table, job_id) for table in TABLES}

    def size(*which: Table) -> int:
        return sum(sizes[each] for each in which)

    return {
        "job": job_id,
        "bytes": size(*sizes),
        "input_bytes": size(*digests.INPUTS, tables.code_file),
        "result_bytes": size(tables.result, tables.run, tables.statistic_count),
        "solution_bytes": size(tables.solution),
    }


def database_bytes(database: Database) -> int:
    query = (
        "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
        if database.is_sqlite
        else "SELECT pg_database_size(current_database())"
    )
    with database.read() as connection:
        return int(connection.exec_driver_sql(query).scalar_one())


def compact(database: Database) -> None:
    """Write the tables afresh, without the gaps that deleted rows have left."""
    deletion.finish_all(database)
    if database.is_sqlite:
        statements = ["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"]
    else:  # One at a time, since each is locked meanwhile.
        _require_ownership(database)
        statements = [f'VACUUM (FULL, ANALYZE) "{each.name}"' for each in TABLES]
    for statement in statements:
        with database.single() as connection:
            connection.exec_driver_sql(statement)


def _require_ownership(database: Database) -> None:
    """Refuse a user who does not own the tables, for whom VACUUM would silently do nothing."""
    query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'solution'::regclass"
    with database.read() as connection:
        if not connection.exec_driver_sql(query).scalar():
            raise RefusedError(f"only the owner of the tables in {database.name} can compact them")


def _of_table(database: Database, table: Table, job_id: int) -> int:
    size = _in_sqlite(table) if database.is_sqlite else _in_postgresql(table)
    of_job = tables.of_job(table, job_id)
    with database.read() as connection:
        return round(connection.scalar(select(func.sum(size)).where(of_job)) or 0)


def _in_sqlite(table: Table) -> Any:
    def content(column: Column[Any]) -> Any:
        return func.coalesce(func.length(cast(column, LargeBinary)), 0)

    fixed = SQLITE_ROW_BYTES + sum(SQLITE_BYTES_PER_VALUE[stored_type(each)] for each in table.c)
    varying = (content(each) for each in table.c if stored_type(each) in (str, bytes))
    return sum(varying, literal(fixed)) / SQLITE_FILL


def _in_postgresql(table: Table) -> Any:
    def size(columns: Any, beside: int) -> Any:
        return sum(
            (func.coalesce(func.pg_column_size(each), 0) for each in columns), literal(beside)
        )

    entry = size(table.primary_key, POSTGRESQL_INDEX_ENTRY_BYTES) / POSTGRESQL_INDEX_FILL
    return size(table.c, POSTGRESQL_ROW_BYTES) + entry
