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
SILENCE_SECONDS = 2.0
"""How long a program's children may keep its output open after its end, without printing."""
READ_BYTES = 1 << 16
OUTPUT, ERRORS = 1, 2

Chunk = tuple[int, bytes]
"""Some bytes that a program has printed, after their stream: OUTPUT or ERRORS."""

on_output: Callable[[bytes], None] = lambda chunk: None  # noqa: E731
"""The callback for what a program prints. A worker's process puts that in the job's log."""


class ProgramError(Exception):
    """A run has failed. The text follows the program's name, as "ended with status 1" does."""


class TimedOutError(ProgramError):
    """A program has been killed at its time limit."""


class LeftOpenError(ProgramError):
    """A program has ended well, but something that it started might have printed more."""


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
        self.status: int | None = None
        """The exit status of the present program, once that is known."""

    def start(
        self, words: list[str], copied: Path | None, pipes: list[int], *, waits_for_output: bool
    ) -> int:
        self.status = None
        socket.send_fds(self.channel, [guard.RUN], pipes)
        place = os.getcwd(), copied and str(copied)
        self.connection.send((words, *place, without_secrets(), waits_for_output))
        if isinstance(started := self.connection.recv(), str):
            raise ProgramError(f"cannot be started: {started}")
        return int(started)

    def read_status(self) -> None:
        """Wait for the program's exit status. Raise EOFError or OSError if the guard is dead."""
        if self.status is None:
            self.status = self.connection.recv()

    def finish(self, pid: int) -> int:
        """End whatever still runs of a program, charge its CPU time, and return its exit status."""
        try:
            self.channel.send(guard.STOP)
            self.read_status()
            clock.cpu_seconds.add(self.connection.recv())
        except (EOFError, OSError):  # The guard has been killed.
            kill_group(pid)
            return -signal.SIGKILL
        return self.status or 0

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
    *,
    copied: Path | None = None,
    waits_for_output: bool = False,
) -> Generator[Chunk, None, None]:
    """Run a program, and yield what it prints. Unless it ends with status 0, raise at the end.

    `gives_up` is asked many times a second. Closing the generator kills the program. It runs in
    the current folder, or in a fresh one like `copied`. What it has started is killed at its end.
    With `waits_for_output`, that waits until the output is closed, as `tee` may still be at work.
    """
    own = _live_guard()
    with ExitStack() as cleanup:
        readings, writings = zip(os.pipe(), os.pipe(), strict=True)
        for pipe in readings:
            cleanup.callback(os.close, pipe)
        try:
            pid = own.start(words, copied, list(writings), waits_for_output=waits_for_output)
        except (EOFError, OSError):
            _forget_guard()
            raise ProgramError("was killed as it started") from None
        finally:
            for pipe in writings:
                os.close(pipe)
        try:
            yield from _read(own, readings, timeout, gives_up, waits_for_output)
        finally:
            status = own.finish(pid)
    if status and gives_up():  # The signal that stops a worker may have reached the program too.
        raise GivenUp
    if status > 0:
        raise ProgramError(f"ended with status {status}")
    if status < 0:
        raise ProgramError(f"died ({signal.strsignal(-status)})")


def _read(
    own: _Guard,
    pipes: tuple[int, ...],
    timeout: float | None,
    gives_up: Callable[[], bool],
    waits_for_output: bool,
) -> Iterator[Chunk]:
    """Yield a program's output until it has ended and its pipes are closed, or its guard dies."""
    began = heard_at = time.monotonic()
    with selectors.PollSelector() as waiting:
        for pipe, stream in zip(pipes, (OUTPUT, ERRORS), strict=True):
            waiting.register(pipe, selectors.EVENT_READ, stream)
        waiting.register(own.connection, selectors.EVENT_READ)
        while True:
            left = began + timeout - time.monotonic() if timeout else TICK_SECONDS
            for key, _ in (ready := waiting.select(min(left, TICK_SECONDS))):
                if key.data and (data := os.read(key.fd, READ_BYTES)):
                    yield key.data, data
                    continue
                waiting.unregister(key.fileobj)
                if not key.data:
                    try:
                        own.read_status()
                    except (EOFError, OSError):
                        return
            if not waiting.get_map():
                return
            if ready:
                heard_at = time.monotonic()
            elif own.status is not None and time.monotonic() - heard_at > SILENCE_SECONDS:
                if own.status or not waits_for_output:
                    return
                raise LeftOpenError(
                    "ended, and left a process that could still print. Have it wait for what it"
                    " starts, or send that process's output elsewhere"
                )
            if gives_up():
                raise GivenUp
            if timeout and time.monotonic() - began > timeout:
                raise TimedOutError(f"timed out after {timeout:g} s")
