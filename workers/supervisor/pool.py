"""The supervisor's processes: starting them, hearing from them, and replacing those that end."""

import logging
import math
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import psutil

from vuelta.service.errors import VueltaError
from vuelta.service.jobs.code.runnable import Runnable
from vuelta.service.jobs.records import WorkerId
from vuelta.service.plugins.code.location import Inventory
from vuelta.service.processes.fork_server import (
    Ended,
    Event,
    ForkServer,
    NotStarted,
    Started,
    kill_group,
    kill_with_descendants,
)

from ..messages import GO_ON, NO_WORKER, STOP, Assignment, EndSlice, Report
from ..output import Reader
from .abilities import Declined

MOST_REQUESTS = 32
"""The most unanswered requests to the fork server. Hundreds would fill its socket both ways, and
block both ends."""
MOST_EARLY_DEATHS = 10
EARLY_SECONDS = 10.0
"""If processes keep dying this soon, with no job to blame, the worker itself is broken."""
SETTLE_SECONDS = 0.2
"""How long a process that has made its last commit may take to notice that it is to rest."""
FORK_AGAIN_SECONDS = 10.0
DYING_SECONDS = 1.0
"""How long to wait for a killed process to be gone. One that is stuck on a disk may take longer."""

log = logging.getLogger("vuelta")


class Child:
    """The supervisor's handle on one process. It has no `pid` until the fork server has
    answered."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.pid: int | None = None
        self.report = Report()
        self.assignment: Assignment | None = None
        """The last assignment that the process was sent."""
        self.started_at = self.claimed_at = time.monotonic()
        self.was_killed = False
        """The supervisor has killed it, so its death is no job's fault."""
        self._end_slice: EndSlice | None = None
        self._lock = threading.Lock()  # One thread may send while another closes the connection.

    def send(self, message: object) -> None:
        with self._lock, suppress(OSError):  # It has ended, and the fork server will say so.
            self.connection.send(message)

    def assign(self, assignment: Assignment) -> None:
        """Send a changed assignment, but not in a slice, when the process may read nothing.

        A plug-in that holds the GIL stops the reading, and a full socket would block the
        supervisor.
        """
        if self.pid and assignment != self.assignment and not self.report.lease:
            self.assignment = assignment
            self.send(assignment)

    def end_slice(self, request: EndSlice) -> None:
        """Send a request, but only once: a hung process reads nothing, and its socket would
        fill."""
        if request != self._end_slice:
            self._end_slice = request
            self.send(request)

    def close(self) -> None:
        with self._lock:
            self.connection.close()

    def read_reports(self, assignment: Assignment) -> None:
        """Take in the reports that have come. Between two slices, pass on the assignment."""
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
            if self.report.job:
                kill_with_descendants(self.pid)
            else:  # It runs no job, and looking for descendants takes time.
                kill_group(self.pid)


class Streak:
    """A count of failures in a row. Processes that run together and fail together count as one."""

    def __init__(self) -> None:
        self.length = 0
        self._latest_at = -math.inf

    def add(self, started_at: float) -> None:
        """Note the failure of a process that started at this time."""
        if started_at > self._latest_at + EARLY_SECONDS:  # It did not replace the last one.
            self.length = 0
        if started_at >= self._latest_at:
            self.length, self._latest_at = self.length + 1, time.monotonic()


OnEnd = Callable[[int, str | None], None]
"""A callback that gets the id of a process that has ended and, if it crashed, how."""


