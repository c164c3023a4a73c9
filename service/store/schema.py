"""Bringing a database to this release's schema."""

import sqlite3
from contextlib import suppress

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import OperationalError

from ..errors import VueltaError

REVISIONS = ("0001",)
"""Listed here so that a current database is opened without importing Alembic."""
MIGRATION_LOCK = int.from_bytes(b"vuelta")


def is_current(connection: Connection, name: str) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return False
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and revision not in REVISIONS:
        raise VueltaError(
            f"the database {name} is from a newer release of Vuelta, or from another program"
            f" (schema {revision}): upgrade Vuelta to open it"
        )
    return revision == REVISIONS[-1]


def upgrade(connection: Connection) -> None:
    """Run in a writing transaction, so that processes starting at once take turns."""
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "vuelta.migrations:.")
    command.upgrade(config, "head")


def prefer_wal(connection: Connection) -> None:
    """Use SQLite's write-ahead log, unless this version has the race in it that loses commits."""
    version = sqlite3.sqlite_version_info
    fixed_in = {(3, 44): 6, (3, 50): 7}.get(version[:2])
    if version >= (3, 51, 3) or (fixed_in and version[2] >= fixed_in):
        with suppress(OperationalError):  # Busy: the next process to start will try again.
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
