"""Connecting to PostgreSQL: to the right server, and with a watchdog on every call."""

from typing import Any

from psycopg.errors import ReadOnlySqlTransaction
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

from ...credentials import withheld_from_libpq
from . import postgresql_arrays
from .watchdog import WatchedConnection

DEFAULTS = {
    "client_encoding": "utf8",
    "connect_timeout": 5,
    # With these, TCP itself gives up a host that has been gone for half a minute.
    "tcp_user_timeout": 30_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
}
READER_SECONDS = 60
"""A reader may be on a standby that a failover has left behind, so it reconnects this often."""


def engine(url: URL, silent_seconds: float, *, needs_primary: bool, **pool: Any) -> Engine:
    """Make an engine whose calls are looked into once they have been silent for so many seconds."""
    arguments: dict[str, Any] = {"autocommit": True}  # `Database` sends each BEGIN itself.
    if "pooled" in url.query:  # Prepared statements save a third, but a pooler loses them.
        url, arguments["prepare_threshold"] = url.difference_update_query(["pooled"]), None
    arguments |= {key: value for key, value in DEFAULTS.items() if key not in url.query}
    has_several_hosts = "," in ",".join(url.normalized_query.get("host", ()))
    if needs_primary or (has_several_hosts and "target_session_attrs" not in url.query):
        arguments["target_session_attrs"] = "read-write"
    else:
        pool["pool_recycle"] = READER_SECONDS
    made = create_engine(url, connect_args=arguments, **pool)
    credentials = withheld_from_libpq()

    @event.listens_for(made, "do_connect")
    def connect(dialect: Any, record: Any, positional: Any, named: dict[str, Any]) -> Any:
        connection = WatchedConnection.open(credentials | named, silent_seconds)
        postgresql_arrays.register(connection)
        return connection

    @event.listens_for(made, "handle_error")
    def leave_a_standby(context: ExceptionContext) -> None:
        if isinstance(context.original_exception, ReadOnlySqlTransaction):
            context.is_disconnect = True

    return made
