"""What every worker does on a timer for the whole database, so that there is no coordinator."""

import os
import time
from collections import deque
from contextlib import suppress
from functools import partial

import psutil

from vuelta.service.errors import RefusedError, UnreachableError
from vuelta.service.jobs.records import ProcessId
from vuelta.service.processes.machine import pid_space
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import deletion
from vuelta.service.store.queue import leases, lifecycle, workers

from .registration import Registration


class Maintenance:
    def __init__(
        self,
        database: Database,
        registration: Registration,
        lease_seconds: float,
        only_job: int | None = None,
    ) -> None:
        self._database, self._registration, self.only_job = database, registration, only_job
        self._lease_seconds = lease_seconds
        self._pid_space = pid_space()
        self._ended: deque[tuple[int, str | None]] = deque()
        self._expire_from = 0.0
        self._last_job_seen = 0

    def note_ended(self, pid: int, crash: str | None) -> None:
        """Note that a process has ended, so that the next round takes back any piece that it
        had."""
        self._ended.append((pid, crash))

    def round(self) -> None:
        refusal = None
        for step in (
            self.take_back_from_ended,
            self._clear_up_after_dead_workers,
            self._expire_leases,
            self._finish_jobs,
            partial(deletion.continue_one, self._database),
        ):
            try:
                step()
            except RefusedError as error:  # One missing grant should not stop the other steps.
                refusal = error
            except UnreachableError:
                self._postpone_expiry()
                raise
        if refusal:
            raise refusal

    def take_back_from_ended(self) -> None:
        for pid, crash in list(self._ended):
            process = ProcessId(self._registration.worker.id, pid)
            if crash:
                leases.take_back_from_crashed(self._database, process, crash)
            else:
                leases.release(self._database, process)
            with suppress(ValueError):  # At a stop, two threads may do this at once.
                self._ended.remove((pid, crash))

    def _clear_up_after_dead_workers(self) -> None:
        """Take back the pieces of this machine's dead workers, without waiting for their leases."""
        leases.take_back_from_dead_workers(self._database, self._pid_space, _is_alive)
        for worker, pid in workers.on_same_machine(self._database, self._pid_space):
            if not _is_alive(pid):
                workers.heartbeat(self._database, worker, 0)

    def _expire_leases(self) -> None:
        try:
            if time.monotonic() >= self._expire_from:
                leases.expire(self._database)
        except RefusedError:
            self._postpone_expiry()
            raise

    def _postpone_expiry(self) -> None:
        """Give other workers a lease's time to come back, since nobody could renew meanwhile."""
        self._expire_from = time.monotonic() + self._lease_seconds

    def _finish_jobs(self) -> None:
        """Finish any job whose process died between the last commit and finishing it."""
        if self.only_job:
            lifecycle.finish_if_complete(self._database, self.only_job)
        else:
            self._last_job_seen = lifecycle.finish_some(self._database, after=self._last_job_seen)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except ProcessLookupError:
        return False
    except (OSError, psutil.Error):  # It is another user's, or this system does not tell.
        return True
