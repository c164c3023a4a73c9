"""Transactions, for both SQLite and PostgreSQL."""

import logging
import math
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from ...errors import InputError, RefusedError
from ...processes.machine import is_this_host
from ...settings import Settings
from . import address, failures, schema, sqlite

SHORTEST_IDLE_SECONDS = 2.0
LONGEST_SILENT_SECONDS = 10.0
IDLE_READER_SECONDS = 600
RECHECK_SECONDS = 2.0
"""How often the schema is looked at again, since a program may outlive an upgrade."""
BY_INDEX = "; SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"

log = logging.getLogger("vuelta")


class Database:
    """A database, opened and migrated on first use. The threads of one process may share it.

    A call on a connection that has gone stale is an outage. With `ping`, for callers that do not
    retry, each transaction first tests its connection, and replaces a stale one. It keeps up to so
    many `connections` open, and opens more for a moment if more threads need one at once.
    `for_worker` keeps it off a standby. Without `migrate`, an older or empty database is refused.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        ping: bool = False,
        connections: int = 1,
        for_worker: bool = False,
        migrate: bool = True,
    ) -> None:
        self.url = address.parse(settings.db)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.name = address.display_name(self.url)
        self._idle_seconds = max(settings.lease_seconds / 2, SHORTEST_IDLE_SECONDS)
        self._engine = self._make_engine(ping, connections, for_worker)
        self._migrate = migrate
        self._installation: schema.Installation | None = None
        self._checked_at = -math.inf

    @property
    def namespace(self) -> str | None:
        """The schema of PostgreSQL in which the tables were found."""
        return self._installation.namespace if self._installation else None

    def read(self, *, by_index: bool = False) -> AbstractContextManager[Connection]:
        """Open a transaction that sees one state of the database. Keep it short.

        Use `by_index` to read the first few rows in an index's order. Until its statistics catch up
        with many new rows, PostgreSQL would otherwise read and sort them all.
        """
        self._check()
        return self._reading(BY_INDEX if by_index else "")

    def write(self) -> AbstractContextManager[Connection]:
        """Open a transaction that may write. On SQLite it holds up every other writer."""
        self._check()
        return self._writing()

    def single(self) -> AbstractContextManager[Connection]:
        """Lend a connection on which each statement stands alone, sparing BEGIN and COMMIT."""
        self._check()
        return self._transaction(None)

    def close(self) -> None:
        self._engine.dispose()

    def refuse_other_hosts(self, connection: Connection) -> None:
        """Refuse an SQLite file that a worker on another host is using.

        Its locks are not reliable across a network, and two hosts could ruin the file.
        """
        alive = schema.live_workers(connection) if self.is_sqlite else ()
        if elsewhere := [each for each in alive if not is_this_host(each.host, each.pid_space)]:
            raise RefusedError(
                f"the database {self.name} is in use on another host, by"
                f" {schema.name_workers(elsewhere)}. SQLite serves one host at a time: work there,"
                " set VUELTA_DB to a file of this host's own, or use PostgreSQL"
            )

    def _make_engine(self, ping: bool, connections: int, for_worker: bool) -> Engine:
        if self.is_sqlite:
            return sqlite.engine(self.url, pool_size=connections, hide_parameters=True)
        try:
            from . import postgresql
        except ImportError:
            raise InputError("PostgreSQL needs psycopg: install Vuelta with [postgres]") from None
        silent = min(self._idle_seconds, LONGEST_SILENT_SECONDS)
        pool = {"pool_size": connections, "hide_parameters": True, "pool_pre_ping": ping}
        return postgresql.engine(self.url, silent, needs_primary=for_worker, **pool)

    def _reading(self, more_settings: str = "") -> AbstractContextManager[Connection]:
        snapshot = f"BEGIN ISOLATION LEVEL REPEATABLE READ; {_settings(IDLE_READER_SECONDS)}"
        return self._transaction("BEGIN" if self.is_sqlite else snapshot + more_settings)

    def _writing(self) -> AbstractContextManager[Connection]:
        if self.is_sqlite:
            return self._transaction("BEGIN IMMEDIATE")  # Without IMMEDIATE, it loses updates.
        return self._transaction(f"BEGIN; {_settings(self._idle_seconds)}")

    @contextmanager
    def _transaction(self, opening: str | None) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                if opening:
                    connection.exec_driver_sql(opening)
                yield connection
        except DBAPIError as error:
            raise failures.translate(error.orig or error, self.name) from None

    def _check(self) -> None:
        """Open the database if that is still to do, and refuse it if its schema has moved on."""
        now = time.monotonic()
        if now - self._checked_at >= RECHECK_SECONDS:
            if not self._is_still_current():
                self._installation = self._open()
            self._checked_at = now

    def _is_still_current(self) -> bool:
        if not self._installation:
            return False
        with self._transaction(None) as connection:
            if connection.scalar(schema.select_revision(self.namespace)) != schema.CURRENT:
                return False
            self.refuse_other_hosts(connection)
        return True

    def _open(self) -> schema.Installation:
        if self.is_sqlite:
            sqlite.require_recent_version()
            if not self._migrate and not os.path.exists(str(self.url.database)):
                raise self._needs_migration(None)  # Connecting would make the file.
        with self._reading() as connection:
            found = schema.find(connection, self.name)
            if not self.is_sqlite:
                self._check_encoding(connection, is_new=found.revision is None)
            if found.revision:
                self.refuse_other_hosts(connection)
        if found.revision != schema.CURRENT:
            if not self._migrate:
                raise self._needs_migration(found.revision)
            with self._writing() as connection:
                found = schema.upgrade(connection, self.name)
        if self.is_sqlite:
            with self._transaction(None) as connection:
                sqlite.prefer_wal(connection)
        return found

    def _needs_migration(self, revision: str | None) -> RefusedError:
        fault = "is from an older release" if revision else "has no tables yet"
        way_on = "upgrades it" if revision else "makes them"
        return RefusedError(
            f"the database {self.name} {fault}, and a reader leaves it as it is:"
            f" `vuelta jobs` {way_on}"
        )

    def _check_encoding(self, connection: Connection, *, is_new: bool) -> None:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            fault = f"the database {self.name} is encoded in {encoding}, not UTF-8"
            remedy = "`createdb --encoding UTF8 --template template0 NAME`"
            if is_new:
                raise InputError(f"{fault}: make one with {remedy}")
            log.warning("%s, so some text may not fit: move it to one made with %s", fault, remedy)


def _settings(idle_seconds: float) -> str:
    """Return PostgreSQL's settings for one transaction. LOCAL ones pass through a pooler.

    Without the time-out, the server would keep the locks of a frozen or cut-off client for ever.
    And it may be set up to round floats, which would spoil digests and exports.
    """
    timeout = f"SET LOCAL idle_in_transaction_session_timeout = {idle_seconds * 1000:.0f}"
    return f"{timeout}; SET LOCAL extra_float_digits = 3"
