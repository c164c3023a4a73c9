"""Storing jobs, getting them worked on and waiting for them, for a `Client` and its jobs alike."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from ..broker import Broker
from ..errors import InputError, NoSuchJobError, VueltaError
from ..inputs.stamps import have_changed
from ..jobs.records import Record
from ..jobs.spec import ACTIVE, FINAL, State
from ..render import text
from ..retry import Outage
from ..settings import Settings, owner
from ..store.database.transactions import Database
from ..store.jobs import job_rows, status
from ..store.queue import budgets, lifecycle, workers
from ..store.results.result_rows import StoredJob
from . import notebook
from .local_worker import LocalWorker

if TYPE_CHECKING:
    from ..jobs.planning.plans import Plan

LONGEST_NAME = 500
MOST_PRIORITY = 10**9
# While waiting, the pause between two looks at a job grows with the time already waited.
PAUSE_SHARE = 0.02
SHORTEST_PAUSE_SECONDS = 0.005
LONGEST_PAUSE_SECONDS = 0.25
SHORTEST_LOCAL_PAUSE_SECONDS = 0.05
"""A local worker says when it has run out of work, and each earlier look would hold it up."""

OnProgress = Callable[[Record], None]

log = logging.getLogger("vuelta")


class Backend:
    """The settings, the database and the progress callback that a `Client` shares with its jobs."""

    def __init__(self, settings: Settings, *, db_was_given: bool, migrate: bool) -> None:
        self.settings = settings
        self.database = Database(settings, ping=True, migrate=migrate)
        self.on_progress: OnProgress | None = None
        self._db_option = self.database.name if db_was_given else None

    def state(self, job_id: int) -> State:
        return State(job_rows.read(self.database, job_id).state)

    def store(
        self,
        plans: "Sequence[Plan]",
        name: str | None = None,
        priority: int = 0,
        fill: job_rows.Fill | None = None,
    ) -> list[int]:
        """Sign and store the jobs of one submission, and return their ids."""
        if name and len(name) > LONGEST_NAME:
            raise InputError(f"a job's name is over the limit of {LONGEST_NAME} characters")
        if abs(priority) > MOST_PRIORITY:
            raise InputError(f"a priority is from -{MOST_PRIORITY:,} to {MOST_PRIORITY:,}")
        if plans[0].code:
            from ..jobs.code.signatures import signed
            from ..plugins.code.key import own_key

            key = own_key()
            plans = [signed(each, key) for each in plans]
        job_ids = job_rows.create(self.database, plans, name, priority, owner(), fill)
        for job_id, plan in zip(job_ids, plans, strict=True):
            if fill or not plan.spec.branches:
                lifecycle.finish_if_complete(self.database, job_id)
        return job_ids

    def wake_a_worker(self, job_id: int) -> None:
        """Tell the broker of a job, and warn if no worker is alive to take it.

        Workers also look for jobs on a timer, so a failure here is only a warning.
        """
        if self.settings.broker:
            try:
                Broker(self.settings.broker).wake(job_rows.queue_name(self.database), 1)
            except VueltaError as error:
                message = "job %d is stored, and workers will find it in the database: %s"
                log.warning(message, job_id, error)
                return
        done = job_rows.state(self.database, job_id) == State.DONE
        if not done and not workers.any_alive_for(self.database, job_id):
            shown = text.job_list(job_rows.submitted_with(self.database, job_id))
            log.warning(
                "no worker is alive: start `vuelta worker`, or `vuelta resume %s --here`", shown
            )

    def solve_here(self, prepare: Callable[[], list[int]], processes: int | None) -> list[int]:
        """Solve jobs in turn with a local worker. Ctrl-C checkpoints and pauses them.

        `prepare` stores or resumes the jobs, and gives their ids. The worker is started before
        that, so it loads its libraries meanwhile.
        """
        with ExitStack() as unless_it_rests:
            worker = LocalWorker.take(self.settings, processes)
            unless_it_rests.callback(worker.close)
            try:
                job_ids = prepare()
            except InputError:  # The program may well try again, so keep the worker.
                worker.put_back()
                unless_it_rests.pop_all()
                raise
            try:
                with notebook.progress_bar() as bar:
                    ends = [self._solve(job_id, worker, bar) for job_id in job_ids]
            except VueltaError:
                raise
            except BaseException:  # Ctrl-C, or an error in the caller's `on_progress`.
                self._pause_after_interrupt(job_ids, worker)
                raise
            if all(each in FINAL for each in ends):
                worker.rest()
                unless_it_rests.pop_all()
        return job_ids

    def _solve(self, job_id: int, worker: LocalWorker, bar: OnProgress | None) -> State:
        """Hand a job to the local worker, and return the state in which it stops."""
        row, own_plugin = job_rows.read(self.database, job_id), None
        if row.state in ACTIVE:
            from ..stored_code.access import to_run_here

            local_job = to_run_here(StoredJob(self.database, job_id))
            worker.assign(local_job)
            own_plugin = local_job.own_plugin

        def raise_if_stuck(now: job_rows.AnyRow | None) -> None:
            worker.raise_if_dead(job_id)
            command = text.resume_command([job_id], self._db_option)
            if own_plugin and have_changed(own_plugin.stamps):
                edited = (
                    f"{own_plugin.location.name}, from which job {job_id} runs, has been changed"
                )
                raise VueltaError(f"{edited}: put it back, and `{command}` goes on")
            if now and now.code_needed != row.code_needed:
                raise VueltaError(f"job {job_id} has been moved to other code: `{command}` goes on")

        def sleep(seconds: float) -> None:
            worker.sleep(max(seconds, SHORTEST_LOCAL_PAUSE_SECONDS))

        ends = *FINAL, State.FAILED, State.PAUSED
        return self._wait_for(job_id, ends, bar, None, raise_if_stuck, sleep)

    def _pause_after_interrupt(self, job_ids: list[int], worker: LocalWorker) -> None:
        for job_id in job_ids:
            with suppress(InputError):  # It has ended.
                lifecycle.pause(self.database, job_id)
        worker.close()
        paused = [id for id in job_ids if job_rows.state(self.database, id) == State.PAUSED]
        if not paused:
            return
        command = text.resume_command(paused, self._db_option)
        which = f"Job {paused[0]} is" if len(paused) == 1 else f"Jobs {text.job_list(paused)} are"
        log.warning("%s paused. To go on: %s", which, command)

    def wait(self, job_id: int, timeout: float | None) -> None:
        if self.state(job_id) == State.PAUSED and not budgets.is_used_up(self.database, job_id):
            log.warning("job %d is paused: `vuelta resume %d` lets it go on", job_id, job_id)
        with notebook.progress_bar() as bar:
            self._wait_for(job_id, (*FINAL, State.FAILED), bar, timeout)

    def _wait_for(
        self,
        job_id: int,
        ends: tuple[State, ...],
        bar: OnProgress | None,
        timeout: float | None,
        after_each_look: Callable[[job_rows.AnyRow | None], None] = lambda row: None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> State:
        """Poll the job until it is in one of the `ends`, or its budget has paused it."""
        began, outage, created_at = time.monotonic(), Outage(), None
        with _deferred_interrupt() as raise_if_interrupted:
            while True:
                raise_if_interrupted()
                row = None
                with outage:
                    row = job_rows.read(self.database, job_id)
                    created_at = created_at or row.created_at
                    if row.created_at != created_at:
                        raise NoSuchJobError(
                            f"the database has lost job {job_id}, as in a failover, and has given"
                            " its id to another: submit it again"
                        )
                    if (state := State(row.state)) in ends:
                        return state
                    if state == State.PAUSED and budgets.is_used_up(self.database, job_id):
                        return state
                    if show := self.on_progress or bar:
                        show(status.status(self.database, job_id))
                after_each_look(row)
                waited = time.monotonic() - began
                if timeout is not None and waited >= timeout:
                    still = "out of reach" if outage.ongoing else state
                    raise TimeoutError(f"job {job_id} is still {still} after {timeout:g} s")
                sleep(min(max(waited * PAUSE_SHARE, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], None]]:
    """Put off Ctrl-C, and yield a function that raises KeyboardInterrupt if it was pressed.

    Python would raise it at whatever line is running. Inside the database driver, that can leave an
    SQLite statement open with its read lock, and the write that pauses the job then waits a whole
    minute for that lock. Inside a finalizer, the exception is printed and lost.

    A second Ctrl-C raises it at once, so a call that hangs can still be broken off.
    """
    pressed = False

    def note(*signal_arguments: object) -> None:
        nonlocal pressed
        pressed = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def raise_if_pressed() -> None:
        if pressed:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield raise_if_pressed  # The program handles Ctrl-C in its own way, or never gets it here.
        return
    signal.signal(signal.SIGINT, note)
    try:
        yield raise_if_pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    raise_if_pressed()
