"""Finding Vuelta's tables in a database, and bringing them to this release's schema."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, column, inspect, select, table, text

from ...errors import NewerSchemaError, RefusedError
from ..tables import is_alive, worker

REVISIONS = ("0001", "0002", "0003")
"""The migrations, listed here so that a current database is opened without importing Alembic."""
CURRENT = REVISIONS[-1]
MIGRATION_LOCK = int.from_bytes(b"vuelta")
MOST_NAMED_WORKERS = 5
VERSION_TABLE = "alembic_version"
MARKS = {VERSION_TABLE, "installation"}
"""The tables that mark a database as Vuelta's. Any user of Alembic has the first of them."""
TABLES_ON_SEARCH_PATH = text("""
    SELECT path.name, array(
        SELECT relname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE nspname = path.name AND relname = ANY(:names)
    )
    FROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, place) ORDER BY place
""")

_one_migration_at_a_time = threading.Lock()
"""Alembic keeps a migration's connection in globals, which all threads share."""


class Installation(NamedTuple):
    """Where a database has Vuelta's tables, or is to get them."""

    namespace: str | None
    """The PostgreSQL schema that holds the tables, or None in SQLite."""
    revision: str | None
    """The last migration that was run, or None until the tables are made."""


def find(connection: Connection, database: str) -> Installation:
    """Find Vuelta's tables. Refuse a database that a newer release or another program has made."""
    namespaces = _marks_by_namespace(connection)
    for namespace, marks in namespaces.items():
        if marks == MARKS:
            revision = connection.scalar(select_revision(namespace))
            if revision not in REVISIONS:
                raise NewerSchemaError(
                    f"the database {database} is from a newer release of Vuelta"
                    f" (schema {revision}): upgrade Vuelta to use it"
                )
            return Installation(namespace, revision)
    namespace = next(iter(namespaces), None)
    if VERSION_TABLE in namespaces.get(namespace, ()):
        way_on = "name another file"
        if namespace:
            way_on = "use another database, or put a schema for Vuelta first in your search_path"
        raise RefusedError(
            f"the database {database} has another program's {VERSION_TABLE}: {way_on}"
        )
    return Installation(namespace, None)


@cache
def select_revision(namespace: str | None) -> Select[Any]:
    return select(table(VERSION_TABLE, column("version_num"), schema=namespace))


def upgrade(connection: Connection, database: str) -> Installation:
    """Run the migrations that are due.

    Call it in a writing transaction, so that processes which start at once take turns.
    """
    from alembic import command
    from alembic.config import Config

    is_postgresql = connection.dialect.name == "postgresql"
    if is_postgresql:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    found = find(connection, database)
    if found.revision == CURRENT:
        return found
    if found.namespace:  # So that Alembic sees no other program's tables, and adds to ours.
        only_ours = text("SELECT set_config('search_path', quote_ident(:namespace), true)")
        connection.execute(only_ours, {"namespace": found.namespace})
    if found.revision:
        if is_postgresql:  # So that no worker joins between this look and the commit.
            connection.exec_driver_sql("LOCK TABLE worker IN EXCLUSIVE MODE")
        if alive := live_workers(connection):
            raise RefusedError(
                f"the database {database} needs an upgrade, which would break the older workers"
                f" that are using it: {name_workers(alive)}. Stop those, or use their release"
            )
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "vuelta.migrations:.")
    with _one_migration_at_a_time:
        command.upgrade(config, "head")
    return found._replace(revision=CURRENT)


def live_workers(connection: Connection) -> Sequence[Row[Any]]:
    """List the workers that are alive, by those columns that every revision has."""
    query = select(*worker.c["id", "host", "pid_space", "pid", "version"]).where(is_alive)
    return sorted(connection.execute(query))


def name_workers(workers: Sequence[Row[Any]]) -> str:
    names = [
        f"worker {each.id} on {each.host} (pid {each.pid}, Vuelta {each.version})"
        for each in workers[:MOST_NAMED_WORKERS]
    ]
    more = len(workers) - len(names)
    return ", ".join(names) + (f" and {more} more" if more else "")


def _marks_by_namespace(connection: Connection) -> dict[str | None, set[str]]:
    """Return the `MARKS` that each namespace has, in the order of the search path."""
    if connection.dialect.name == "sqlite":
        return {None: MARKS.intersection(inspect(connection).get_table_names())}
    rows = connection.execute(TABLES_ON_SEARCH_PATH, {"names": sorted(MARKS)})
    return {namespace: set(tables) for namespace, tables in rows}
