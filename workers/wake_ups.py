"""The supervisor's look at the queue: waking idle processes, and naming jobs it cannot run."""

import logging
import math
import time
from functools import partial

from vuelta.service.broker import Broker
from vuelta.service.errors import UnreachableError
from vuelta.service.jobs import runnable
from vuelta.service.jobs.records import WorkerId
from vuelta.service.retry import Outage
from vuelta.service.store import queue, workers
from vuelta.service.store.database import Database
from vuelta.service.store.queue import ClaimableJob

from .pool import Pool

LOAD_SECONDS = 3.0

log = logging.getLogger("vuelta")


class WakeUps:
    def __init__(
        self, database: Database, pool: Pool, broker: Broker | None, queue_name: str
    ) -> None:
        self._database, self._pool = database, pool
        self._broker, self._queue_name = broker, queue_name
        self._broker_outage = Outage()
        self._announced: tuple[WorkerId, runnable.Runnable] | None = None
        self._warn_at: dict[int, float] = {}

    def round(self) -> None:
        worker, problems = self._pool.assignment.worker, self._pool.problems
        if problems is None:
            return
        if (worker, problems) != self._announced:
            workers.set_problems(self._database, worker, problems)
            self._announced = worker, problems
        idle = sum(not child.report.busy for child in self._pool.children)
        if not idle:
            return

        can_run = partial(runnable.has, problems)
        front = queue.claimable_jobs(self._database, lambda *needs: True)
        declined = [each for each in front if not can_run(each.problem, each.tree, each.code)]
        self._warn_of(declined)
        if self._broker:
            claimable = queue.claimable_jobs(self._database, can_run) if declined else front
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

    def _warn_of(self, declined: list[ClaimableJob]) -> None:
        """Once for each, and not before the processes have had time to load a changed file."""
        now = time.monotonic()
        self._warn_at = {
            each.job: self._warn_at.get(each.job, now + LOAD_SECONDS) for each in declined
        }
        for each in declined:
            if now >= self._warn_at[each.job]:
                self._warn_at[each.job] = math.inf
                needs = f"{each.tree}, code {each.code}" if each.code else each.tree
                message = "leaving job %d to other workers: this one lacks %s (%s)"
                log.warning(message, each.job, each.problem, needs)
