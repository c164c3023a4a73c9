"""Starting a worker on this machine. It is a program of its own, which is never imported here."""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import ClassVar, NoReturn

from ..errors import InputError, RefusedError, VueltaError
from ..jobs.code.local_job import IDLE, OVER, LocalJob
from ..settings import Settings, WorkerOptions

MOST_PROCESSES = 1024
REST_SECONDS = 60.0


def _command(options: WorkerOptions) -> list[str]:
    if options.processes is not None and not 1 <= options.processes <= MOST_PROCESSES:
        limit = f"from 1 to {MOST_PROCESSES} processes"
        raise InputError(f"a worker has {limit}, not {options.processes}")
    given = {name: value for name, value in options._asdict().items() if value is not None}
    # -P keeps a user's `random.py` in the current folder from shadowing a library.
    return [sys.executable, "-P", "-m", "vuelta.workers", json.dumps(given)]


def become_worker(settings: Settings, options: WorkerOptions) -> NoReturn:
    LocalWorker.close_resting()
    os.execve(sys.executable, _command(options), settings.environment())


class LocalWorker:
    """A worker for one job at a time. Its standard input is a connection to this process.

    That connection closes when this process ends, however it ends, and the worker then leaves too.
    Starting takes a second. So after a run the worker rests for a while, and the program's next run
    takes it if a new one would be just the same.
    """

    _resting: ClassVar[dict[object, "LocalWorker"]] = {}
    """The resting worker, if there is one. Whoever pops it owns it, so threads need no lock."""

    def __init__(self, command: list[str], environment: dict[str, str], key: object) -> None:
        self._key, self._timer = key, threading.Timer(0, lambda: None)
        self._has_worked, self._refusal = False, ""
        self._connection, its_end = Pipe()
        with its_end:
            self._process = subprocess.Popen(
                command,
                stdin=its_end.fileno(),
                stdout=sys.__stderr__,  # What a plug-in prints must not spoil `--json`.
                env=environment,
                start_new_session=True,  # Ctrl-C is for the caller to handle.
            )

    @classmethod
    def take(cls, settings: Settings, processes: int | None) -> "LocalWorker":
        """Return the resting worker if a new one would be just the same, or else start one."""
        command = _command(WorkerOptions(processes, is_local=True))
        environment = settings.environment()
        key = tuple(command), frozenset(environment.items()), os.stat(".").st_ino
        if worker := cls._resting.pop(key, None):
            worker._timer.cancel()
            if not worker._has_worked or worker._confirms_over():
                return worker
            worker.close()
        cls.close_resting()
        return cls(command, environment, key)

    @classmethod
    def start_early(cls, db: str | None, broker: str | None, processes: int | None) -> None:
        """Start the worker for a coming run, so that it loads its libraries while the caller
        does."""
        cls.take(Settings.load(db, broker), processes).put_back()

    @classmethod
    def close_resting(cls) -> None:
        with suppress(KeyError):
            while True:
                cls._resting.popitem()[1].close()

    @classmethod
    def _forget_after_fork(cls) -> None:
        """Drop the parent's resting worker: a copy of its connection would keep it from leaving."""
        while cls._resting:
            cls._resting.popitem()[1]._connection.close()

    def rest(self) -> None:
        """Keep the worker for the next run, now that its jobs have ended, if it still answers."""
        if self._confirms_over():
            self.put_back()
        else:
            self.close()

    def put_back(self) -> None:
        """Keep a worker that has no job for the next run, for up to `REST_SECONDS`."""
        self.close_resting()
        self._timer = threading.Timer(REST_SECONDS, self.close_resting)
        self._timer.daemon = True
        self._timer.start()
        self._resting[self._key] = self

    def raise_if_dead(self, job: int) -> None:
        if self._process.poll() is None:
            return
        while self._receive(0):
            pass
        goes_on = f"`vuelta resume {job} --here` goes on"
        if self._refusal:
            raise RefusedError(f"{self._refusal}; once that is mended, {goes_on}")
        raise VueltaError(f"the worker has died: {goes_on}")

    def sleep(self, seconds: float) -> None:
        """Wait so long, or until the worker has run out of work."""
        self._receive(seconds)

    def assign(self, job: LocalJob) -> None:
        self._has_worked = True
        self._send(job)

    def close(self) -> None:
        """Let the processes commit their slices, and wait for them."""
        self._timer.cancel()
        self._connection.close()
        self._process.wait()

    def _confirms_over(self) -> bool:
        """Tell the worker that its run is over, and return whether it has answered so."""
        self._send(OVER)
        while (message := self._receive(None)) == IDLE:
            pass
        return message == OVER

    def _receive(self, seconds: float | None) -> str | None:
        """Return the worker's next message, or None if none comes in time or it has died."""
        with suppress(EOFError, OSError):
            if self._connection.poll(seconds):
                if (message := str(self._connection.recv())) not in (IDLE, OVER):
                    self._refusal = message
                return message
        return None

    def _send(self, message: object) -> None:
        with suppress(OSError):
            self._connection.send(message)


atexit.register(LocalWorker.close_resting)
os.register_at_fork(after_in_child=LocalWorker._forget_after_fork)
