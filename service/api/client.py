"""`Client`: the entry to the Python API. It submits, finds, compares and moves jobs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Unpack

from .. import settings
from ..errors import InputError
from ..inputs.durations import Duration
from ..jobs.records import Record
from ..jobs.spec import ACTIVE
from ..settings import Settings, WorkerOptions
from ..stats import sequences, triangles
from ..stats.triangles import JobCounts
from ..store.jobs import disk, job_rows, listing, status
from ..store.jobs.listing import JobFilter
from ..store.queue import demand, workers
from ..store.results.result_rows import StoredJob
from ..store.transfer import export_file, exporting, importing
from . import following, job_ids, problems
from .backend import Backend, OnProgress
from .job import Job
from .local_worker import LocalWorker, become_worker
from .notebook import as_table
from .problems import Call, OptionsByName, split_call
from .query import FilePath, refuse_negative
from .resuming import Resumption, Trust

if TYPE_CHECKING:
    from ..catalogue.lookup import Given
    from ..stats.study import Study, StudyOptions

JobOrId = Job | int | str | list[Job]


class Client:
    """A connection to a database of jobs. Make one in each process.

    `db` is a URL or the path of an SQLite file, and `broker` is a Redis URL. They default to
    VUELTA_DB and VUELTA_BROKER. With `migrate=False`, a database that would have to be created or
    upgraded is refused.

    A `problem` is a name, the path of a plug-in's file, or a class. Its options are keywords, or
    one mapping after it. Where a method takes `*jobs`, each is a `Job`, an id, "last", a range such
    as "3-9", or a list of those.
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

    @property
    def owner(self) -> str | None:
        """The name under which this program stores its jobs."""
        return settings.owner() or None

    def close(self) -> None:
        """Close the connections, and end the local worker if one is resting after a `run`."""
        LocalWorker.close_resting()
        self._database.close()

    # Starting and resuming jobs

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
        """Store a job, solve it on this machine and return it: `run("queens", n=8)`.

        Check its `state`, since a failed job is returned too. Ctrl-C pauses the job, and so does
        the budget `max_cpu`. It uses all cores unless `processes` is given.
        """
        call = split_call(
            problem, options, named, name=name, priority=priority, processes=processes
        )
        return self._run(call, is_sweep=False)[0]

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
        """Store a job for the workers, and return it at once. A higher `priority` goes first."""
        call = split_call(problem, options, named, name=name, priority=priority)
        return self._submit(call, is_sweep=False)[0]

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
        """Run a job for each value of a range or a list: `sweep("queens", n=range(4, 13))`."""
        call = split_call(
            problem, options, named, name=name, priority=priority, processes=processes
        )
        return self._run(call, is_sweep=True)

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
        """Submit a job for each value of a range or a list, and return them at once."""
        call = split_call(problem, options, named, name=name, priority=priority)
        return self._submit(call, is_sweep=True)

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
        """Resume the jobs that `select_own` finds, and return them. See `Job.resume`.

        Among several jobs, those that are done or cancelled are passed over.
        """
        found = self.select_own(*jobs, owner=owner)
        how = Resumption(here, restart, keep_work, problem, failed, precision, max_cpu, trust)
        how.carry_out(self._backend, [job.id for job in found], processes)
        return found

    @contextmanager
    def on_progress(self, callback: OnProgress) -> Iterator[None]:
        """Report progress within a `with` block.

        Every call that waits for a job passes its status to `callback`, a few times a second.
        """
        before, self._backend.on_progress = self._backend.on_progress, callback
        try:
            yield
        finally:
            self._backend.on_progress = before

    def _run(self, call: Call, *, is_sweep: bool) -> list[Job]:
        processes = call.keywords.pop("processes", None)

        def store() -> list[int]:
            plans = problems.plan_jobs(call, is_sweep=is_sweep)
            plans = [each._replace(processes=processes or os.cpu_count()) for each in plans]
            return self._backend.store(plans, **call.keywords)

        return self._jobs(self._backend.solve_here(store, processes))

    def _submit(self, call: Call, *, is_sweep: bool) -> list[Job]:
        ids = self._backend.store(problems.plan_jobs(call, is_sweep=is_sweep), **call.keywords)
        self._backend.wake_a_worker(ids[-1])
        return self._jobs(ids)

    # Finding jobs

    def job(self, id: int | str) -> Job:
        """Return the job with this id. "last" means your own latest job."""
        return Job(self._backend, job_ids.resolve(self._database, id, settings.owner()))

    def select(self, *given: JobOrId) -> list[Job]:
        """Return the jobs that ids, "last" or ranges such as "3-9" name. A range may have gaps."""
        return self._select(given, settings.owner(), only_own=False)

    def select_own(self, *given: JobOrId, owner: str | None = None) -> list[Job]:
        """Select jobs that you mean to change: a range reaches only your own.

        With an `owner`, a range and "last" mean that owner's jobs. An id is taken whoever owns it.
        """
        return self._select(given, settings.owner() if owner is None else owner, only_own=True)

    def jobs(
        self,
        *,
        problem: str | None = None,
        state: str | None = None,
        name: str | None = None,
        owner: str | None = None,
        search: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Job]:
        """Return the latest jobs that match, oldest first. `offset` skips the very latest.

        Each word of `search` must be in a job's name, its problem or its parameters, as in `n=8`.
        """
        wanted = JobFilter(problem, state, name, owner, search)
        return self._jobs(self._latest(wanted, limit, offset))

    def iter_statuses(
        self, *, limit: int | None = None, offset: int = 0, **filters: str | None
    ) -> Iterator[Record]:
        """Yield the status of each job that `jobs` would return, far quicker than asking each."""
        return status.statuses(self._database, self._latest(JobFilter(**filters), limit, offset))

    def count_jobs(self, **filters: str | None) -> list[Record]:
        """Count the jobs that match the filters of `jobs`, by `owner`, `problem` and `state`."""
        return as_table(listing.counts(self._database, JobFilter(**filters)))

    def follow(self, *, limit: int | None = None, **filters: str | None) -> Iterator[Record]:
        """Yield what `iter_statuses` does, and then each job that is new or has changed its state.

        It never ends, and it waits while the database is out of reach.
        """
        refuse_negative(limit, 0)
        return following.job_changes(self._database, JobFilter(**filters), limit)

    def _select(self, given: Iterable[JobOrId], owner: str, *, only_own: bool) -> list[Job]:
        found: list[Job] = []
        for each in given:
            if isinstance(each, Job):
                found.append(each)
            elif isinstance(each, list | tuple):
                found += self._select(each, owner, only_own=only_own)
            else:
                found += self._jobs(job_ids.expand(self._database, each, owner, only_own=only_own))
        distinct = {(job._database.name, job.id): job for job in found}
        return as_table(list(distinct.values()))

    def _latest(self, wanted: JobFilter, limit: int | None, offset: int) -> list[int]:
        refuse_negative(limit, offset)
        return listing.latest(self._database, wanted, limit, offset)

    def _jobs(self, ids: Iterable[int]) -> list[Job]:
        return as_table([Job(self._backend, id) for id in ids])

    # Workers

    def workers(self, *, everyone: bool = False) -> list[Record]:
        """List the workers that are alive. With `everyone`, list those that have left too."""
        return workers.listing(self._database, everyone=everyone)

    def lost_workers(self) -> list[Record]:
        """List the workers that were killed or cut off within the last day, and when each was."""
        return as_table(workers.lost(self._database))

    def demand(self) -> Record:
        """Return how much work there is and how many processes there are, as the SQL view does."""
        return demand.overall(self._database)

    def become_worker(
        self,
        *,
        processes: int | None = None,
        idle_exit: float | None = None,
        time_limit: float | None = None,
    ) -> NoReturn:
        """Replace this program by a worker, as `vuelta worker` does. The limits are in seconds."""
        become_worker(self._backend.settings, WorkerOptions(processes, idle_exit, time_limit))

    # Sequences

    def table(self, *jobs: JobOrId) -> list[Record]:
        """Return a flat row for each job. The default is the jobs of your latest submission."""
        return as_table(sequences.rows(self._statuses_or_latest(jobs)))

    def terms(self, *jobs: JobOrId, column: str | None = None) -> dict[int, int]:
        """Return the jobs' exact counts or optima, keyed by the one size in which they differ.

        `column` picks "count", "distinct", "value" or "nodes". The jobs default as for `table`.
        """
        return sequences.terms(self._statuses_or_latest(jobs), column)

    def results(self, *jobs: JobOrId) -> list[Record]:
        """Return the rows of several jobs' `results`. Each has its `job`, and every key of any."""
        return as_table(list(self.iter_results(*jobs)))

    def iter_results(self, *jobs: JobOrId) -> Iterator[Record]:
        """Yield the rows of `results`, in constant memory."""
        selected = self.select(*jobs)
        blank = dict.fromkeys(
            key for job in selected for row in job.results(limit=1) for key in row
        )
        return ({"job": job.id} | blank | row for job in selected for row in job.iter_results())

    def counts(self, *jobs: JobOrId) -> list[Record]:
        """Return a row for each job and each value of its `@count_by`. The jobs default as for
        `table`."""
        return as_table(list(triangles.rows(self._counts_or_latest(jobs))))

    def triangle(self, *jobs: JobOrId, row: str, first_index: int = 1) -> dict[int, int]:
        """Return the jobs' `counts` as the numbered terms of a triangle that is read by rows.

        `row` is each row's extent, such as "0..n" or "0..last". The terms stop before the first row
        that is missing or not exact.
        """
        return triangles.terms(self._counts_or_latest(jobs), row, first_index)

    def _statuses_or_latest(self, given: Iterable[JobOrId]) -> list[Record]:
        return [job.status() for job in self._given_or_latest(given)]

    def _counts_or_latest(self, given: Iterable[JobOrId]) -> list[JobCounts]:
        return [JobCounts.read(job._stored) for job in self._given_or_latest(given)]

    def _given_or_latest(self, given: Iterable[JobOrId]) -> list[Job]:
        found = self.select(*given)
        return found or self._jobs(job_rows.submitted_with(self._database, self.job("last").id))

    # Studies of experiments

    def study(self, *jobs: JobOrId, **options: Unpack["StudyOptions"]) -> "Study":
        """Read these jobs' runs once, so that their `stats()`, `compare()` and `rank()` agree.

        instance    The settings that say what is solved: by default, the arguments and the files.
        same_scale  Your word that the plug-ins all measure fitness alike.
        metric      A metric or a cost to judge by, with `minimize=True` or `maximize=True`.
        """
        from ..stats.study import Study

        return Study(self._stored(jobs), **options)

    def stats(
        self, *jobs: JobOrId, plot: FilePath | None = None, **options: Unpack["StudyOptions"]
    ) -> list[Record]:
        """Return a row of statistics for each configuration, pooling the runs of these jobs.

        `plot` is a PNG, SVG or PDF file in which to draw them too. The options are `study`'s.
        """
        return as_table(_drawn(self.study(*jobs, **options), plot).stats())

    def compare(
        self, *jobs: JobOrId, plot: FilePath | None = None, **options: Unpack["StudyOptions"]
    ) -> list[Record]:
        """Return a row of significance tests for each pair of configurations on one instance.

        The keywords are those of `stats`.
        """
        return as_table(_drawn(self.study(*jobs, **options), plot).compare())

    def rank(
        self, *jobs: JobOrId, plot: FilePath | None = None, **options: Unpack["StudyOptions"]
    ) -> list[Record]:
        """Rank the configurations over all instances, and return a row for each, the best first.

        The keywords are those of `stats`, but `plot` gets the critical-difference diagram.
        """
        rows = self.study(*jobs, **options).rank()
        if plot is not None:
            from ..render import figures, rank_plot

            figures.save(rank_plot.draw(rows), plot)
        return as_table(rows)

    def plot(self, *jobs: JobOrId, path: FilePath, **options: Unpack["StudyOptions"]) -> None:
        """Draw run lengths, convergence and final fitness, in a PNG, SVG or PDF file."""
        _drawn(self.study(*jobs, **options), os.fspath(path))

    def report(self, *jobs: JobOrId, path: FilePath, **options: Unpack["StudyOptions"]) -> None:
        """Write one self-contained HTML page about these jobs, which may be searches too."""
        from ..render import figures, report

        if not jobs:
            raise InputError("a report needs at least one job")
        figures.format_of(path, "html", "htm")
        figures.write(path, report.report(self._stored(jobs), **options).encode())

    def import_runs(
        self,
        path: FilePath,
        name: str,
        *,
        minimize: bool | None = None,
        maximize: bool | None = None,
        settings: str | Sequence[str] = (),
    ) -> Job:
        """Store a table of runs that were made elsewhere, as a finished job of the problem `name`.

        Its columns are `seed`, `fitness` and perhaps `evaluations`. Each of `settings` is a further
        column, or "COLUMN=NAME", and any other column is a metric.
        """
        from ..stats.metrics import is_minimizing
        from . import experiments

        lower = is_minimizing(minimize, maximize, "fitness")
        columns = [settings] if isinstance(settings, str) else list(settings)
        return self.job(experiments.import_runs(self._backend, path, name, columns, minimize=lower))

    def _stored(self, jobs: Iterable[JobOrId]) -> list[StoredJob]:
        # A `Job` may be another client's, so each is read from its own database.
        return [job._stored for job in self.select(*jobs)]

    # Moving jobs, and the disk

    def export(
        self,
        *jobs: JobOrId,
        path: FilePath,
        format: str = "vuelta",
        instance: str | Sequence[str] = (),
        same_scale: bool = False,
        with_code: bool = False,
    ) -> int:
        """Write whole jobs into a file for `import_jobs`, and return their number.

        `with_code` includes plug-ins' stored code. With `format="iohprofiler"`, write the jobs'
        runs into a new folder for IOHanalyzer instead, and return the number of runs.
        """
        if format == "iohprofiler":
            from ..render import iohprofiler

            if with_code:
                raise InputError("--with-code goes with whole jobs, not with --format iohprofiler")
            study = self.study(*jobs, instance=instance, same_scale=same_scale)
            return iohprofiler.export(study.run_sets, path, study.instance)
        if format != "vuelta":
            raise InputError(f"there is no format {format!r}: there are vuelta and iohprofiler")
        if instance or same_scale:
            option = "--instance" if instance else "--same-scale"
            raise InputError(f"{option} goes with --format iohprofiler")
        return _export_whole_jobs(self.select(*jobs), Path(path), with_code=with_code)

    def import_jobs(self, path: FilePath) -> list[Job]:
        """Store an exported file's jobs under new ids, and return them. Each keeps its state."""
        imported = self._jobs(importing.import_jobs(self._database, Path(path)))
        if active := next((job for job in imported if job.state in ACTIVE), None):
            self._backend.wake_a_worker(active.id)
        return imported

    def database_bytes(self) -> int:
        """Return the database's size on disk, with the gaps that deleted jobs have left."""
        return disk.database_bytes(self._database)

    def compact(self) -> Record:
        """Give deleted jobs' space back to the disk. Return the bytes `before` and `after`."""
        before = self.database_bytes()
        disk.compact(self._database)
        return {"before": before, "after": self.database_bytes()}

    # Looking at a problem. These store nothing, and do not use the database.

    def problems(self) -> list[Record]:
        """List every problem's `name`, `kind`, `summary`, `finds` and `strategies`."""
        return problems.list_problems()

    def problem(self, name: "Given") -> Record:
        """Return a problem's row of `problems`, with its `help`, `options` and `defaults`."""
        return problems.describe_problem(name)

    def swept_options(self, problem: "Given", options: Mapping[str, Any]) -> list[str]:
        """Name the options that `sweep` would take for a range or a list."""
        return problems.swept_options(problem, options)

    def estimate(
        self,
        problem: "Given",
        options: OptionsByName = None,
        /,
        *,
        seconds: float | None = None,
        **named: Any,
    ) -> Record:
        """Predict a search's nodes, solutions and CPU time, in 3 `seconds` by default."""
        return problems.estimate_search(problem, options, seconds=seconds, **named)

    def trace(
        self, problem: "Given", options: OptionsByName = None, /, **named: Any
    ) -> Iterator[Record]:
        """Yield the nodes of a search's textbook tree, in the order of the search.

        There is no limit, so take only what you need.
        """
        return problems.trace_search(problem, options, **named)

    def check_problem(
        self, problem: "Given", options: OptionsByName = None, /, **named: Any
    ) -> list[Record]:
        """Check, on a small size, that a problem gives the same answers sliced and unsliced.

        Return a row for each check, as `Job.verify` does.
        """
        return as_table(problems.check_problem(problem, options, **named))


def _drawn(study: "Study", path: FilePath | None) -> "Study":
    if path is not None:
        from ..render import figures, study_plot

        figures.save(study_plot.draw(study.run_sets, study.instance), path)
    return study


def _export_whole_jobs(jobs: list[Job], path: Path, *, with_code: bool) -> int:
    if len({job._database.name for job in jobs}) != 1:
        raise InputError("an export takes one or more jobs, all of one database")
    database, ids = jobs[0]._database, sorted(job.id for job in jobs)
    code_written = set[str]() if with_code else None
    blocks = chain.from_iterable(exporting.blocks(database, id, code_written) for id in ids)
    export_file.write(path, len(ids), blocks)
    return len(ids)
