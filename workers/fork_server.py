"""The fork server, and the supervisor's handle on it.

Importing Numba takes over a second, so it is done once, in a process that then only forks. That
process never opens a connection, starts a thread or runs a user's code, so each fork is clean.

It also cleans up after the worker. It has its own session, so it survives a SIGKILL to the
worker's process group; and when the supervisor is gone, it kills every process and then leaves.
The standard library's fork server does neither, which is why Vuelta has its own.
"""

import ctypes
import gc
import os
import signal
import socket
import subprocess
import sys
import time
import traceback
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import NamedTuple, NoReturn, Self

import psutil

from vuelta.service.garbage import collect_rarely

from .program import StopSignal, exit_now

WARM_UP_BEFORE_FORKING = sys.platform == "linux"
"""On macOS, system libraries that NumPy loads do not survive a fork. There each process loads the
libraries for itself."""
ORPHAN_SECONDS = 2.0
"""Once the supervisor has died, how long the processes have to commit."""
PR_SET_PDEATHSIG = 1
REQUEST = b"?"
"""The supervisor sends only this byte, with one end of a connection attached."""


class Started(NamedTuple):
    """This or `NotStarted` is sent for each request, in order."""

    pid: int


class NotStarted(NamedTuple):
    cause: str


class Ended(NamedTuple):
    pid: int
    exit_code: int


Event = Started | NotStarted | Ended


class ForkServer:
    """The supervisor's end."""

    def __init__(self) -> None:
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.connection, its_end = Pipe()
        self._in_transit = deque[Connection]()
        """Each stays open until its request is answered, since macOS may lose it otherwise."""
        program = f"import {__name__} as server; server.serve({its_end.fileno()})"
        with its_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                pass_fds=[its_end.fileno()],
                start_new_session=True,
            )

    def request_process(self) -> Connection:
        """Gives a connection to the new process. If this server has died, `receive` will say so."""
        ours, its_end = Pipe()
        self._in_transit.append(its_end)
        with suppress(OSError), _as_socket(self.connection) as server:
            socket.send_fds(server, [REQUEST], [its_end.fileno()])
        return ours

    def receive(self) -> Event | None:
        """None if the server has died."""
        try:
            event: Event = self.connection.recv()
        except (EOFError, OSError):
            return None
        if not isinstance(event, Ended):
            self._in_transit.popleft().close()
        return event

    def close(self) -> None:
        """The supervisor has already killed the processes, so the server has nothing left to do."""
        self._process.kill()
        self._process.wait()
        for each in (self.connection, *self._in_transit):
            each.close()


def _as_socket(connection: Connection) -> socket.socket:
    return socket.fromfd(connection.fileno(), socket.AF_UNIX, socket.SOCK_STREAM)


def _receive_request(supervisor: Connection) -> int:
    """Return the file descriptor that the new process is to talk on."""
    with _as_socket(supervisor) as requests:
        _, files, _, _ = socket.recv_fds(requests, len(REQUEST), 1)
    if not files:
        raise EOFError
    return files[0]


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def kill_with_descendants(pid: int) -> None:
    """Also those that have left its process group. Listing them takes some time."""
    descendants: list[psutil.Process] = []
    with suppress(psutil.Error, OSError):
        descendants = psutil.Process(pid).children(recursive=True)
    kill_group(pid)
    for each in descendants:
        with suppress(psutil.Error, OSError):
            each.kill()


def serve(file: int) -> NoReturn:
    """The server's own program."""
    StopSignal()  # A stop is for the supervisor to carry out.
    supervisor, children = Connection(file), set[int]()
    if WARM_UP_BEFORE_FORKING:
        _warm_up()
    # Each SIGCHLD puts a byte in this pipe, which ends the wait below.
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    signal.signal(signal.SIGCHLD, lambda *arguments: None)
    try:
        while True:
            ready = wait([supervisor, signals])
            if signals in ready:
                os.read(signals, 1024)
            for ended in _reap(children):
                supervisor.send(ended)
            if supervisor in ready:
                answer = _fork(_receive_request(supervisor), closing=[file, signals, wake_up])
                if isinstance(answer, Started):
                    children.add(answer.pid)
                supervisor.send(answer)
    except (EOFError, OSError):
        deadline = time.monotonic() + ORPHAN_SECONDS
        while children and wait([signals], max(0, deadline - time.monotonic())):
            os.read(signals, 1024)
            _reap(children)
    finally:
        for pid in children:
            kill_with_descendants(pid)
    exit_now(0)


def _warm_up() -> None:
    gc.disable()
    from vuelta.service.problems.kernels import decorators

    from . import process_main  # noqa: F401

    decorators.warm_up()
    if os.environ.get("VUELTA_DB", "").lower().startswith("postgres"):
        with suppress(ImportError):  # The supervisor says what to install.
            import vuelta.service.store.postgresql  # noqa: F401
    gc.freeze()  # The collector would write to these objects, and so unshare their memory.
    gc.enable()


def _fork(connection: int, closing: list[int]) -> Started | NotStarted:
    try:
        pid = os.fork()
    except OSError as error:  # Out of memory or of processes, which need not last.
        os.close(connection)
        return NotStarted(str(error))
    if not pid:
        _become_process(connection, closing)
    with suppress(OSError):  # Both set the group, so that it exists whichever runs first.
        os.setpgid(pid, pid)
    os.close(connection)
    return Started(pid)


def _become_process(connection: int, closing: list[int]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        if sys.platform == "linux":  # In case this server and the supervisor are killed together.
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for file in closing:
            os.close(file)
        os.set_inheritable(connection, False)
        collect_rarely()
        from .process_main import main

        main(Connection(connection))
    except BaseException:
        traceback.print_exc()
    exit_now(1)


def _reap(children: set[int]) -> list[Ended]:
    ended = []
    for pid in list(children):
        has_ended, status = os.waitpid(pid, os.WNOHANG)
        if has_ended:
            kill_group(pid)  # Whatever it had started.
            children.remove(pid)
            ended.append(Ended(pid, os.waitstatus_to_exitcode(status)))
    return ended
