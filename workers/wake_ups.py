"""The supervisor's look at the queue: waking idle processes, and naming jobs it cannot run."""

import logging
import math
import time
from functools import partial

from vuelta.service.broker import Broker
from vuelta.service.jobs import runnable
from vuelta.service.retry import Outage
from vuelta.service.store import queue, workers
from vuelta.service.store.database import Database
from vuelta.service.store.queue import ClaimableJob

from .pool import Pool

LOAD_SECONDS = 3.0

log = logging.getLogger("vuelta")


class WakeUps:
    def __init__(
        self, database: Database, worker: int, pool: Pool, broker: Broker | None, queue_name: str
    ) -> None:
        self._database, self._worker, self._pool = database, worker, pool
        self._broker, self._queue_name = broker, queue_name
        self._broker_outage = Outage()
        self._announced: runnable.Runnable | None = None
        self._warn_at: dict[int, float] = {}

    def round(self) -> None:
        problems = self._pool.problems
        if problems is None:
            return
        if problems != self._announced:
            workers.set_problems(self._database, self._worker, problems)
            self._announced = problems
        idle = sum(not child.report.busy for child in self._pool.children)
        if not idle:
            return

        can_run = partial(runnable.has, problems)
        front = queue.claimable_jobs(self._database, lambda *needs: True)
        declined = [each for each in front if not can_run(each.problem, each.tree, each.code)]
        self._warn_of(declined)
        if self._broker:
            claimable = queue.claimable_jobs(self._database, can_run) if declined else front
            if ready := sum(each.ready for each in claimable):
                with self._broker_outage:
                    self._broker.wake(self._queue_name, min(idle, ready))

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
