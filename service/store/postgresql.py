"""Connecting to PostgreSQL, with a deadline on every call.

A NAT, a proxy or a failover can leave a connection open but silent. TCP's own time-outs miss that,
because a proxy still acknowledges the packets. A fixed deadline would end a long query too. So when
a call has heard nothing for a while, a second connection asks the server whether it is still
running that call, and only if it is not is the first connection given up.
"""

import time
from typing import Any, Self
from uuid import uuid4

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event

from . import postgresql_arrays

CONNECT_SECONDS = 5
UNACKNOWLEDGED_MILLISECONDS = 30_000
LAST_WAIT_SECONDS = 1.0
"""If the server says that a call is over, its answer may still be on the way for this long."""
IS_RUNNING = """
    SELECT 1 FROM pg_stat_activity
    WHERE application_name = %s AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'
"""


class _Silent(psycopg.OperationalError):
    pass


class _WatchedConnection(psycopg.Connection[Any]):
    silent_seconds: float
    label = ""
    """Its `application_name`. Unlike a server process's id, that also holds behind a pooler."""
    arguments: dict[str, Any] | None = None
    """How to open the second connection. That one has none, and just gives up if it is silent."""

    @classmethod
    def open(cls, arguments: dict[str, Any], silent_seconds: float, *, may_ask: bool) -> Self:
        label = f"{arguments.get('application_name', 'vuelta')!s:.40} {uuid4().hex[:12]}"
        labelled: dict[str, Any] = {**arguments, "application_name": label}
        connection = cls.connect(**labelled)
        postgresql_arrays.register(connection)
        connection.label, connection.silent_seconds = label, silent_seconds
        connection.arguments = arguments if may_ask else None
        return connection

    def wait(self, gen: Any, *args: Any, **named: Any) -> Any:
        """psycopg does all its waiting on the socket here."""
        try:
            return super().wait(self._with_deadline(gen), *args, **named)
        except _Silent:
            self.pgconn.finish()
            raise

    def _with_deadline(self, call: Any) -> Any:
        """A call is a generator. It is sent whether the socket is ready, ten times a second."""
        deadline, last_wait = time.monotonic() + self.silent_seconds, False
        try:
            wanted = next(call)
            while True:
                ready = yield wanted
                if ready:
                    deadline, last_wait = time.monotonic() + self.silent_seconds, False
                elif time.monotonic() > deadline:
                    if last_wait:
                        raise _Silent("the connection has fallen silent")
                    last_wait = not self._is_running_on_server()
                    wait = LAST_WAIT_SECONDS if last_wait else self.silent_seconds
                    deadline = time.monotonic() + wait
                wanted = call.send(ready)
        except StopIteration as finished:
            return finished.value

    def _is_running_on_server(self) -> bool:
        if self.arguments is None:
            return False
        try:
            with self.open(self.arguments, CONNECT_SECONDS, may_ask=False) as second:
                return second.execute(IS_RUNNING, [self.label]).fetchone() is not None
        except psycopg.Error:
            return False


def engine(url: URL, silent_seconds: float, **pool: Any) -> Engine:
    arguments: dict[str, Any] = {"autocommit": True}  # `Database` sends each BEGIN itself.
    if "pooled" in url.query:  # Prepared statements save a third, but a pooler loses them.
        url, arguments["prepare_threshold"] = url.difference_update_query(["pooled"]), None
    defaults = {
        "connect_timeout": CONNECT_SECONDS,
        "tcp_user_timeout": UNACKNOWLEDGED_MILLISECONDS,
        "client_encoding": "utf8",
    }
    arguments |= {key: value for key, value in defaults.items() if key not in url.query}
    made = create_engine(url, connect_args=arguments, **pool)

    @event.listens_for(made, "do_connect")
    def connect(dialect: Any, record: Any, positional: Any, named: dict[str, Any]) -> Any:
        return _WatchedConnection.open(named, silent_seconds, may_ask=True)

    return made


def wrong_encoding(connection: Connection) -> str | None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    return None if encoding == "UTF8" else encoding
