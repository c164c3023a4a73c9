"""Running an outside program under a time limit, and streaming what it prints."""

import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from multiprocessing.connection import Connection
from pathlib import Path

from ...contract import clock
from ...credentials import without_secrets
from ...processes.fork_server import kill_group
from . import guard

TICK_SECONDS = 0.05
READ_BYTES = 1 << 16
OUTPUT, ERRORS = 1, 2

Chunk = tuple[int, bytes]
"""Some bytes that a program has printed, after their stream: OUTPUT or ERRORS."""

on_output: Callable[[bytes], None] = lambda chunk: None  # noqa: E731
"""The callback for what a program prints. A worker's process puts that in the job's log."""


class ProgramError(Exception):
    """A run has failed. The text follows the program's name, as "ended with status 1" does."""


class GivenUp(Exception):
    """A run was no longer wanted, and its program has been killed."""


class _Guard:
    """This process's end of `guard.py`."""

    def __init__(self) -> None:
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", guard.__file__],
                stdin=theirs.fileno(),
                env=without_secrets(),
                start_new_session=True,
            )
        self.connection = Connection(os.dup(self.channel.fileno()))

    def start(self, words: list[str], folder: Path | None, pipes: list[int]) -> int:
        socket.send_fds(self.channel, [guard.RUN], pipes)
        self.connection.send((words, str(folder or os.getcwd()), without_secrets()))
        if isinstance(started := self.connection.recv(), str):
            raise ProgramError(f"cannot be started: {started}")
        return int(started)

    def finish(self, pid: int) -> int:
        """End a program if it still runs, charge its CPU time, and return its exit status."""
        try:
            self.channel.send(guard.STOP)
            status, seconds = self.connection.recv()
        except (EOFError, OSError):  # The guard has been killed.
            kill_group(pid)
            return -signal.SIGKILL
        clock.cpu_seconds.add(seconds)
        return int(status)

    def close(self) -> None:
        self.channel.close()
        self.connection.close()


_guard: _Guard | None = None


def _live_guard() -> _Guard:
    global _guard
    if _guard and _guard.connection.poll():  # Between runs, only its death makes it readable.
        _guard.process.kill()
        _forget_guard()
    _guard = _guard or _Guard()
    return _guard


def _forget_guard() -> None:
    global _guard
    if _guard:
        _guard.close()
    _guard = None


os.register_at_fork(after_in_child=_forget_guard)


def run(
    words: list[str],
    timeout: float | None,
    gives_up: Callable[[], bool],
    folder: Path | None = None,
) -> Generator[Chunk, None, None]:
    """Run a program, and yield what it prints. Unless it ends with status 0, raise at the end.

    `gives_up` is asked many times a second. Closing the generator kills the program.
    """
    own = _live_guard()
    with ExitStack() as cleanup:
        readings, writings = zip(os.pipe(), os.pipe(), strict=True)
        for pipe in readings:
            cleanup.callback(os.close, pipe)
        try:
            pid = own.start(words, folder, list(writings))
        except (EOFError, OSError):
            _forget_guard()
            raise ProgramError("was killed as it started") from None
        finally:
            for pipe in writings:
                os.close(pipe)
        try:
            yield from _read(own, readings, timeout, gives_up)
        finally:
            status = own.finish(pid)
    if status and gives_up():  # The signal that stops a worker may have reached the program too.
        raise GivenUp
    if status > 0:
        raise ProgramError(f"ended with status {status}")
    if status < 0:
        raise ProgramError(f"died ({signal.strsignal(-status)})")


def _read(
    own: _Guard, pipes: tuple[int, ...], timeout: float | None, gives_up: Callable[[], bool]
) -> Iterator[Chunk]:
    """Yield a program's output until it has ended, and its pipes hold no more."""
    began, has_ended = time.monotonic(), False
    with selectors.PollSelector() as waiting:
        for pipe, stream in zip(pipes, (OUTPUT, ERRORS), strict=True):
            waiting.register(pipe, selectors.EVENT_READ, stream)
        waiting.register(own.connection, selectors.EVENT_READ)
        while (ready := waiting.select(0 if has_ended else TICK_SECONDS)) or not has_ended:
            for key, _ in ready:
                if key.data and (data := os.read(key.fd, READ_BYTES)):
                    yield key.data, data
                else:
                    has_ended = has_ended or not key.data
                    waiting.unregister(key.fileobj)
            if has_ended and not own.process.poll():
                continue
            if has_ended:  # The guard is dead, and the program may print for ever.
                return
            if gives_up():
                raise GivenUp
            if timeout and time.monotonic() - began > timeout:
                raise ProgramError(f"timed out after {timeout:g} s")
