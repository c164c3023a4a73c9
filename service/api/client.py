"""`Client`: submitting and finding jobs, and whatever concerns several of them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from ..errors import InputError
from ..jobs.records import Record
from ..settings import Settings, WorkerOptions
from ..store import jobs, status, workers
from ..store.results import StoredJob
from .backend import Backend, OnProgress
from .job import Job
from .local_worker import become_worker
from .problems import OptionsByName, Problems, make_plan
from .solutions import FilePath

if TYPE_CHECKING:
    from ..stats.samples import Sample

JobOrId = Job | int | str


class Client(Problems):
    """Submits and finds jobs. `db` and `broker` default to VUELTA_DB and VUELTA_BROKER."""

    def __init__(self, db: str | os.PathLike[str] | None = None, broker: str | None = None) -> None:
        self._backend = Backend(Settings.load(db, broker), db_was_given=bool(db))
        self._database = self._backend.database

    def run(
        self,
        problem: str,
        options: OptionsByName = None,
        /,
        *,
        name: str | None = None,
        priority: int = 0,
        processes: int | None = None,
        **named: Any,
    ) -> Job:
        """Store a job and solve it here, on all cores by default."""

        def store() -> int:
            return self._backend.store(make_plan(problem, options, named), name, priority)

        return Job(self._backend, self._backend.solve_here(store, processes))

    def submit(
        self,
        problem: str,
        options: OptionsByName = None,
        /,
        *,
        name: str | None = None,
        priority: int = 0,
        **named: Any,
    ) -> Job:
        """Store a job for the workers, and return at once."""
        job_id = self._backend.store(make_plan(problem, options, named), name, priority)
        self._backend.wake_a_worker(job_id)
        return Job(self._backend, job_id)

    @contextmanager
    def on_progress(self, callback: OnProgress) -> Iterator[None]:
        """Within this block, every call that waits for a job passes its status to `callback`, a
        few times a second."""
        before, self._backend.on_progress = self._backend.on_progress, callback
        try:
            yield
        finally:
            self._backend.on_progress = before

    def job(self, id: int | str) -> Job:
        """A job by its id, or `last`."""
        text = str(id).strip().lower()
        if text == "last":
            if latest := self.jobs(limit=1):
                return latest[0]
            raise InputError(f"there are no jobs yet in {self._database.name}")
        if not (text.isdecimal() and len(text) < 19):
            raise InputError(f"{id!r} is not a job: give its id, or `last`")
        with self._database.read() as connection:
            return Job(self._backend, jobs.fetch(connection, int(text)).id)

    def jobs(
        self,
        *,
        problem: str | None = None,
        state: str | None = None,
        name: str | None = None,
        limit: int | None = None,
    ) -> list[Job]:
        """The latest jobs that match, oldest first."""
        ids = jobs.search(self._database, problem, state, name, limit)
        return [Job(self._backend, job_id) for job_id in ids]

    def iter_statuses(
        self,
        *,
        problem: str | None = None,
        state: str | None = None,
        name: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Record]:
        """The `status()` of each of `jobs(…)`. It is far quicker than asking each job in turn."""
        ids = jobs.search(self._database, problem, state, name, limit)
        return status.statuses(self._database, ids)

    def workers(self, *, everyone: bool = False) -> list[Record]:
        """The workers that are alive, or all that there ever were."""
        return workers.listing(self._database, everyone=everyone)

    def become_worker(
        self,
        *,
        processes: int | None = None,
        idle_exit: float | None = None,
        time_limit: float | None = None,
    ) -> NoReturn:
        """Replace this program by a worker, as `vuelta worker` does. The limits are seconds."""
        become_worker(self._backend.settings, WorkerOptions(processes, idle_exit, time_limit))

    def stats(self, *jobs: JobOrId, plot: FilePath | None = None) -> list[Record]:
        """A row of statistics for each configuration, pooling the runs of these jobs."""
        from ..stats.summary import summarise

        return summarise(self._pool(jobs, plot))

    def compare(self, *jobs: JobOrId, plot: FilePath | None = None) -> list[Record]:
        """A row of significance tests for each pair of configurations."""
        from ..stats.comparisons import compare

        return compare(self._pool(jobs, plot))

    def plot(self, *jobs: JobOrId, path: FilePath) -> None:
        """Draw the run lengths and the convergence of these jobs, in a PNG or an SVG file."""
        self._pool(jobs, os.fspath(path))

    def report(self, *jobs: JobOrId, path: FilePath) -> None:
        """Write one self-contained HTML page about these jobs."""
        from ..render import figures, report

        if not jobs:
            raise InputError("a report needs at least one job")
        figures.format_of(path, "html", "htm")
        figures.write(path, report.report(self._stored(jobs)).encode())

    def close(self) -> None:
        self._database.close()

    def _stored(self, given: Iterable[JobOrId]) -> list[StoredJob]:
        """A `Job` may be another client's, so it is read from its own database."""
        return [(each if isinstance(each, Job) else self.job(each))._stored for each in given]

    def _pool(self, given: Iterable[JobOrId], plot: FilePath | None) -> list["Sample"]:
        """Reading the runs is the slow part, so a table and its plot share one reading."""
        from ..stats.samples import pool

        samples = pool(self._stored(given))
        if plot is not None:
            from ..render import figures, plots

            figures.save(plots.experiment(samples), plot)
        return samples
