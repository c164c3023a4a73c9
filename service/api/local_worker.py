"""Starting a worker on this machine. It is a program of its own, which is never imported here."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import NoReturn, Self

from ..errors import InputError, RefusedError, VueltaError
from ..jobs.local_job import OVER, LocalJob
from ..settings import Settings, WorkerOptions

MOST_PROCESSES = 1024


def _command(options: WorkerOptions) -> list[str]:
    if options.processes is not None and not 1 <= options.processes <= MOST_PROCESSES:
        limit = f"from 1 to {MOST_PROCESSES} processes"
        raise InputError(f"a worker has {limit}, not {options.processes}")
    given = {name: value for name, value in options._asdict().items() if value is not None}
    # -P keeps a user's `random.py` in the current folder from shadowing a library.
    return [sys.executable, "-P", "-m", "vuelta.workers", json.dumps(given)]


def become_worker(settings: Settings, options: WorkerOptions) -> NoReturn:
    os.execve(sys.executable, _command(options), settings.environment())


class LocalWorker:
    """A worker for one job at a time. Its standard input is a connection to this process.

    That connection closes when this process ends, however it ends, and the worker then leaves too.
    """

    def __init__(self, settings: Settings, processes: int | None) -> None:
        command = _command(WorkerOptions(processes, one_job=True))
        self._connection, its_end = Pipe()
        with its_end:
            self._process = subprocess.Popen(
                command,
                stdin=its_end.fileno(),
                stdout=sys.__stderr__,  # What a plug-in prints must not spoil `--json`.
                env=settings.environment(),
                start_new_session=True,  # Ctrl-C is for the caller to handle.
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def raise_if_dead(self, job: int) -> None:
        if self._process.poll() is None:
            return
        refusal = ""
        with suppress(EOFError, OSError):
            refusal = self._connection.recv() if self._connection.poll() else ""
        goes_on = f"`vuelta resume {job} --here` goes on"
        if refusal:
            raise RefusedError(f"{refusal}; once that is mended, {goes_on}")
        raise VueltaError(f"the worker has died: {goes_on}")

    def assign(self, job: LocalJob) -> None:
        self._send(job)

    def dismiss(self) -> None:
        self._send(OVER)

    def close(self) -> None:
        """Let the processes commit their slices, and wait for them."""
        self._connection.close()
        self._process.wait()

    def _send(self, message: object) -> None:
        with suppress(OSError):
            self._connection.send(message)
