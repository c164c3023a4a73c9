"""The supervisor: the worker's first process, which starts, watches and stops the others.

It runs no problem's code, so nothing that a problem does can stop it. Its main thread never waits
for the database or the broker either, so it answers a signal at once. Whatever needs those runs in
a thread of its own, where it cannot hold up the rest.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

from vuelta.service.broker import Broker
from vuelta.service.contract.clock import COMPILING
from vuelta.service.errors import InputError, RefusedError, UnreachableError
from vuelta.service.jobs.code.local_job import IDLE, OVER, LocalJob
from vuelta.service.processes.fork_server import ForkServer
from vuelta.service.processes.machine import usable_cores
from vuelta.service.processes.start_and_exit import StopSignal
from vuelta.service.retry import Outage
from vuelta.service.settings import Settings, WorkerOptions
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import job_rows

from ..messages import Assignment
from . import abilities
from .caller import Caller
from .early_ends import EarlyEnds
from .job_logs import JobLogs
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
"""Renewal and maintenance begin so late that a small job need not share the database with them."""
COMMIT_SECONDS = 4.0
"""How long a process has to commit at a stop. A user's function may never return."""
LEAVE_SECONDS = 2.0
"""How long the supervisor then tries to tell the database."""

log = logging.getLogger("vuelta")


class Worker(NamedTuple):
    """What lasts for all of a worker's life. A local one has a new `Supervisor` for each run."""

    settings: Settings
    options: WorkerOptions
    processes: int
    pool: Pool
    database: Database
    caller: Caller | None
    signal: StopSignal
    started_at: float


def serve(
    settings: Settings,
    options: WorkerOptions,
    fork_server: ForkServer,
    signal: StopSignal,
    started_at: float,
) -> None:
    """Be the supervisor, until the worker is to leave."""
    caller = Caller() if options.is_local else None
    try:
        database = Database(settings, for_worker=True, connections=2)
    except InputError:
        if caller:  # It meets the same fault itself, and reports it.
            return
        raise
    processes, pool = options.processes or usable_cores(), Pool(fork_server)
    worker = Worker(settings, options, processes, pool, database, caller, signal, started_at)
    if caller:
        _serve_caller(worker, caller)
    else:
        _supervise(worker, None)
    pool.stop(0)


def _serve_caller(worker: Worker, caller: Caller) -> None:
    """Supervise each run of a local worker, and keep the processes ready between runs."""
    while not worker.signal.received:
        if not worker.pool.listen(TICK_SECONDS, [caller.connection]):
            worker.pool.fill(worker.processes)
            continue
        message = caller.receive()
        try:
            if not message or (isinstance(message, LocalJob) and not _supervise(worker, message)):
                return
        except RefusedError as error:  # This is the caller's own error, so the caller reports it.
            caller.send(str(error))
            return
        caller.send(OVER)


def _supervise(worker: Worker, job: LocalJob | None) -> bool:
    """Make a `Supervisor` and run it. Tell whether the processes are left resting."""
    # Opening the database can wait a minute for a lock, and a stop should not.
    starting = ThreadPoolExecutor().submit(Supervisor, worker, job)
    while wait([starting], TICK_SECONDS).not_done:
        if worker.signal.received:
            return False
    return starting.result().run()


