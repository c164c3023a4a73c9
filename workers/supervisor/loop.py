"""The supervisor: the worker's first process, which starts, watches and stops the others.

It runs no problem's code, so nothing that a problem does can stop it. Its main thread never waits
for the database or the broker either, so it answers a signal at once. Whatever needs those runs in
a thread of its own, where it cannot hold up the rest.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from vuelta.service.broker import Broker
from vuelta.service.contract.clock import COMPILING
from vuelta.service.errors import RefusedError, UnreachableError
from vuelta.service.jobs.code.local_job import LocalJob
from vuelta.service.processes.start_and_exit import StopSignal
from vuelta.service.retry import Outage
from vuelta.service.settings import Settings, WorkerOptions
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import job_rows

from ..messages import Assignment
from . import abilities
from .early_ends import EarlyEnds
from .job_logs import JobLogs
from .local_commands import Control
from .maintenance import Maintenance
from .pool import Pool
from .registration import Registration
from .renewal import Renewal
from .wake_ups import WakeUps

TICK_SECONDS = 0.1
OUTPUT_SECONDS = 0.05
ROUND_SECONDS = 2.0
ROUNDS_PER_LEASE = 8
WAKE_UP_SECONDS = 0.5
FIRST_CHORES_SECONDS = 0.2
"""A small job is over by then, and need not share the database with them."""
COMMIT_SECONDS = 4.0
"""At a stop, how long a process has to commit. A user's function may never return."""
LEAVE_SECONDS = 2.0
"""How long the supervisor then tries to tell the database."""

log = logging.getLogger("vuelta")


class Timer:
    """Repeats a round of work in a thread, and waits out outages."""

    def __init__(
        self,
        work: Callable[[], None],
        seconds: float,
        *,
        wait_out_refusals: bool,
        first_after: float = 0.0,
    ) -> None:
        self.error: BaseException | None = None
        """What has ended the thread."""
        self._work, self._seconds, self._outage = (
            work,
            seconds,
            Outage(wait_out_refusals=wait_out_refusals),
        )
        self._due, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._repeat, args=[first_after], daemon=True)
        self._thread.start()

    def hurry(self) -> None:
        self._due.set()

    def stop(self) -> None:
        self._stopped = True
        self.hurry()

    def join(self) -> None:
        self._thread.join()

    def _repeat(self, first_after: float) -> None:
        try:
            self._due.wait(first_after)
            while not self._stopped:
                with self._outage:
                    self._work()
                self._due.wait(self._seconds)
                self._due.clear()
        except BaseException as error:
            self.error = error


