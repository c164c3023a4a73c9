"""The supervisor's look at the queue: waking idle processes, and naming jobs it cannot run."""

import logging
import math
import time

from vuelta.service.broker import Broker
from vuelta.service.errors import UnreachableError
from vuelta.service.jobs.code.runnable import Abilities
from vuelta.service.jobs.records import WorkerId
from vuelta.service.jobs.spec import CodeNeeded
from vuelta.service.retry import Outage
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.queue import ready_jobs, workers
from vuelta.service.store.queue.ready_jobs import ClaimableJob

from . import abilities
from .pool import Pool

LOAD_SECONDS = 3.0
"""How long a job may be left before a warning, so that an edited plug-in is looked at first."""

log = logging.getLogger("vuelta")


class WakeUps:
    def __init__(
        self, database: Database, pool: Pool, broker: Broker | None, queue_name: str
    ) -> None:
        self._database, self._pool = database, pool
        self._broker, self._queue_name = broker, queue_name
        self._broker_outage = Outage()
        self._announced: tuple[WorkerId, Abilities] | None = None
        self._warn_at: dict[int, float] = {}
        """The jobs that this worker cannot run, each with the time of its one warning."""

    def look_at_own_plugins(self) -> None:
        """Look at the worker's own plug-ins: at its start, and while it cannot run some job.

        An edited file is not imported at other times, so that a half-made edit is not run.
        """
        pool = self._pool
        if pool.own_plugins is None or self._warn_at:
            pool.own_plugins = abilities.own_plugins()

    def round(self) -> None:
        """Announce what the worker can run, warn of what it cannot, and wake idle processes."""
        pool = self._pool
        if pool.built_in is None:
            return
        worker = pool.assignment.worker
        problems = abilities.listing(pool.built_in, pool.own_plugins or ())
        able = Abilities(problems, pool.assignment.key_id, pool.declined.causes() or None)
        if (worker, able) != self._announced and pool.own_plugins is not None:
            workers.announce(self._database, worker, able)
            self._announced = worker, able
        front = ready_jobs.claimable_jobs(self._database, lambda *needs: True)
        left = [
            each for each in front if not able.can_run(each.problem, each.tree, each.code_needed)
        ]
        self._warn_of([each for each in left if each.code_needed not in (able.declined or ())])
        idle = sum(not child.report.busy for child in pool.children)
        if self._broker and idle:
            claimable = ready_jobs.claimable_jobs(self._database, able.can_run) if left else front
            self._wake(self._broker, min(idle, sum(each.ready for each in claimable)))

    def _wake(self, broker: Broker, processes: int) -> None:
        """Wake so many, and log for the whole worker if it or any of them cannot use the broker.

        While the broker is away, the processes ask the database by themselves.
        """
        faults = [fault for each in self._pool.children if (fault := each.report.broker_fault)]
        if faults or processes or self._broker_outage.ongoing:
            with self._broker_outage:
                if faults:
                    raise UnreachableError(faults[0])
                broker.wake(self._queue_name, processes or 1)

    def _warn_of(self, jobs: list[ClaimableJob]) -> None:
        """Warn once of each job that this worker cannot run."""
        now = time.monotonic()
        self._warn_at = {each.job: self._warn_at.get(each.job, now + LOAD_SECONDS) for each in jobs}
        for each in jobs:
            if now >= self._warn_at[each.job]:
                self._warn_at[each.job] = math.inf
                log.warning(
                    "leaving job %d to other workers: this one lacks %s", each.job, _lack(each)
                )


def _lack(job: ClaimableJob) -> str:
    needed = CodeNeeded.parse(job.code_needed)
    if needed.key_id:
        return f"its key ({needed.key_id})"
    if needed.fingerprint:
        return f"{job.problem} ({job.tree}, code {needed.fingerprint})"
    return f"{job.problem} ({job.tree})"