class Chore:
    """A thread that repeats a round of work, with so many seconds between, and outlasts outages."""

    def __init__(
        self, work: Callable[[], None], seconds: float, first_after: float, outage: Outage
    ) -> None:
        self.error: BaseException | None = None
        """The exception that has ended the thread."""
        self._work, self._seconds, self._outage = work, seconds, outage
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
    """A registered worker with its chores under way. `run` is the main thread's loop."""

    def __init__(self, worker: Worker, local_job: LocalJob | None) -> None:
        settings, processes = worker.settings, worker.processes
        database, pool = worker.database, worker.pool
        self._worker, self._pool = worker, pool
        self._idle_from: float | None = None
        """The time at which the worker first was idle, or last was cut off."""
        self._said_compiling = False
        only_job = local_job.id if local_job else None
        broker = Broker(settings.broker) if settings.broker and not local_job else None
        key_id, queue = abilities.key_id(is_local=bool(local_job)), job_rows.queue_name(database)
        driver, lease_seconds = "Celery" if broker else "local", settings.lease_seconds
        registration = Registration(database, lease_seconds, driver.lower(), processes, only_job)
        self._registration, row = registration, registration.worker
        log.info(
            "worker %d is ready: %d %s processes on %s", row.id, processes, driver, database.name
        )

        pool.assignment = Assignment(row, only_job, queue if broker else None, processes, key_id)
        if local_job:
            pool.assignment = _for_job(pool.assignment, local_job)
        pool.on_end = self._note_ended

        self._chores: list[Chore] = []
        self._maintenance = Maintenance(database, registration, lease_seconds, only_job)
        self._logs = JobLogs(database, pool)
        renewal = Renewal(database, registration, lease_seconds, pool)
        every = min(ROUND_SECONDS, lease_seconds / ROUNDS_PER_LEASE)
        self._renewal_chore = self._start(renewal.round, every, FIRST_CHORES_SECONDS)
        self._maintenance_chore = self._start(self._maintenance.round, every, FIRST_CHORES_SECONDS)
        self._start(EarlyEnds(database, pool).round, TICK_SECONDS)
        pool.on_log_awaited = self._start(self._logs.round, OUTPUT_SECONDS).hurry
        if not local_job:
            wake_ups = WakeUps(database, pool, broker, queue)
            self._start(wake_ups.round, WAKE_UP_SECONDS)
            self._start(wake_ups.look_at_own_plugins, WAKE_UP_SECONDS)

    def _start(self, work: Callable[[], None], seconds: float, first_after: float = 0.0) -> Chore:
        # A refusal ends `vuelta run`, but a worker keeps trying: a failover can look the same.
        outage = Outage(wait_out_refusals=not self._worker.caller)
        chore = Chore(work, seconds, first_after, outage)
        self._chores.append(chore)
        return chore

    def run(self) -> bool:
        """Keep the pool full until a stop, a time limit or the caller's OVER.

        Return True after OVER, when the processes are left resting for the next run.
        """
        pool, caller = self._pool, self._worker.caller
        is_over = is_busy = False
        try:
            pool.listen(0)
            while not self._worker.signal.received and not self._is_out_of_time():
                if self._registration.worker != pool.assignment.worker:
                    pool.start_afresh(self._registration.worker)
                pool.fill(self._worker.processes)
                has_message = pool.listen(TICK_SECONDS, [caller.connection] if caller else [])
                if caller and has_message:
                    message = caller.receive()
                    if not isinstance(message, LocalJob):
                        is_over = message == OVER
                        break
                    self._turn_to(message)
                was_busy, is_busy = is_busy, any(each.report.busy for each in pool.children)
                if caller and was_busy and not is_busy:
                    caller.send(IDLE)
                self._raise_any_error()
                self._say_if_compiling()
        finally:
            if is_over:
                pool.rest()
            else:
                pool.stop(COMMIT_SECONDS)
            leaving = threading.Thread(target=self._leave, daemon=True)
            leaving.start()
            leaving.join(LEAVE_SECONDS)
        return is_over

    def _turn_to(self, job: LocalJob) -> None:
        """Serve the next job of the same run, as in a sweep."""
        self._pool.assignment = _for_job(self._pool.assignment, job)
        self._pool.listen(0)
        self._maintenance.only_job = job.id
        self._renewal_chore.hurry()  # Its heartbeat tells the database.

    def _note_ended(self, pid: int, crash: str | None) -> None:
        self._maintenance.note_ended(pid, crash)
        self._maintenance_chore.hurry()

    def _is_out_of_time(self) -> bool:
        options, idle_seconds = self._worker.options, self._idle_seconds()
        age = time.monotonic() - self._worker.started_at
        if options.time_limit is not None and age >= options.time_limit:
            log.info("leaving: the time limit of %g s is reached", options.time_limit)
            return True
        if options.idle_exit is not None and idle_seconds > options.idle_exit:
            log.info("leaving: there has been no work for %g s", options.idle_exit)
            return True
        return False

    def _idle_seconds(self) -> float:
        """Return how long the worker has surely had no work. Its start and outages do not count."""
        now, reports = time.monotonic(), [child.report for child in self._pool.children]
        if any(each.cut_off for each in reports):
            self._idle_from = now
        has_started = reports and self._pool.own_plugins is not None
        if not (has_started and all(each.is_idle for each in reports)):
            return 0.0
        if self._idle_from is None:
            self._idle_from = now
        return now - max(self._idle_from, self._pool.worked_at)

    def _raise_any_error(self) -> None:
        if self._pool.refusal:
            raise RefusedError(self._pool.refusal)
        for chore in self._chores:
            if chore.error:
                raise chore.error

    def _say_if_compiling(self) -> None:
        has_compiled = any(each.report.has_compiled for each in self._pool.children)
        if has_compiled and not self._said_compiling:
            self._said_compiling = True
            log.warning(COMPILING)

    def _leave(self) -> None:
        """Tell the database. If that fails, the heartbeat and the leases run out by themselves."""
        for chore in self._chores:
            chore.stop()
        with suppress(UnreachableError):
            self._maintenance.take_back_from_ended()
            self._renewal_chore.join()  # Or its last heartbeat could come after this one.
            self._registration.leave()
            self._logs.finish()
        for chore in self._chores:
            chore.join()
        self._worker.database.close()


def _for_job(assignment: Assignment, job: LocalJob) -> Assignment:
    own = [job.own_plugin] if job.own_plugin else []
    return assignment._replace(
        only_job=job.id, own_plugins=own, search_path=job.search_path, files_read=job.files_read
    )