class Pool:
    """A worker's processes, with what they have reported.

    Only the supervisor's main thread changes it. Its other threads may read `children`, set
    `own_plugins` and drop `outputs`.
    """

    def __init__(self, fork_server: ForkServer) -> None:
        self._fork_server = fork_server
        self.assignment = Assignment()
        """What the processes are told. None is sent it until it names a worker."""
        self.on_end: OnEnd = lambda pid, crash: None
        self.children: tuple[Child, ...] = ()
        self.outputs: dict[Child, Reader] = {}
        """A reader stays until it has read to the end, which may be after its process has ended."""
        self.on_log_awaited: Callable[[], None] = lambda: None
        self.built_in: Runnable | None = None
        """The trees and algorithms of the built-in problems, once a process has reported them."""
        self.own_plugins: Sequence[Inventory] | None = None
        """The worker's own plug-ins, once they have been looked at."""
        self.declined = Declined()
        self.worked_at = -math.inf
        """The time at which a slice last ended. A failed import of a job's code is no work."""
        self.refusal: str | None = None
        self._stopping = False
        self._first_jobs = deque[int]()
        self._early_deaths = Streak()
        self._fork_from = 0.0

    def fill(self, size: int) -> None:
        """Ask the fork server for more processes, up to this number."""
        if self._early_deaths.length >= MOST_EARLY_DEATHS:
            raise VueltaError("the worker's processes keep dying as they start")
        if time.monotonic() < self._fork_from:
            return
        unanswered = sum(child.pid is None for child in self.children)
        for _ in range(min(size - len(self.children), MOST_REQUESTS - unanswered)):
            reading, writing = Pipe(duplex=False)
            child = Child(self._fork_server.request_process(writing))
            self.children += (child,)
            self.outputs[child] = Reader(reading)

    def listen(self, seconds: float, others: Sequence[Any] = ()) -> bool:
        """Take in news for up to so long, and tell whether one of the `others` is readable."""
        open_ones = [child.connection for child in self.children if not child.connection.closed]
        ready = wait([self._fork_server.connection, *open_ones, *others], seconds)
        for child in self.children:
            if child.connection in ready:
                self._hear(child)
        if self._fork_server.connection in ready:
            self._hear_fork_server(self._fork_server.receive())
        if self.assignment.worker != NO_WORKER:
            self._send_assignments()
        return any(each in ready for each in others)

    def start_afresh(self, worker: WorkerId) -> None:
        """Replace the processes of a worker that has had to take a new id."""
        self.assignment = self.assignment._replace(worker=worker)
        for child in self.children:
            if child.assignment:
                child.kill()

    def stop(self, seconds: float) -> None:
        """Let busy processes commit for so long, and kill the rest at once."""
        self._stopping, deadline = True, time.monotonic() + seconds
        for child in self.children:
            if child.assignment:
                child.send(STOP)
        while started := [child for child in self.children if child.pid]:
            overdue = time.monotonic() - deadline
            for child in started:
                if not child.report.busy or overdue >= 0:
                    child.kill()
            if overdue > DYING_SECONDS:
                break
            self.listen(0.02)
        for child in self.children:
            self._remove(child, None)

    def rest(self) -> None:
        """Have the processes rest until a local worker's next run. Kill those still at work."""
        self.assignment = self.assignment._replace(is_resting=True)
        self.listen(0)

        def not_resting() -> list[Child]:
            return [
                each for each in self.children if each.report.job and not each.report.is_resting
            ]

        deadline = time.monotonic() + SETTLE_SECONDS
        while any(not each.report.lease for each in not_resting()) and time.monotonic() < deadline:
            self.listen(0.001)
        for child in not_resting():
            child.kill()
        deadline = time.monotonic() + DYING_SECONDS
        while any(each.was_killed for each in self.children) and time.monotonic() < deadline:
            self.listen(0.01)

    def _hear(self, child: Child) -> None:
        before = child.report
        child.read_reports(self._current_assignment())
        report = child.report
        self.refusal = self.refusal or report.refusal
        self.built_in = report.built_in or self.built_in
        if before.lease and report.lease != before.lease and not report.declined:
            self.worked_at = time.monotonic()
        if report.declined and not before.declined:
            self.declined.add(*report.declined)
        if report.retires_for and not before.retires_for:
            self._first_jobs.append(report.retires_for)
        if report.awaits_log:
            self.on_log_awaited()

    def _send_assignments(self) -> None:
        """Bring each process up to date. A new one begins with the job that another retired for."""
        assignment = self._current_assignment()
        for child in self.children:
            if child.pid and not child.assignment and self._first_jobs:
                child.assign(assignment._replace(first_job=self._first_jobs.popleft()))
            else:
                child.assign(assignment)

    def _current_assignment(self) -> Assignment:
        if self.assignment.is_local:
            return self.assignment
        own, declined = self.own_plugins or (), self.declined.causes()
        return self.assignment._replace(own_plugins=own, declined=declined)

    def _hear_fork_server(self, event: Event | None) -> None:
        if isinstance(event, Started):
            started = next(child for child in self.children if child.pid is None)
            started.pid, started.started_at = event.pid, time.monotonic()
        elif isinstance(event, NotStarted):
            if time.monotonic() >= self._fork_from:
                log.warning("cannot start a process: %s; trying again soon", event.cause)
            self._fork_from = time.monotonic() + FORK_AGAIN_SECONDS
            self._remove(next(child for child in self.children if child.pid is None), None)
        elif isinstance(event, Ended):
            ended = next(child for child in self.children if child.pid == event.pid)
            self._hear(ended)
            self._remove(ended, self._judge(ended, event.exit_code))
        else:
            self._replace_fork_server()

    def _judge(self, child: Child, exit_code: int) -> str | None:
        """Note what a process's end says of the worker. If it crashed, say how."""
        left_in_order = exit_code == 0 and not child.report.lease
        if self._stopping or self.refusal or left_in_order or child.was_killed:
            return None
        how = f"exit status {exit_code}" if exit_code >= 0 else str(signal.strsignal(-exit_code))
        log.info("process %d has died (%s), and another takes its place", child.pid, how)
        if child.report.lease or time.monotonic() - child.started_at >= EARLY_SECONDS:
            self._early_deaths = Streak()
        else:
            self._early_deaths.add(child.started_at)
        return how

    def _replace_fork_server(self) -> None:
        """Start another server. The dead one's processes are killed, as their ends go unheard."""
        if any(child.pid for child in self.children):
            self._early_deaths = Streak()
        else:
            self._early_deaths.add(self._fork_server.started_at)
        for child in self.children:
            child.kill()
            self._remove(child, None)
        if not self._stopping:
            log.warning("the fork server has died, and another takes its place")
            self._fork_server.close()
            self._fork_server.start()

    def _remove(self, child: Child, crash: str | None) -> None:
        child.close()
        self.children = tuple(each for each in self.children if each is not child)
        if child.pid:
            self.on_end(child.pid, crash)
