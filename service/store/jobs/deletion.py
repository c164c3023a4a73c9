"""Deleting a job. It vanishes at once, and its many rows then go in small steps.

On SQLite, one transaction for a million solutions would hold up every worker. A row in `deletion`
lasts until the last step, so any worker's maintenance can finish what was interrupted.
"""

import time

from sqlalchemy import Table, delete, insert, select, tuple_

from ..database import sqlite
from ..database.transactions import Database
from ..queue import lifecycle
from ..tables import ROWS_OF_A_JOB, deletion, instance, job, result, run, solution
from . import code, job_rows

LARGE_TABLES = result, run, instance, solution
FIRST_STEP_ROWS = 1_000
STEP_SECONDS = 0.25
"""Rows differ greatly in size, so each step takes as many as the last would have in this time."""


def delete_job(database: Database, job_id: int) -> None:
    with database.write() as connection:
        job_rows.fetch(connection, job_id, lock=True)
        lifecycle.drop_pieces(connection, job_id)
        for table in ROWS_OF_A_JOB:
            if table not in LARGE_TABLES:
                connection.execute(delete(table).where(table.c.job_id == job_id))
        code.unlink(connection, job_id)
        connection.execute(delete(job).where(job.c.id == job_id))
        connection.execute(insert(deletion).values(job_id=job_id))
    _finish(database, job_id)


def finish_all(database: Database) -> None:
    """Complete every deletion that was interrupted."""
    with database.read() as connection:
        unfinished = connection.scalars(select(deletion.c.job_id)).all()
    for job_id in unfinished:
        _finish(database, job_id)


def continue_one(database: Database) -> None:
    """Take one step of an unfinished deletion, if there is any."""
    with database.single() as connection:
        job_id = connection.execute(select(deletion.c.job_id).limit(1)).scalar()
    if job_id and not any(
        _step(database, each, job_id, 10 * FIRST_STEP_ROWS) for each in LARGE_TABLES
    ):
        _forget(database, job_id)


def _finish(database: Database, job_id: int) -> None:
    for table in LARGE_TABLES:
        _delete_rows(database, table, job_id)
    _forget(database, job_id)


def _delete_rows(database: Database, table: Table, job_id: int) -> None:
    rows, began = FIRST_STEP_ROWS, time.monotonic()
    while _step(database, table, job_id, rows):
        rows = max(100, int(rows * min(4.0, STEP_SECONDS / (time.monotonic() - began))))
        if database.is_sqlite:
            time.sleep(1.2 * sqlite.BUSY_POLL_SECONDS)
        began = time.monotonic()


def _step(database: Database, table: Table, job_id: int, rows: int) -> bool:
    """Delete so many of a job's rows in a table, and tell whether there may be more."""
    key, of_job = list(table.primary_key)[1:], table.c.job_id == job_id
    last = select(*key).where(of_job).order_by(*key).offset(rows - 1).limit(1)
    with database.read(by_index=True) as connection:
        end = connection.execute(last).first()
    with database.write() as connection:
        up_to_end = [tuple_(*key) <= tuple(end)] if end else []
        connection.execute(delete(table).where(of_job, *up_to_end))
    return end is not None


def _forget(database: Database, job_id: int) -> None:
    with database.write() as connection:
        connection.execute(delete(deletion).where(deletion.c.job_id == job_id))
