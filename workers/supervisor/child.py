"""The supervisor's handle on one of its processes."""

import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from vuelta.service.processes.fork_server import kill_group, kill_with_descendants

from ..messages import GO_ON, Assignment, EndSlice, Report


class Child:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.pid: int | None = None
        self.report = Report()
        self.assignment: Assignment | None = None
        """The last that it was sent."""
        self.started_at = self.claimed_at = time.monotonic()
        self.was_killed = False
        """By the supervisor, so its death is no job's fault."""
        self._end_slice: EndSlice | None = None
        self._lock = threading.Lock()  # One thread may send while another closes the connection.

    @property
    def may_have_printed(self) -> bool:
        return bool(self.report.job or self.connection.closed)

    def send(self, message: object) -> None:
        with self._lock, suppress(OSError):  # It has ended, and the fork server will say so.
            self.connection.send(message)

    def assign(self, assignment: Assignment) -> None:
        """A process in a slice may hold the GIL and read nothing, so its socket could fill."""
        if self.pid and assignment != self.assignment and not self.report.lease:
            self.assignment = assignment
            self.send(assignment)

    def end_slice(self, request: EndSlice) -> None:
        """Each is sent only once: a hung process reads nothing, and its socket would fill."""
        if request != self._end_slice:
            self._end_slice = request
            self.send(request)

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    def read_reports(self, assignment: Assignment) -> None:
        """Between two slices is the time to pass on a new assignment."""
        try:
            while not self.connection.closed and self.connection.poll():
                before, self.report = self.report, Report(*self.connection.recv())
                if self.report.lease not in (None, before.lease):
                    self.claimed_at = time.monotonic()
                    self.send(GO_ON)
                elif self.assignment:
                    self.assign(assignment)
        except Exception:  # It has ended, or a plug-in has closed or misused the connection.
            self.close()

    def is_suspended(self) -> bool:
        with suppress(psutil.Error, OSError):
            status = psutil.Process(self.pid).status()
            return status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        return False

    def kill(self) -> None:
        if self.pid and not self.was_killed:
            self.was_killed = True
            (kill_with_descendants if self.report.job else kill_group)(self.pid)
