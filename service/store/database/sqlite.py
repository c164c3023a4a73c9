"""Connecting to SQLite, and what depends on its version."""

import sqlite3
from contextlib import suppress
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import OperationalError

from ...errors import VueltaError

OLDEST = (3, 35)
"""The first version of SQLite that has RETURNING."""
BUSY_SECONDS = 60
CACHE_KILOBYTES = 48_000
"""The cache holds all pages that a commit changes, or SQLite would write them many times."""
BUSY_POLL_SECONDS = 0.1
"""A waiting writer tries again this often. A longer pause between transactions lets it in."""


def engine(url: URL, **pool: Any) -> Engine:
    # With no isolation level the driver opens no transactions: `Database` sends each BEGIN itself.
    made = create_engine(
        url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}, **pool
    )
    cache = f"PRAGMA cache_size = -{CACHE_KILOBYTES}"
    event.listen(made, "connect", lambda connection, record: connection.execute(cache))
    return made


def require_recent_version() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        found, oldest = (".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, OLDEST))
        raise VueltaError(
            f"this Python has SQLite {found}, and Vuelta needs {oldest} or later:"
            " use a newer Python, or PostgreSQL"
        )


def prefer_wal(connection: Connection) -> None:
    """Use the write-ahead log, unless this version has the race in it that loses commits.

    The choice is kept in the file, so such a version must also undo that of a newer one.
    """
    version = sqlite3.sqlite_version_info
    fixed_in = {(3, 44): 6, (3, 50): 7}.get(version[:2])
    is_safe = version >= (3, 51, 3) or (fixed_in and version[2] >= fixed_in)
    with suppress(OperationalError):  # Busy: the next process to start will try again.
        connection.exec_driver_sql(f"PRAGMA journal_mode = {'WAL' if is_safe else 'DELETE'}")
