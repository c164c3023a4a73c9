"""Connections and transactions, for both SQLite and PostgreSQL."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError

from ..errors import InputError, UnreachableError
from ..settings import Settings, redact
from . import schema

BUSY_SECONDS = 60
CACHE_KILOBYTES = 48_000
"""Enough for the pages that a commit changes, which SQLite would otherwise write many times."""
CONNECT_SECONDS = 5
SILENT_MILLISECONDS = 30_000
"""How long a connection may go unacknowledged before it counts as broken."""
SHORTEST_IDLE_SECONDS = 2.0


class Database:
    """Opened and migrated on first use. Each process makes its own: one cannot cross a fork."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings.db)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.name = self.url.database if self.is_sqlite else redact(settings.db)
        self._idle_seconds = max(settings.lease_seconds / 2, SHORTEST_IDLE_SECONDS)
        self._engine = _engine(self.url)
        self._checked = False

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one state of the database. Keep it short."""
        self._check()
        return self._reading()

    def write(self) -> AbstractContextManager[Connection]:
        self._check()
        return self._writing()

    def single(self) -> AbstractContextManager[Connection]:
        """For statements that each stand alone, without the round trips of a transaction."""
        self._check()
        return self._transaction(None)

    def close(self) -> None:
        self._engine.dispose()

    def _reading(self) -> AbstractContextManager[Connection]:
        snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ"
        return self._transaction("BEGIN" if self.is_sqlite else snapshot)

    def _writing(self) -> AbstractContextManager[Connection]:
        # Without IMMEDIATE, SQLite loses updates. Without the time-out, a frozen worker would
        # keep PostgreSQL's locks for ever; LOCAL lets it pass through a connection pooler.
        timeout = f"SET LOCAL idle_in_transaction_session_timeout = {self._idle_seconds * 1000:.0f}"
        return self._transaction("BEGIN IMMEDIATE" if self.is_sqlite else f"BEGIN; {timeout}")

    @contextmanager
    def _transaction(self, opening: str | None) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                if opening:
                    connection.exec_driver_sql(opening)
                yield connection
        except (IntegrityError, DataError):
            raise
        except DBAPIError as error:
            cause = redact(str(error.orig)).strip().partition("\n")[0]
            raise UnreachableError(f"cannot use the database {self.name}: {cause}") from None

    def _check(self) -> None:
        if self._checked:
            return
        with self._reading() as connection:
            current = schema.is_current(connection, str(self.name))
        if not current:
            with self._writing() as connection:
                schema.upgrade(connection)
        if self.is_sqlite:
            with self._transaction(None) as connection:
                schema.prefer_wal(connection)
        self._checked = True


def _url(db: str) -> URL:
    try:
        url = make_url(db) if "://" in db else URL.create("sqlite", database=db)
    except (ArgumentError, ValueError):
        raise InputError(f"{redact(db)} is not a database URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        if "@" in (url.host or ""):
            raise InputError("write the @ in the database's password as %40")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise InputError(f"Vuelta runs on SQLite or PostgreSQL, not {url.get_backend_name()}")
    if url.database in (None, "", ":memory:"):
        raise InputError("workers cannot share a database in memory: name a file")
    return url.set(
        drivername="sqlite", database=os.fspath(Path(url.database).expanduser().absolute())
    )


def _engine(url: URL) -> Engine:
    """The drivers are set to open no transactions, since `Database` sends each BEGIN itself."""
    arguments: dict[str, Any] = {"timeout": BUSY_SECONDS, "isolation_level": None}
    if url.get_backend_name() != "sqlite":
        arguments = {"autocommit": True}
        if "pooled" in url.query:  # Prepared statements save a third, but a pooler loses them.
            url, arguments["prepare_threshold"] = url.difference_update_query(["pooled"]), None
        timeouts = {"connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": SILENT_MILLISECONDS}
        arguments |= {key: value for key, value in timeouts.items() if key not in url.query}
    try:
        engine = create_engine(url, connect_args=arguments, pool_size=1, hide_parameters=True)
    except ImportError:
        raise InputError("PostgreSQL needs psycopg: install Vuelta with [postgres]") from None
    if url.get_backend_name() == "sqlite":
        cache = f"PRAGMA cache_size = -{CACHE_KILOBYTES}"
        event.listen(engine, "connect", lambda connection, record: connection.execute(cache))
    return engine
