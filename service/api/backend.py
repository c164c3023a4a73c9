"""What a `Client` shares with its jobs: the database, and the ways to get a job worked on."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..broker import Broker
from ..errors import InputError, VueltaError
from ..jobs.records import Record
from ..jobs.spec import ACTIVE, FINAL, State
from ..render import text
from ..retry import Outage
from ..settings import Settings
from ..store import jobs, lifecycle, status, workers
from ..store.database import Database
from .interrupts import deferred_interrupt
from .local_worker import LocalWorker

if TYPE_CHECKING:
    from ..jobs.plans import Plan

LONGEST_NAME = 500
MOST_PRIORITY = 10**9
# While waiting, the pause between two looks at a job grows with the time already waited.
PAUSE_SHARE = 0.02
SHORTEST_PAUSE_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 0.25

OnProgress = Callable[[Record], None]

log = logging.getLogger("vuelta")


class Backend:
    def __init__(self, settings: Settings, *, db_was_given: bool) -> None:
        self.settings = settings
        self.database = Database(settings, ping=True)
        self.on_progress: OnProgress | None = None
        self._db_option = self.database.name if db_was_given else None

    def state(self, job_id: int) -> State:
        with self.database.read() as connection:
            return State(jobs.fetch(connection, job_id).state)

    def store(self, plan: "Plan", name: str | None = None, priority: int = 0) -> int:
        if name and len(name) > LONGEST_NAME:
            raise InputError(f"a job's name is over the limit of {LONGEST_NAME} characters")
        if abs(priority) > MOST_PRIORITY:
            raise InputError(f"a priority is from -{MOST_PRIORITY:,} to {MOST_PRIORITY:,}")
        job_id = jobs.create(self.database, plan, name, priority)
        if not plan.spec.branches:
            lifecycle.finish_if_complete(self.database, job_id)
        return job_id

    def wake_a_worker(self, job_id: int) -> None:
        """Workers also look for jobs on a timer, so a failure here is only a warning."""
        if self.settings.broker:
            try:
                Broker(self.settings.broker).wake(jobs.queue_name(self.database), 1)
            except VueltaError as error:
                message = "job %d is stored, and workers will find it in the database: %s"
                log.warning(message, job_id, error)
                return
        done = jobs.state(self.database, job_id) == State.DONE
        if not done and not workers.any_alive_for(self.database, job_id):
            message = "no worker is alive: start `vuelta worker`, or `vuelta resume %d --here`"
            log.warning(message, job_id)

    def solve_here(self, prepare: Callable[[], int], processes: int | None) -> int:
        """Solve a job with a local worker. Ctrl-C checkpoints and pauses it.

        `prepare` stores or resumes the job, and gives its id. The worker is started before that, so
        it loads its libraries meanwhile.
        """
        with LocalWorker(self.settings, processes) as worker:
            job_id = prepare()
            try:
                if self.state(job_id) in ACTIVE:
                    worker.assign(job_id)
                ended = self._follow(job_id, (*FINAL, State.FAILED, State.PAUSED), None, worker)
            except VueltaError:
                raise
            except BaseException:  # Ctrl-C, or an error in the caller's `on_progress`.
                if self.state(job_id) in ACTIVE:
                    lifecycle.pause(self.database, job_id)
                worker.close()
                command = text.resume_command(job_id, self._db_option)
                log.warning("Job %d is %s. To go on: %s", job_id, self.state(job_id), command)
                raise
            if ended in FINAL:
                worker.dismiss()
        return job_id

    def wait(self, job_id: int, timeout: float | None) -> None:
        if self.state(job_id) == State.PAUSED:
            log.warning("job %d is paused: `vuelta resume %d` lets it go on", job_id, job_id)
        self._follow(job_id, (*FINAL, State.FAILED), timeout)

    def _follow(
        self,
        job_id: int,
        ends: tuple[State, ...],
        timeout: float | None,
        worker: LocalWorker | None = None,
    ) -> State:
        """Look at the job until it is in one of these states."""
        began, outage = time.monotonic(), Outage()
        with deferred_interrupt() as raise_if_interrupted:
            while True:
                raise_if_interrupted()
                with outage:
                    if (state := self.state(job_id)) in ends:
                        return state
                    if self.on_progress:
                        self.on_progress(status.status(self.database, job_id))
                if worker:
                    worker.raise_if_dead(job_id)
                waited = time.monotonic() - began
                if timeout is not None and waited >= timeout:
                    still = "out of reach" if outage.ongoing else state
                    raise TimeoutError(f"job {job_id} is still {still} after {timeout:g} s")
                time.sleep(
                    min(max(waited * PAUSE_SHARE, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
                )
