"""Starting a worker on this machine. It is a program of its own, which is never imported here."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import NoReturn, Self

from ..errors import InputError
from ..settings import Settings

MOST_PROCESSES = 1024


def _command(processes: int | None) -> list[str]:
    if processes is None:
        affinity = getattr(os, "sched_getaffinity", None)
        processes = len(affinity(0)) if affinity else os.cpu_count() or 1
    if not 1 <= processes <= MOST_PROCESSES:
        raise InputError(f"a worker has from 1 to {MOST_PROCESSES} processes, not {processes}")
    # -P keeps a user's `random.py` in the current folder from shadowing a library.
    return [sys.executable, "-P", "-m", "vuelta.workers", str(processes)]


def become_worker(settings: Settings, processes: int | None) -> NoReturn:
    os.execve(sys.executable, _command(processes), settings.environment())


class LocalWorker:
    """A worker for one job, told what to do through its standard input.

    That pipe closes when this process ends, however it ends, and the worker then leaves too.
    """

    def __init__(self, settings: Settings, processes: int | None) -> None:
        self._assigned = False
        self._process = subprocess.Popen(
            [*_command(processes), "one-job"],
            stdin=subprocess.PIPE,
            stdout=sys.__stderr__,  # What a plug-in prints must not spoil `--json`.
            bufsize=0,
            env=settings.environment(),
            start_new_session=True,  # Ctrl-C is for the caller to handle.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def assign(self, job: int) -> None:
        self._assigned = True
        self._send(f"{job}\n")

    def dismiss(self) -> None:
        """The job is over, so there is nothing to commit."""
        self._send("over\n")

    def close(self) -> None:
        """Let the processes commit their slices, and wait for them."""
        if not self._assigned:
            self._process.kill()
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait()

    def _send(self, line: str) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(line.encode())
