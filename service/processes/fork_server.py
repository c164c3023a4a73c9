"""A fork server, and its owner's handle on it. It makes every process that runs users' code.

Importing Numba takes over a second, so it is done once, in a process that then only forks. That
process never opens a connection, starts a thread or runs a user's code, so each fork is clean.

It also cleans up after its owner. It has its own session, so it survives a SIGKILL to the owner's
process group; and when the owner is gone, it kills every process and then leaves.

The fork server of `multiprocessing` will not do. Its processes outlive a killed owner, they import
the user's main program again, and one takes 2.6 times the CPU time to start (13 ms against 5).

A *program* is a module with two functions: `warm_up()` for the server, and `main(connection,
*files)` for each fork.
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
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, NoReturn

import psutil

from .start_and_exit import StopSignal, collect_rarely, exit_now

WARM_UP_BEFORE_FORKING = sys.platform == "linux"
"""On macOS, system libraries that NumPy loads do not survive a fork. There each process loads the
libraries for itself."""
ORPHAN_SECONDS = 2.0
"""How long the processes have to commit, once the owner has died."""
PR_SET_PDEATHSIG = 1
REQUEST = b"?"
"""The owner sends only this byte, with one end of a connection and any other files attached."""
MOST_FILES = 2


class Started(NamedTuple):
    """The server's answer to a request. Each gets this or `NotStarted`, in order."""

    pid: int


class NotStarted(NamedTuple):
    cause: str


class Ended(NamedTuple):
    """The server's news that a process has ended. A negative code is the signal that killed it."""

    pid: int
    exit_code: int


Event = Started | NotStarted | Ended


class ForkServer:
    """The owner's handle on a fork server. `options` are those of `subprocess.Popen`."""

    def __init__(self, program: str, **options: Any) -> None:
        self._program, self._options = program, options
        self.start()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.connection, its_end = Pipe()
        self._in_transit = deque[Sequence[Connection]]()
        """The files of each request stay open until it is answered, or macOS may lose them."""
        call = f"serve({its_end.fileno()}, {self._program!r})"
        with its_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as server; server.{call}"],
                pass_fds=[its_end.fileno()],
                start_new_session=True,
                **self._options,
            )

    def request_process(self, *files: Connection) -> Connection:
        """Ask for a new process, which takes these files over, and return a connection to it.

        The answer comes through `receive`, as does the news if the server has died.
        """
        ours, its_end = Pipe()
        self._in_transit.append(sent := (its_end, *files))
        with suppress(OSError), _as_socket(self.connection) as server:
            socket.send_fds(server, [REQUEST], [each.fileno() for each in sent])
        return ours

    def receive(self) -> Event | None:
        """Wait for the server's next event. Return None if it has died."""
        try:
            event: Event = self.connection.recv()
        except (EOFError, OSError):
            return None
        if not isinstance(event, Ended):
            for each in self._in_transit.popleft():
                each.close()
        return event

    def close(self) -> None:
        """Kill the server. Call it once its processes have been killed."""
        self._process.kill()
        self._process.wait()
        self.connection.close()
        self._in_transit.clear()


def _as_socket(connection: Connection) -> socket.socket:
    return socket.fromfd(connection.fileno(), socket.AF_UNIX, socket.SOCK_STREAM)


def _receive_request(owner: Connection) -> list[int]:
    """Return the new process's file descriptors. It is to talk on the first."""
    with _as_socket(owner) as requests:
        _, files, _, _ = socket.recv_fds(requests, len(REQUEST), MOST_FILES)
    if not files:
        raise EOFError
    return files


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def kill_with_descendants(pid: int) -> None:
    """Kill a process's group, and its descendants that have left that. This is the slower way."""
    descendants: list[psutil.Process] = []
    with suppress(psutil.Error, OSError):
        descendants = psutil.Process(pid).children(recursive=True)
    kill_group(pid)
    for each in descendants:
        with suppress(psutil.Error, OSError):
            each.kill()


def serve(file: int, program: str) -> NoReturn:
    """Be the fork server: fork on request and report each end, until the owner is gone."""
    StopSignal()  # A stop is for the owner to carry out.
    owner, children = Connection(file), set[int]()
    if WARM_UP_BEFORE_FORKING:
        _warm_up(program)
    # Each SIGCHLD puts a byte in this pipe, which ends the wait below.
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up)
    signal.signal(signal.SIGCHLD, lambda *arguments: None)
    try:
        while True:
            ready = wait([owner, signals])
            if signals in ready:
                os.read(signals, 1024)
            for ended in _reap(children):
                owner.send(ended)
            if owner in ready:
                answer = _fork(program, _receive_request(owner), closing=[file, signals, wake_up])
                if isinstance(answer, Started):
                    children.add(answer.pid)
                owner.send(answer)
    except (EOFError, OSError):
        deadline = time.monotonic() + ORPHAN_SECONDS
        while children and wait([signals], max(0, deadline - time.monotonic())):
            os.read(signals, 1024)
            _reap(children)
    finally:
        for pid in children:
            kill_with_descendants(pid)
    exit_now(0)


def _warm_up(program: str) -> None:
    gc.disable()
    import_module(program).warm_up()
    gc.freeze()  # The collector would write to these objects, and so unshare their memory.
    gc.enable()


def _fork(program: str, files: list[int], closing: list[int]) -> Started | NotStarted:
    try:
        if not (pid := os.fork()):
            _become_process(program, files, closing)
    except OSError as error:  # Out of memory or of processes, which need not last.
        return NotStarted(str(error))
    finally:
        for file in files:
            os.close(file)
    with suppress(OSError):  # Both set the group, so that it exists whichever runs first.
        os.setpgid(pid, pid)
    return Started(pid)


def _become_process(program: str, files: list[int], closing: list[int]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        if sys.platform == "linux":  # In case this server and its owner are killed together.
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for file in closing:
            os.close(file)
        for file in files:
            os.set_inheritable(file, False)
        collect_rarely()
        import_module(program).main(Connection(files[0]), *files[1:])
    except BaseException:
        traceback.print_exc()
    exit_now(1)


def _reap(children: set[int]) -> list[Ended]:
    """Collect the processes that have ended, and kill whatever they had started."""
    ended = []
    for pid in list(children):
        has_ended, status = os.waitpid(pid, os.WNOHANG)
        if has_ended:
            kill_group(pid)
            children.remove(pid)
            ended.append(Ended(pid, os.waitstatus_to_exitcode(status)))
    return ended
