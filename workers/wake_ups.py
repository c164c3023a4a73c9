"""The supervisor's look at the queue: waking idle processes, and naming jobs it cannot run."""

import logging

from vuelta.service.broker import Broker
from vuelta.service.retry import Outage
from vuelta.service.store import queue, workers
from vuelta.service.store.database import Database

from .pool import Pool

log = logging.getLogger("vuelta")


class WakeUps:
    def __init__(
        self, database: Database, worker: int, pool: Pool, broker: Broker | None, queue_name: str
    ) -> None:
        self._database, self._worker, self._pool = database, worker, pool
        self._broker, self._queue_name = broker, queue_name
        self._broker_outage = Outage()
        self._announced: dict[str, list[str]] | None = None
        self._declined: set[int] = set()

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

        def can_run(problem: str, tree: str) -> bool:
            return tree in problems.get(problem, ())

        front = queue.claimable_jobs(self._database, lambda problem, tree: True)
        declined = [each for each in front if not can_run(each.problem, each.tree)]
        for each in declined:
            if each.job not in self._declined:
                message = "leaving job %d to other workers: this one lacks %s (%s)"
                log.warning(message, each.job, each.problem, each.tree)
        self._declined = {each.job for each in declined}
        if self._broker:
            claimable = queue.claimable_jobs(self._database, can_run) if declined else front
            if ready := sum(each.ready for each in claimable):
                with self._broker_outage:
                    self._broker.wake(self._queue_name, min(idle, ready))
