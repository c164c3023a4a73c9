"""The Python API. The command line is a thin layer on it."""

import logging
import os
from typing import TYPE_CHECKING, Any

from ..broker import Broker
from ..errors import InputError, UnreachableError
from ..settings import Settings
from ..store import jobs, lifecycle, workers
from ..store.database import Database
from .job import Job
from .local_worker import LocalWorker

if TYPE_CHECKING:
    from ..jobs.plans import Plan

LONGEST_NAME = 500
MOST_PRIORITY = 10**9

log = logging.getLogger("vuelta")


class Client:
    """Submits and finds jobs. `db` and `broker` default to VUELTA_DB and VUELTA_BROKER."""

    def __init__(self, db: str | os.PathLike[str] | None = None, broker: str | None = None) -> None:
        self._settings = Settings.load(db, broker)
        self._database = Database(self._settings)

    def run(
        self,
        problem: str,
        /,
        *,
        name: str | None = None,
        priority: int = 0,
        processes: int | None = None,
        **options: Any,
    ) -> Job:
        """Store a job and solve it here, on all cores by default."""
        with self._leash(processes) as worker:
            return self._store(_plan(problem, options), name, priority)._work(worker)

    def submit(
        self, problem: str, /, *, name: str | None = None, priority: int = 0, **options: Any
    ) -> Job:
        """Store a job for the workers, and return at once."""
        job = self._store(_plan(problem, options), name, priority)
        self._announce(job.id)
        return job

    def job(self, id: int | str) -> Job:
        """A job by its id, or `last`."""
        text = str(id).strip().lower()
        if text == "last":
            if latest := jobs.search(self._database, limit=1):
                return Job(self, latest[0])
            raise InputError(f"there are no jobs yet in {self._database.name}")
        if not (text.isdecimal() and len(text) < 19):
            raise InputError(f"{id!r} is not a job: give its id, or `last`")
        with self._database.read() as connection:
            return Job(self, jobs.fetch(connection, int(text)).id)

    def jobs(
        self,
        *,
        problem: str | None = None,
        state: str | None = None,
        name: str | None = None,
        limit: int | None = None,
    ) -> list[Job]:
        """The latest jobs that match, oldest first."""
        return [Job(self, id) for id in jobs.search(self._database, problem, state, name, limit)]

    def workers(self, *, everyone: bool = False) -> list[dict[str, Any]]:
        """The workers that are alive, or all that there ever were."""
        return workers.listing(self._database, everyone=everyone)

    def estimate(self, problem: str, /, *, seconds: float = 3, **options: Any) -> dict[str, Any]:
        """Predict a search's nodes, solutions and CPU time. Nothing is stored."""
        from ..stats.estimates import estimate

        return estimate(_plan(problem, options), seconds)

    def stats(self, *jobs: Job | int | str) -> list[dict[str, Any]]:
        """A row of statistics per configuration, pooling the runs of these jobs."""
        from ..stats import samples, summary

        return summary.summarise(samples.pool(self._database, self._ids(jobs)))

    def compare(self, *jobs: Job | int | str) -> list[dict[str, Any]]:
        """A row of tests per pair of configurations."""
        from ..stats import comparisons, samples

        return comparisons.compare(samples.pool(self._database, self._ids(jobs)))

    def close(self) -> None:
        self._database.close()

    def _leash(self, processes: int | None) -> LocalWorker:
        return LocalWorker(self._settings, processes)

    def _ids(self, given: tuple[Job | int | str, ...]) -> list[int]:
        return [each.id if isinstance(each, Job) else self.job(each).id for each in given]

    def _store(self, plan: "Plan", name: str | None = None, priority: int = 0) -> Job:
        if name and len(name) > LONGEST_NAME:
            raise InputError(f"a job's name is over the limit of {LONGEST_NAME} characters")
        if abs(priority) > MOST_PRIORITY:
            raise InputError(f"a priority is from -{MOST_PRIORITY:,} to {MOST_PRIORITY:,}")
        id = jobs.create(self._database, plan, name, priority)
        if not plan.spec.branches:
            lifecycle.finish_if_complete(self._database, id)
        return Job(self, id)

    def _announce(self, id: int) -> None:
        """Wake a worker. Their own timers would do it soon enough, so failing is harmless."""
        if self._settings.broker:
            try:
                Broker(self._settings.broker, jobs.queue_name(self._database)).wake(1)
            except UnreachableError as error:
                log.warning("job %d is stored and will start when it can, but Vuelta %s", id, error)
                return
        if jobs.state(self._database, id) != "done" and not workers.anyone_for(self._database, id):
            log.warning(
                "no worker is alive: start `vuelta worker`, or `vuelta resume %d --here`", id
            )


def _plan(problem: str, options: dict[str, Any]) -> "Plan":
    from ..jobs.plans import plan

    return plan(problem, options)
