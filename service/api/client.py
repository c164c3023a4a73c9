"""`Client`: submitting and resuming jobs. Its base classes have its other calls."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from ..inputs.durations import Duration
from ..jobs.records import Record
from ..settings import Settings, WorkerOptions
from ..stats import sequences
from ..store.jobs import job_rows as jobs
from ..store.queue import demand, workers
from .backend import Backend, OnProgress
from .finding import JobOrId
from .job import Job
from .local_worker import LocalWorker, become_worker
from .notebook import as_table
from .problems import OptionsByName, Problems, look_up, share_out
from .resuming import Resumption, Trust
from .storage import Storage
from .submitting import make_plans

if TYPE_CHECKING:
    from ..catalogue.lookup import Given


class Client(Problems, Storage):
    """Submits and finds jobs. `db` and `broker` default to VUELTA_DB and VUELTA_BROKER.

    With `migrate=False`, it refuses a database that it would have to create or upgrade.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        broker: str | None = None,
        *,
        migrate: bool = True,
    ) -> None:
        self._backend = Backend(Settings.load(db, broker), db_was_given=bool(db), migrate=migrate)
        self._database = self._backend.database

    def run(
        self,
        problem: "Given",
        options: OptionsByName = None,
        /,
        *,
        name: str | None = None,
        priority: int | None = None,
        processes: int | None = None,
        **named: Any,
    ) -> Job:
        """Store a job and solve it here, on all cores by default."""
        ours = {"name": name, "priority": priority, "processes": processes}
        return self._run(problem, options, named, ours, is_sweep=False)[0]

    def submit(
        self,
        problem: "Given",
        options: OptionsByName = None,
        /,
        *,
        name: str | None = None,
        priority: int | None = None,
        **named: Any,
    ) -> Job:
        """Store a job for the workers, and return at once."""
        ours = {"name": name, "priority": priority}
        return self._submit(problem, options, named, ours, is_sweep=False)[0]

    def sweep(
        self,
        problem: "Given",
        options: OptionsByName = None,
        /,
        *,
        name: str | None = None,
        priority: int | None = None,
        processes: int | None = None,
        **named: Any,
    ) -> list[Job]:
        """As `run`, with a job for each value of a range or a list, as in `n=range(4, 17)`."""
        ours = {"name": name, "priority": priority, "processes": processes}
        return self._run(problem, options, named, ours, is_sweep=True)

    def submit_sweep(
        self,
        problem: "Given",
        options: OptionsByName = None,
        /,
        *,
        name: str | None = None,
        priority: int | None = None,
        **named: Any,
    ) -> list[Job]:
        """As `sweep`, but for the workers."""
        ours = {"name": name, "priority": priority}
        return self._submit(problem, options, named, ours, is_sweep=True)

    def resume(
        self,
        *jobs: JobOrId,
        here: bool = False,
        processes: int | None = None,
        restart: bool = False,
        keep_work: bool = False,
        problem: "Given | None" = None,
        failed: bool = False,
        precision: float | str | None = None,
        max_cpu: Duration | None = None,
        owner: str | None = None,
        trust: Trust = False,
    ) -> list[Job]:
        """As `Job.resume`. Of several jobs, those that are done or cancelled are passed over."""
        found = self.select_own(*jobs, owner=owner)
        resumption = Resumption(
            here, restart, keep_work, problem, failed, precision, max_cpu, trust
        )
        resumption.carry_out(self._backend, [job.id for job in found], processes)
        return found

    @contextmanager
    def on_progress(self, callback: OnProgress) -> Iterator[None]:
        """Within this block, every call that waits for a job passes its status to `callback`, a
        few times a second."""
        before, self._backend.on_progress = self._backend.on_progress, callback
        try:
            yield
        finally:
            self._backend.on_progress = before

    def workers(self, *, everyone: bool = False) -> list[Record]:
        """The workers that are alive, or all that there ever were."""
        return workers.listing(self._database, everyone=everyone)

    def demand(self) -> Record:
        """The row of the view `demand`: how much work there is, and how many are there to do it."""
        return demand.overall(self._database)

    def become_worker(
        self,
        *,
        processes: int | None = None,
        idle_exit: float | None = None,
        time_limit: float | None = None,
    ) -> NoReturn:
        """Replace this program by a worker, as `vuelta worker` does. The limits are seconds."""
        become_worker(self._backend.settings, WorkerOptions(processes, idle_exit, time_limit))

    def table(self, *jobs: JobOrId) -> list[Record]:
        """A flat row for each job. By default, for those of the latest submission."""
        return as_table(sequences.rows(self._sequence(jobs)))

    def terms(self, *jobs: JobOrId, column: str | None = None) -> dict[int, int]:
        """The exact counts or optima of such jobs, by the one size that they differ in."""
        return sequences.terms(self._sequence(jobs), column)

    def close(self) -> None:
        LocalWorker.close_resting()
        self._database.close()

    def _run(
        self, problem: "Given", options: OptionsByName, named: Record, ours: Record, is_sweep: bool
    ) -> list[Job]:
        given, ours = share_out(handle := look_up(problem), options, named, **ours)
        processes, backend = ours.pop("processes", None), self._backend

        def store() -> list[int]:
            plans, here = make_plans(handle, given, is_sweep=is_sweep), processes or os.cpu_count()
            return backend.store([each._replace(processes=here) for each in plans], **ours)

        return self._jobs(backend.solve_here(store, processes))

    def _submit(
        self, problem: "Given", options: OptionsByName, named: Record, ours: Record, is_sweep: bool
    ) -> list[Job]:
        given, ours = share_out(handle := look_up(problem), options, named, **ours)
        job_ids = self._backend.store(make_plans(handle, given, is_sweep=is_sweep), **ours)
        self._backend.wake_a_worker(job_ids[-1])
        return self._jobs(job_ids)

    def _sequence(self, given: Iterable[JobOrId]) -> list[Record]:
        found = self.select(*given) or self._jobs(
            jobs.submitted_with(self._database, self.job("last").id)
        )
        return [job.status() for job in found]
