"""A process's end of its connection to the supervisor."""

import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from vuelta.service.jobs.records import Lease, LeaseId
from vuelta.service.problems.user_code.package import CodePackage

from .messages import GO_ON, STOP, Assignment, EndSlice, Report
from .program import StopSignal


class Link:
    """Without a supervisor, as in tests and benchmarks, which call a process directly."""

    assignment = Assignment()
    end_slice: EndSlice | None = None
    """The supervisor's latest request of that kind."""

    def report(self, **changes: Any) -> None:
        """Change some fields of this process's `Report`."""

    def report_claim(self, lease: Lease) -> None:
        pass

    def report_packages(self, packages: list[CodePackage]) -> None:
        """For the process that will replace this one, as their files may be gone by then."""

    def sleep(self, seconds: float) -> bool:
        """True if a new assignment has cut it short."""
        time.sleep(seconds)
        return False

    def stopping(self) -> bool:
        """Whether to commit and leave."""
        return False

    def retire(self) -> None:
        """Leave after this slice, for a fresh process to take over."""


class SupervisorLink(Link):
    def __init__(self, connection: Connection, assignment: Assignment) -> None:
        self.assignment, self._reassigned = assignment, threading.Event()
        self._connection, self._report = connection, Report()
        self._signal, self._told_to_stop = StopSignal(), False
        self._answered = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def report(self, **changes: Any) -> None:
        if (report := self._report._replace(**changes)) != self._report:
            self._report = report
            with suppress(OSError):  # The supervisor is gone, which `_listen` finds out.
                self._connection.send(report)

    def report_claim(self, lease: Lease) -> None:
        self._answered.clear()
        held = LeaseId(lease.piece, lease.token)
        self.report(busy=True, found_nothing=False, job=lease.job, lease=held)
        if not self._told_to_stop:
            self._answered.wait()

    def report_packages(self, packages: list[CodePackage]) -> None:
        with suppress(OSError):
            self._connection.send(packages)

    def sleep(self, seconds: float) -> bool:
        if was_reassigned := self._reassigned.wait(seconds):
            self._reassigned.clear()
        return was_reassigned

    def stopping(self) -> bool:
        return self._told_to_stop or self._signal.received

    def retire(self) -> None:
        self._told_to_stop = True

    def _listen(self) -> None:
        """A signal's handler must wait for a kernel to return, but this thread need not."""
        with suppress(EOFError, OSError):
            while (message := self._connection.recv()) != STOP:
                if message == GO_ON:
                    self._answered.set()
                elif isinstance(message, Assignment):
                    self.assignment = message
                    self._reassigned.set()
                else:
                    self.end_slice = message
        self._told_to_stop = True
        self._answered.set()
        self._reassigned.set()
