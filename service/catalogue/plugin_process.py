"""A child process that has imported one version of users' code, and calls it for this one.

A command, a notebook or the dashboard meets many versions, and holds the secrets. So it imports
none, and sends functions to such processes. `plugin_server.py` is the other end.
"""

import atexit
import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

from ..credentials import without_secrets
from ..errors import InputError, VueltaError
from ..inputs.stamps import Stamps, have_changed
from ..plugins.code.location import Inventory, Location
from ..processes.fork_server import Ended, ForkServer, NotStarted, Started, kill_with_descendants
from ..settings import repeatable

PROGRAM = f"{__package__}.plugin_server"
MOST_ALIVE = 4
"""The most processes that are kept. Further idle ones end, and start again when needed."""
READER_SECONDS = 60.0
"""The limit on a plug-in's import, or on its call for one solution, while results are read."""

log = logging.getLogger("vuelta")


class _Server:
    """The fork server from which this process gets all its plug-ins' processes."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.alive: dict[PluginProcess, None] = {}  # The least recently used first.
        self._fork_server: ForkServer | None = None
        self._exit_codes: dict[int, int] = {}

    def start(self) -> ForkServer:
        with self.lock:
            if not self._fork_server:
                self._fork_server = ForkServer(PROGRAM, env=without_secrets() | repeatable())
            return self._fork_server

    def fork(self) -> tuple[Connection, int]:
        with self.lock:
            idle = [each for each in self.alive if not each.users]
            while len(idle) >= MOST_ALIVE:
                idle.pop(0).close()
            try:
                connection = self.start().request_process()
                while not isinstance(event := self._next_event(), Started | NotStarted):
                    pass
            except BaseException:  # After Ctrl-C, its answer would be taken for the next one's.
                self.close()
                raise
            if isinstance(event, NotStarted):
                raise VueltaError(f"cannot start a process for a plug-in: {event.cause}")
            self._exit_codes.pop(event.pid, None)
            return connection, event.pid

    def end(self, pid: int) -> int:
        """Kill a process with all that it has started, and return its exit code."""
        with self.lock:
            while self._fork_server and self._fork_server.connection.poll():
                self._next_event()
            if pid not in self._exit_codes:
                kill_with_descendants(pid)
            while pid not in self._exit_codes:
                self._next_event()
            return self._exit_codes.pop(pid)

    def close(self) -> None:
        with self.lock:
            for process in list(self.alive):
                process.abandon(kill=True)
            if self._fork_server:
                self._fork_server.close()
                self._fork_server = None

    def forget_after_fork(self) -> None:
        """Drop the parent's processes. A copy of a connection would keep them from leaving."""
        self.lock = threading.RLock()
        for process in list(self.alive):
            process.abandon(kill=False)
        if self._fork_server:
            self._fork_server.connection.close()
            self._fork_server = None

    def _next_event(self) -> object:
        event = self._fork_server.receive() if self._fork_server else None
        if event is None:
            self.close()
            raise VueltaError("the server of the plug-ins' processes has died: try again")
        if isinstance(event, Ended):
            self._exit_codes[event.pid] = event.exit_code
        return event


server = _Server()
atexit.register(server.close)
os.register_at_fork(after_in_child=server.forget_after_fork)


class PluginProcess:
    """The process of one version of users' code, which is started again whenever it is needed.

    Making one raises InputError if the import fails. `stamps` gets the code's files either way.
    """

    def __init__(self, location: Location, stamps: Stamps, import_seconds: float | None) -> None:
        self.location, self.stamps, self._import_seconds = location, stamps, import_seconds
        self.users = 0
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._surroundings: tuple[str, dict[str, str]] | None = None
        self._files: Sequence[Any] = ()
        with self.kept_alive():
            self.inventory = self._start()

    def ask(self, function: str, *arguments: Any, files: Sequence[Any] = ()) -> Any:
        """Call a function of `plugin_server` in the process, which first gets these input files."""
        with self._lock, self.kept_alive():
            if self._connection and self._connection.poll():  # Something has killed it.
                self.close()
            if not self._connection:
                if have_changed(self.stamps):
                    raise InputError(f"{self.location.name} has just been changed: try again")
                self._start()
            self._follow_caller()
            if files and list(files) != self._files:
                self._files = list(files)
                self._request("hold", self._files)
            return self._request(function, *arguments)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        with server.lock:
            self.users += 1
            if self in server.alive:
                server.alive[self] = server.alive.pop(self)
        try:
            yield
        finally:
            with server.lock:
                self.users -= 1

    def close(self) -> int | None:
        """End the process, and return its exit code."""
        with server.lock:
            if not self._connection:
                return None
            try:
                return server.end(self._pid)
            finally:
                self.abandon(kill=False)

    def abandon(self, *, kill: bool) -> None:
        if connection := self._connection:
            self._connection = None
            server.alive.pop(self, None)
            if kill and not connection.poll():
                kill_with_descendants(self._pid)
            connection.close()

    def _start(self) -> Inventory:
        with server.lock:
            self._connection, self._pid = server.fork()
            server.alive[self] = None
        self._surroundings, self._files = None, ()
        self._follow_caller()
        search_path = list(map(os.path.abspath, sys.path))
        found, stamps = self._request("load", self.location, search_path, self._import_seconds or 0)
        self.stamps.update(stamps)
        if not isinstance(found, Inventory):
            self.close()
            raise InputError(found)
        return found

    def _follow_caller(self) -> None:
        if (now := (os.getcwd(), without_secrets() | repeatable())) != self._surroundings:
            self._request("move_to", *now)
            self._surroundings = now

    def _request(self, function: str, *arguments: Any) -> Any:
        import cloudpickle

        try:
            request = cloudpickle.dumps((function, arguments))
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"an option cannot be handed to the plug-in: {error}") from None
        connection = self._connection
        assert connection
        try:
            connection.send_bytes(request)
            while (answer := connection.recv())[0] == "warning":
                log.warning("%s", answer[1])
        except (EOFError, OSError):
            raise InputError(f"the plug-in {_death(self.close())}") from None
        except BaseException:  # After Ctrl-C, its answer would be taken for the next one's.
            self.close()
            raise
        if answer[0] == "error":
            raise answer[1]
        return answer[1]


def _death(exit_code: int | None) -> str:
    if exit_code == -signal.SIGALRM:
        return f"was stopped at the limit of {READER_SECONDS:g} s"
    if exit_code and exit_code < 0:
        return f"has crashed its process ({signal.strsignal(-exit_code)})"
    return f"has crashed its process (exit status {exit_code})"
