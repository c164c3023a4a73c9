"""Starting a worker on this machine. It is a program of its own, which is never imported here."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NoReturn, Self

from ..errors import InputError, RefusedError, VueltaError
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
    """A worker for one job. Its standard input is a socket, by which the two talk in lines.

    That socket closes when this process ends, however it ends, and the worker then leaves too.
    """

    def __init__(self, settings: Settings, processes: int | None) -> None:
        command = _command(WorkerOptions(processes, one_job=True))
        self._socket, its_end = socket.socketpair()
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
        with suppress(OSError):
            refusal = self._socket.recv(2**16, socket.MSG_DONTWAIT).decode().strip()
        goes_on = f"`vuelta resume {job} --here` goes on"
        if refusal:
            raise RefusedError(f"{refusal}; once that is mended, {goes_on}")
        raise VueltaError(f"the worker has died: {goes_on}")

    def assign(self, job: int) -> None:
        self._send(f"{job}\n")

    def dismiss(self) -> None:
        """The job is over, so there is nothing to commit."""
        self._send("over\n")

    def close(self) -> None:
        """Let the processes commit their slices, and wait for them."""
        self._socket.close()
        self._process.wait()

    def _send(self, line: str) -> None:
        with suppress(OSError):
            self._socket.sendall(line.encode())
