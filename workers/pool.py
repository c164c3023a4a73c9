"""The supervisor's processes: starting them, hearing from them, and replacing those that end."""

import logging
import math
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from multiprocessing.connection import wait
from typing import Any

from vuelta.service.errors import VueltaError
from vuelta.service.jobs import runnable
from vuelta.service.jobs.records import WorkerId
from vuelta.service.problems.user_code.snapshot import Import

from .child import Child
from .fork_server import Ended, Event, ForkServer, NotStarted, Started
from .messages import NO_WORKER, STOP, Assignment

MOST_REQUESTS = 32
"""To the fork server at a time. Hundreds would fill its socket both ways, and block both ends."""
IMPORT_SECONDS = 60.0
MOST_IMPORT_FAILURES = 3
"""A plug-in whose import kills or hangs so many processes in a row is left out."""
MOST_EARLY_DEATHS = 10
EARLY_SECONDS = 10.0
"""If processes keep dying this soon, with no job to blame, the worker itself is broken."""
MOST_INHERITED = 50
"""Versions of plug-ins that a new process takes over from those that have ended."""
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
    """Only the supervisor's main thread changes it. Its other threads may read `children`."""

    def __init__(self, fork_server: ForkServer) -> None:
        self._fork_server, self.assignment = fork_server, Assignment()
        """Until it names a worker, no process is sent one, and so all wait."""
        self.on_end: OnEnd = lambda pid, crash: None
        self.children: tuple[Child, ...] = ()
        self.problems: runnable.Runnable | None = None
        """What the processes can run, once one has said."""
        self.refusal: str | None = None
        self._stopping = False
        self._import_failures: defaultdict[Import, Streak] = defaultdict(Streak)
        self._early_deaths = Streak()
        self._fork_from = 0.0

    def fill(self, size: int) -> None:
        if self._early_deaths.length >= MOST_EARLY_DEATHS:
            raise VueltaError("the worker's processes keep dying as they start")
        if time.monotonic() < self._fork_from:
            return
        unanswered = sum(child.pid is None for child in self.children)
        for _ in range(min(size - len(self.children), MOST_REQUESTS - unanswered)):
            self.children += (Child(self._fork_server.request_process()),)

    def listen(self, seconds: float, others: Sequence[Any] = ()) -> bool:
        """Take in news for up to so long. True if one of the `others` is readable."""
        open_ones = [child.connection for child in self.children if not child.connection.closed]
        ready = wait([self._fork_server.connection, *open_ones, *others], seconds)
        for child in self.children:
            if child.connection in ready:
                self._hear(child)
            if child.report.importing and time.monotonic() - child.reported_at > IMPORT_SECONDS:
                child.kill()
        if self._fork_server.connection in ready:
            self._hear_fork_server(self._fork_server.receive())
        for child in self.children:
            is_due = not child.assignment or self.assignment.only_job
            if is_due and self.assignment.worker != NO_WORKER:
                child.assign(self.assignment)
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

    def rest(self, *, keep: bool) -> None:
        """Between two runs of a local worker. Those processes that are still at work are replaced,
        and without `keep` all are, as a plug-in may have left anything in them."""
        self.assignment = self.assignment._replace(is_resting=True, packages=())
        self.listen(0)
        deadline = time.monotonic() + (SETTLE_SECONDS if keep else 0)
        while time.monotonic() < deadline and any(
            each.report.job and not each.report.is_resting and not each.report.lease
            for each in self.children
        ):
            self.listen(0.001)
        for child in self.children:
            if not keep or (child.report.job and not child.report.is_resting):
                child.kill()
        deadline = time.monotonic() + DYING_SECONDS
        while any(each.was_killed for each in self.children) and time.monotonic() < deadline:
            self.listen(0.01)

    def _hear(self, child: Child) -> None:
        before = child.report.problems
        child.read_reports()
        self.refusal = self.refusal or child.report.refusal
        if child.report.problems != before:
            self.problems = runnable.union(each.report.problems or {} for each in self.children)
            self._import_failures.clear()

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
        left_in_order = exit_code == 0 and not child.report.lease and not child.report.importing
        if self._stopping or self.refusal or left_in_order:
            return None
        if child.report.importing:
            self._count_import_failure(child.report.importing, child.started_at)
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

    def _count_import_failure(self, plugin: Import, started_at: float) -> None:
        self._import_failures[plugin].add(started_at)
        has_failed = self._import_failures[plugin].length >= MOST_IMPORT_FAILURES
        if has_failed and plugin not in self.assignment.skipped_plugins:
            log.warning("plug-in %s is not loaded: importing it crashes or hangs", plugin.name)
            skipped = self.assignment.skipped_plugins | {plugin}
            self.assignment = self.assignment._replace(skipped_plugins=skipped)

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
        if child.packages:
            others = [each for each in self.assignment.packages if each not in child.packages]
            kept = [*others[-MOST_INHERITED:], *child.packages]
            self.assignment = self.assignment._replace(packages=kept)
        self.children = tuple(each for each in self.children if each is not child)
        if child.pid:
            self.on_end(child.pid, crash)
