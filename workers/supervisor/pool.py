"""The supervisor's processes: starting them, hearing from them, and replacing those that end."""

import logging
import math
import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from multiprocessing.connection import Pipe, wait
from typing import Any

from vuelta.service.errors import VueltaError
from vuelta.service.jobs.code.runnable import Runnable
from vuelta.service.jobs.records import WorkerId
from vuelta.service.plugins.code.origin import Inventory
from vuelta.service.processes.fork_server import Ended, Event, ForkServer, NotStarted, Started

from ..messages import NO_WORKER, STOP, Assignment
from ..output import Reader
from .abilities import Declined
from .child import Child

MOST_REQUESTS = 32
"""To the fork server at a time. Hundreds would fill its socket both ways, and block both ends."""
MOST_EARLY_DEATHS = 10
EARLY_SECONDS = 10.0
"""If processes keep dying this soon, with no job to blame, the worker itself is broken."""
SETTLE_SECONDS = 0.2
"""How long a process that has made its last commit may take to notice that it is to rest."""
FORK_AGAIN_SECONDS = 10.0
DYING_SECONDS = 1.0
"""How long to wait for a killed process to be gone. One that is stuck on a disk may take longer."""

log = logging.getLogger("vuelta")


class Streak:
    """Counts failures in a row. Processes that run together and fail together count as one."""

    def __init__(self) -> None:
        self.length = 0
        self._latest_at = -math.inf

    def add(self, started_at: float) -> None:
        """A process that started at this time has failed."""
        if started_at > self._latest_at + EARLY_SECONDS:  # It did not replace the last one.
            self.length = 0
        if started_at >= self._latest_at:
            self.length, self._latest_at = self.length + 1, time.monotonic()


OnEnd = Callable[[int, str | None], None]
"""Gets the id of a process that has ended and, if it crashed, how."""


class Pool:
    """Only the supervisor's main thread changes it. Its other threads may read `children`, set
    `own_plugins` and drop `outputs`."""

    def __init__(self, fork_server: ForkServer) -> None:
        self._fork_server, self.assignment = fork_server, Assignment()
        """Until it names a worker, no process is sent one, and so all wait."""
        self.on_end: OnEnd = lambda pid, crash: None
        self.children: tuple[Child, ...] = ()
        self.outputs: dict[Child, Reader] = {}
        """Each stays until it has been read to its end, which may be after its process's."""
        self.on_log_awaited: Callable[[], None] = lambda: None
        self.built_in: Runnable | None = None
        """The built-in trees of the processes, once one has said."""
        self.own_plugins: Sequence[Inventory] | None = None
        """None until they have been looked at."""
        self.declined = Declined()
        self.worked_at = -math.inf
        """When a slice last ended. A failed import of a job's code is no work."""
        self.refusal: str | None = None
        self._stopping = False
        self._first_jobs = deque[int]()
        self._early_deaths = Streak()
        self._fork_from = 0.0

    def fill(self, size: int) -> None:
        if self._early_deaths.length >= MOST_EARLY_DEATHS:
            raise VueltaError("the worker's processes keep dying as they start")
        if time.monotonic() < self._fork_from:
            return
        unanswered = sum(child.pid is None for child in self.children)
        for _ in range(min(size - len(self.children), MOST_REQUESTS - unanswered)):
            reading, writing = Pipe(duplex=False)
            self.children += (child := Child(self._fork_server.request_process(writing)),)
            self.outputs[child] = Reader(reading)

    def listen(self, seconds: float, others: Sequence[Any] = ()) -> bool:
        """Take in news for up to so long. True if one of the `others` is readable."""
        open_ones = [child.connection for child in self.children if not child.connection.closed]
        ready = wait([self._fork_server.connection, *open_ones, *others], seconds)
        for child in self.children:
            if child.connection in ready:
                self._hear(child)
        if self._fork_server.connection in ready:
            self._hear_fork_server(self._fork_server.receive())
        assignment = self._current_assignment()
        for child in self.children if assignment.worker != NO_WORKER else ():
            is_successor = child.pid and not child.assignment and self._first_jobs
            child.assign(
                assignment._replace(first_job=self._first_jobs.popleft())
                if is_successor
                else assignment
            )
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
        """Between two runs of a local worker. Processes that are still at work are replaced."""
        self.assignment = self.assignment._replace(is_resting=True)
        self.listen(0)
        deadline = time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < deadline and any(
            each.report.job and not each.report.is_resting and not each.report.lease
            for each in self.children
        ):
            self.listen(0.001)
        for child in self.children:
            if child.report.job and not child.report.is_resting:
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

    def _current_assignment(self) -> Assignment:
        if self.assignment.only_job:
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
        if self._stopping or self.refusal or left_in_order:
            return None
        if child.was_killed:
            return None
        how = f"exit status {exit_code}" if exit_code >= 0 else str(signal.strsignal(-exit_code))
        log.info("process %d has died (%s), and another takes its place", child.pid, how)
        if child.report.lease or time.monotonic() - child.started_at >= EARLY_SECONDS:
            self._early_deaths = Streak()
        else:
            self._early_deaths.add(child.started_at)
        return how

    def _replace_fork_server(self) -> None:
        """Nobody would report the end of its processes, so they go with it."""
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