class Supervisor:
    def __init__(
        self,
        settings: Settings,
        options: WorkerOptions,
        processes: int,
        local_job: LocalJob | None,
        pool: Pool,
        database: Database,
        started_at: float,
    ) -> None:
        self._options, self._processes = options, processes
        self._ready_at: float | None = None
        self._said_compiling = False
        self._started_at = started_at
        only_job = local_job.id if local_job else None
        broker = Broker(settings.broker) if settings.broker and not only_job else None
        lease_seconds = settings.lease_seconds
        self._database, self._pool = database, pool
        key_id, queue = abilities.key_id(is_local=bool(only_job)), job_rows.queue_name(database)
        driver = "Celery" if broker else "local"
        registration = Registration(database, lease_seconds, driver.lower(), processes, only_job)
        self._registration, worker = registration, registration.worker
        log.info(
            "worker %d is ready: %d %s processes on %s", worker.id, processes, driver, database.name
        )

        woken_by = queue if broker else None
        pool.assignment = Assignment(worker, only_job, woken_by, processes, key_id)
        if local_job:
            pool.assignment = _for_job(pool.assignment, local_job)
        pool.on_end = self._note_ended
        self._maintenance = Maintenance(database, registration, lease_seconds, only_job)
        every = min(ROUND_SECONDS, lease_seconds / ROUNDS_PER_LEASE)
        keeps_trying = only_job is None
        chore = partial(
            Timer, seconds=every, wait_out_refusals=keeps_trying, first_after=FIRST_CHORES_SECONDS
        )
        self._renewal_timer = chore(Renewal(database, registration, lease_seconds, pool).round)
        self._maintenance_timer = chore(self._maintenance.round)
        self._timers = [self._renewal_timer, self._maintenance_timer]
        self._timers.append(
            Timer(EarlyEnds(database, pool).round, TICK_SECONDS, wait_out_refusals=keeps_trying)
        )
        self._logs = JobLogs(database, pool)
        reading = Timer(self._logs.round, OUTPUT_SECONDS, wait_out_refusals=keeps_trying)
        self._timers.append(reading)
        pool.on_log_awaited = reading.hurry
        if not only_job:
            wake_ups = WakeUps(database, pool, broker, queue)
            self._timers.append(Timer(wake_ups.round, WAKE_UP_SECONDS, wait_out_refusals=True))
            looking = Timer(wake_ups.look_at_own_plugins, WAKE_UP_SECONDS, wait_out_refusals=True)
            self._timers.append(looking)

    def run(self, signal: StopSignal, control: Control | None) -> bool:
        """True if a local worker's program has said OVER. The processes then rest, and live on."""
        is_over = is_busy = False
        try:
            self._pool.listen(0)
            while not signal.received and not self._is_out_of_time():
                if self._registration.worker != self._pool.assignment.worker:
                    self._pool.start_afresh(self._registration.worker)
                self._pool.fill(self._processes)
                if self._pool.listen(TICK_SECONDS, [control.connection] if control else []):
                    message = control and control.receive()
                    if not isinstance(message, LocalJob):
                        is_over = bool(message)
                        break
                    self._turn_to(message)
                was_busy, is_busy = is_busy, any(each.report.busy for each in self._pool.children)
                if control and was_busy and not is_busy:
                    control.say_idle()
                self._raise_any_error()
                self._say_if_compiling()
        finally:
            if is_over:
                self._pool.rest()
            else:
                self._pool.stop(COMMIT_SECONDS)
            leaving = threading.Thread(target=self._leave, daemon=True)
            leaving.start()
            leaving.join(LEAVE_SECONDS)
        return is_over

    def _turn_to(self, job: LocalJob) -> None:
        pool = self._pool
        pool.assignment = _for_job(pool.assignment, job)
        pool.listen(0)
        self._maintenance.only_job = job.id
        self._renewal_timer.hurry()  # Its heartbeat tells the database.

    def _note_ended(self, pid: int, crash: str | None) -> None:
        self._maintenance.note_ended(pid, crash)
        self._maintenance_timer.hurry()

    def _is_out_of_time(self) -> bool:
        now, options = time.monotonic(), self._options
        children = self._pool.children
        is_idle = all(child.report.is_idle for child in children)
        is_idle &= bool(children) and self._pool.own_plugins is not None
        if (is_idle and self._ready_at is None) or any(each.report.cut_off for each in children):
            self._ready_at = now
        idle_seconds = now - max(self._ready_at or now, self._pool.worked_at) if is_idle else 0.0
        if options.time_limit is not None and now - self._started_at >= options.time_limit:
            log.info("leaving: the time limit of %g s is reached", options.time_limit)
            return True
        if options.idle_exit is not None and idle_seconds > options.idle_exit:
            log.info("leaving: there has been no work for %g s", options.idle_exit)
            return True
        return False

    def _raise_any_error(self) -> None:
        if self._pool.refusal:
            raise RefusedError(self._pool.refusal)
        for timer in self._timers:
            if timer.error:
                raise timer.error

    def _say_if_compiling(self) -> None:
        if not self._said_compiling and any(
            each.report.has_compiled for each in self._pool.children
        ):
            self._said_compiling = True
            log.warning(COMPILING)

    def _leave(self) -> None:
        """If this fails, the heartbeat and the leases run out by themselves."""
        for timer in self._timers:
            timer.stop()
        with suppress(UnreachableError):
            self._maintenance.take_back_from_ended()
            self._renewal_timer.join()  # Or its last heartbeat could come after this one.
            self._registration.leave()
            self._logs.finish()
        for timer in self._timers:
            timer.join()
        self._database.close()


def _for_job(assignment: Assignment, job: LocalJob) -> Assignment:
    own = [job.own_plugin] if job.own_plugin else []
    return assignment._replace(
        only_job=job.id, own_plugins=own, search_path=job.search_path, files_read=job.files_read
    )
