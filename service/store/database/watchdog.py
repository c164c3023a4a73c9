"""Has a connection to PostgreSQL fallen silent, or is its statement just slow?

A NAT, a proxy or a failover can leave a connection open but silent. TCP's own time-outs miss that,
because a proxy still acknowledges the packets. A fixed deadline would end a long query too. So when
a call has heard nothing for a while, a second connection asks the server whether it is still
running that call. The server may be unable to tell, or have no room for a second connection. The
call is then given a much longer time.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import Any, Self
from uuid import uuid4

import psycopg

ANSWER_SECONDS = 5
"""How long the server has to answer the second connection, or a request to cancel."""
UNKNOWN_SECONDS = 300
"""A call is given up once there has been no sign of it, either way, for so long."""
LAST_WAIT_SECONDS = 1.0
"""If the server says that a call is over, its answer may still be on the way for this long."""
SESSIONS = "FROM pg_stat_activity WHERE strpos(application_name, %s) > 0"


class Call(Enum):
    """What the server says of a call."""

    RUNNING = auto()
    OVER = auto()
    UNKNOWN = auto()


class _Silent(psycopg.OperationalError):
    def __init__(self, call: Call) -> None:
        super().__init__(
            "the connection has fallen silent"
            if call is Call.OVER
            else f"there was no answer for {UNKNOWN_SECONDS} s, and the server cannot tell why"
        )
        self.call = call


class WatchedConnection(psycopg.Connection[Any]):
    """A psycopg connection that gives a call up once the server is no longer running it."""

    _silent_seconds: float
    _label: str
    """The random end of its `application_name`, by which the server's session is found. Unlike a
    process id, that works behind a pooler too."""
    _second_arguments: dict[str, Any] | None
    """The arguments that open a second connection. A second connection itself has None, and just
    gives up if it is silent."""

    @classmethod
    def open(cls, arguments: dict[str, Any], silent_seconds: float) -> Self:
        connection = cls._labelled(arguments, silent_seconds)
        info = connection.info
        same_server = {"host": info.host, "hostaddr": info.hostaddr, "port": info.port}
        # There is one primary. If that is now another server, it rightly says that a call is over.
        on_primary = arguments.get("target_session_attrs") in ("read-write", "primary")
        connection._second_arguments = arguments if on_primary else arguments | same_server
        return connection

    @classmethod
    def _labelled(cls, arguments: dict[str, Any], silent_seconds: float) -> Self:
        # The server would spell out other characters at length, and cut the label off.
        name = re.sub(r"[^ -~]", "?", str(arguments.get("application_name", "vuelta")))
        label = uuid4().hex[:12]
        labelled: dict[str, Any] = {**arguments, "application_name": f"{name:.40} {label}"}
        connection = cls.connect(**labelled)
        connection._label, connection._silent_seconds = label, silent_seconds
        connection._second_arguments = None
        return connection

    def wait(self, gen: Any, *args: Any, **named: Any) -> Any:
        """Put a deadline on a call. psycopg does all its waiting on the socket in this method."""
        try:
            return super().wait(self._with_deadline(gen), *args, **named)
        except _Silent as silent:
            with suppress(psycopg.Error):
                self._end_on_server(silent.call)
            self.pgconn.finish()
            raise

    def _with_deadline(self, steps: Any) -> Any:
        """Pass on the steps of a call, and raise `_Silent` once it is to be given up.

        A call is a generator, which is sent whether the socket is ready, ten times a second.
        """
        seen_at, given_up = time.monotonic(), None
        deadline = seen_at + self._silent_seconds
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                if ready:
                    seen_at, given_up = time.monotonic(), None
                    deadline = seen_at + self._silent_seconds
                elif time.monotonic() > deadline:
                    if given_up:
                        raise _Silent(given_up)
                    call = self._ask_server()
                    now = time.monotonic()
                    if call is Call.RUNNING:
                        seen_at = now
                    elif call is Call.OVER or now - seen_at >= UNKNOWN_SECONDS:
                        given_up = call
                    deadline = now + (LAST_WAIT_SECONDS if given_up else self._silent_seconds)
                wanted = steps.send(ready)
        except StopIteration as finished:
            return finished.value

    def _ask_server(self) -> Call:
        if self._second_arguments is None:
            return Call.OVER
        try:
            with self._second_connection(self._second_arguments) as second:
                query = f"SELECT wait_event_type, backend_start IS NULL {SESSIONS}"
                sessions = second.execute(query, [self._label]).fetchall()
                # A pooler may drop the labels. The second session then cannot find itself either.
                has_labels = second.execute(query, [second._label]).fetchall()
        except psycopg.Error:
            return Call.UNKNOWN
        if not has_labels or any(is_hidden for _, is_hidden in sessions):
            return Call.UNKNOWN
        # `state` would be plainer, but `track_activities=off` blanks it.
        is_running = any(waits_for != "Client" for waits_for, _ in sessions)
        return Call.RUNNING if is_running else Call.OVER

    def _end_on_server(self, call: Call) -> None:
        """End the server's session, which would else keep its locks and its connection slot."""
        if self._second_arguments is None:
            return
        if call is Call.UNKNOWN:
            self.cancel_safe(timeout=ANSWER_SECONDS)  # This needs no room for a connection.
            return
        with self._second_connection(self._second_arguments) as second:
            second.execute(f"SELECT pg_terminate_backend(pid) {SESSIONS}", [self._label])

    @classmethod
    @contextmanager
    def _second_connection(cls, arguments: dict[str, Any]) -> Iterator[Self]:
        with cls._labelled(arguments, ANSWER_SECONDS) as second, second.transaction():
            second.execute("SET LOCAL ROLE NONE")  # Another role cannot see the user's sessions.
            yield second
