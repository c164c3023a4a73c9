"""`Job`: one stored job's state, results and solutions, and the calls that steer or check it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..inputs.durations import Duration
from ..jobs.records import Record
from ..render import html, text
from ..stats import triangles
from ..store.jobs import activity, deletion, disk, status
from ..store.queue import lifecycle
from ..store.results.result_rows import StoredJob
from . import following
from .backend import Backend
from .notebook import as_table
from .problems import OptionsByName
from .query import FilePath, Query, Where, refuse_negative
from .resuming import Resumption, Trust

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..catalogue.lookup import Given
    from ..contract.pictures import Picture


class Job:
    """One stored job. Get it from a `Client`. Whatever you read comes fresh from the database."""

    def __init__(self, backend: Backend, id: int) -> None:
        self.id = id
        self._backend, self._database = backend, backend.database

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

    def _repr_html_(self) -> str:
        return html.job(self.status())

    @property
    def _stored(self) -> StoredJob:
        return StoredJob(self._database, self.id)  # It is not kept: `resume` can change the spec.

    # Its state

    @property
    def state(self) -> str:
        """The job's state: "queued", "running", "paused", "done", "failed" or "cancelled"."""
        return self._backend.state(self.id).value

    @property
    def result(self) -> Record:
        """The result so far, such as the `count` and whether that is `exact`."""
        result: Record = self.status()["result"]
        return result

    def status(self) -> Record:
        """Return the job's whole record, as `vuelta status --json` prints it."""
        return status.status(self._database, self.id)

    def throughput(self) -> list[Record]:
        """Return the speed of all the job's workers together, in up to 64 periods."""
        return as_table(activity.throughput(self._database, self.id))

    def disk_usage(self) -> Record:
        """Estimate the `bytes` that the job takes, and how many of them its largest parts do."""
        return disk.of_job(self._database, self.id)

    # Steering it

    def wait(self, timeout: float | None = None) -> Self:
        """Return the job once it is done, failed, cancelled or out of budget.

        After `timeout` seconds, raise `TimeoutError` and leave the job running.
        """
        self._backend.wait(self.id, timeout)
        return self

    def pause(self) -> None:
        """Stop the job at its next checkpoint, until it is resumed."""
        lifecycle.pause(self._database, self.id)

    def resume(
        self,
        *,
        here: bool = False,
        processes: int | None = None,
        restart: bool = False,
        keep_work: bool = False,
        problem: "Given | None" = None,
        failed: bool = False,
        precision: float | str | None = None,
        max_cpu: Duration | None = None,
        trust: Trust = False,
    ) -> Self:
        """Let the workers go on with a paused or failed job, and return it.

        here       Also solve it on this machine, with so many `processes`.
        restart    Drop its work, and start again with the edited code.
        keep_work  Keep its work, and go on with the edited code.
        problem    The edited code, as a class or a file. The default is the submitted file.
        failed     Run its failed seeds again, even if it is done.
        precision  Refine an estimate until it has this precision, even if it is done.
        max_cpu    Its budget from now on. By default, it is granted as much CPU time again.
        trust      First sign another key's job with your key. True signs it unseen. A function
                   gets the job's `files`, `params`, `configs` and `inputs`, and decides.
        """
        how = Resumption(here, restart, keep_work, problem, failed, precision, max_cpu, trust)
        how.carry_out(self._backend, [self.id], processes)
        return self

    def cancel(self) -> None:
        """End the job for good, keeping what it has found."""
        lifecycle.cancel(self._database, self.id)

    def delete(self) -> None:
        """Remove the job with all its results and solutions. `Client.compact` frees the space."""
        deletion.delete_job(self._database, self.id)

    # Its results

    def results(self, *, limit: int | None = None, offset: int = 0) -> list[Record]:
        """Return a row for each branch: a first move, an instance, a run or a round."""
        return as_table(list(self.iter_results(limit=limit, offset=offset)))

    def iter_results(self, *, limit: int | None = None, offset: int = 0) -> Iterator[Record]:
        """Yield the rows of `results`, in constant memory."""
        refuse_negative(limit, offset)
        job = self._stored
        return job.checked_at_end(islice(job.results(offset), limit))

    def counts(self) -> list[Record]:
        """Return a row for each value of the plug-in's `@count_by`, ascending: `by` and `count`."""
        return as_table(list(triangles.rows([triangles.JobCounts.read(self._stored)])))

    def configurations(self) -> list[Record]:
        """List an experiment's configurations. A search has none."""
        job = self._stored
        return list(job.configs.values()) if job.kind.seeded else []

    def history(self, seed: int, *, plot: FilePath | None = None) -> list[Record]:
        """Return a row for each improvement in this seed's run of each configuration.

        `plot` is a PNG, SVG or PDF file in which to draw them too.
        """
        from ..stats.history import history

        steps = history(self._stored, seed)
        if plot is not None:
            from ..render import figures, history_plot

            figures.save(history_plot.draw(steps, seed), plot)
        return as_table(steps)

    def settings(self) -> list[Record]:
        """List the settings that `extend` takes, as `Client.problem` lists a problem's options."""
        from . import experiments

        return experiments.describe_settings(self._stored)

    def extend(
        self,
        options: OptionsByName = None,
        /,
        *,
        here: bool | None = None,
        name: str | None = None,
        priority: int | None = None,
        processes: int | None = None,
        **named: Any,
    ) -> "Job":
        """Return a new job that has this experiment's seeds and settings, and also those given.

        It has this job's code and a copy of its runs. Workers make the others, or with `here` this
        machine does: `job.extend(seeds="31-100", population=200, here=True)`.
        """
        from . import experiments

        keywords = {"here": here, "name": name, "priority": priority, "processes": processes}
        return Job(
            self._backend, experiments.extend(self._backend, self._stored, options, named, keywords)
        )

    def replay(
        self,
        seed: int,
        *,
        config: int | None = None,
        pdb: bool = False,
        problem: "Given | None" = None,
        quiet: bool = False,
    ) -> Record:
        """Repeat one run in the foreground, and tell whether it ends the `same` as it is stored.

        config   The number of its configuration, from 1, if the job has several.
        pdb      Open Python's debugger at an error. `breakpoint()` works either way.
        problem  Edited code, as a class or a file, to use in place of the stored code.
        quiet    Send what the run prints to standard error.
        """
        from . import experiments

        return experiments.replay(self._stored, seed, config, problem, pdb=pdb, quiet=quiet)

    def verify(
        self,
        *,
        recount: bool = False,
        sample: float | str | None = None,
        seed: int | None = None,
        processes: int | None = None,
    ) -> list[Record]:
        """Audit the job. Return a row for each check: its `outcome` is ok, skipped or mismatch.

        With `recount`, also solve it again here, as a new job, by another algorithm. With `sample`,
        such as 0.1 or "10%", recount that share of it on other workers. `seed` picks the parts.
        """
        from .verifying import verify

        return as_table(verify(self._backend, self.id, recount, sample, seed, processes))

    # Its stored solutions

    def solutions(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
        sample: int | None = None,
        seed: int | None = None,
    ) -> list[Record]:
        """Return the stored solutions that meet every condition, always in the same order.

        `where` is an expression such as "r4c2=15 and not closed", a function of a solution, or a
        list of those. `distinct` gives one match of each symmetry class, and `sample` so many of
        the matches at random, which a `seed` repeats. A job that holds only some of its solutions
        is refused without `partial`, unless a `keep` or a `limit` that you chose has cut them.
        """
        from . import solutions

        query = Query(where, distinct, limit, offset, partial, sample, seed)
        return as_table(list(solutions.records(self._stored, query)))

    def iter_solutions(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
        sample: int | None = None,
        seed: int | None = None,
    ) -> Iterator[Record]:
        """Yield the rows of `solutions`, in constant memory."""
        from . import solutions

        return solutions.records(
            self._stored, Query(where, distinct, limit, offset, partial, sample, seed)
        )

    def iter_solutions_csv(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
        sample: int | None = None,
        seed: int | None = None,
        cells: bool = False,
    ) -> Iterator[str]:
        """Yield `solutions` as lines of CSV, the header first. `cells` gives each cell a column."""
        from . import solutions
        from .cells import CellTable

        query = Query(where, distinct, limit, offset, partial, sample, seed)
        return (
            CellTable(self._stored, query).as_csv()
            if cells
            else solutions.as_csv(self._stored, query)
        )

    def to_pandas(self, where: Where = (), **selection: Any) -> "DataFrame":
        """Return a table of `solutions`, whose keywords it takes, with a column for each cell."""
        from .cells import CellTable

        return CellTable(self._stored, Query(where, **selection)).to_pandas()

    def to_parquet(self, path: FilePath, where: Where = (), **selection: Any) -> int:
        """Write the table of `to_pandas` to a Parquet file, in constant memory. Count its rows."""
        from .cells import CellTable

        return CellTable(self._stored, Query(where, **selection)).write_parquet(path)

    def count_solutions(
        self, where: Where = (), *, distinct: bool = False, partial: bool = False
    ) -> int:
        """Count the stored solutions that match. A job that holds only some needs `partial`."""
        from .selection import Selection

        return Selection(self._stored, Query(where, distinct, partial=partial)).count()

    def group_solutions(self, by: Where, where: Where = (), **selection: Any) -> list[Record]:
        """Count the matches for each value of an expression or a function: `by` and `count`.

        Given a list of those, `by` is a list too. It takes the keywords of `solutions`, of which
        `limit` and `offset` apply to the rows. A job that holds only some needs `partial`.
        """
        from . import solutions

        return as_table(solutions.groups(self._stored, Query(where, **selection), by))

    def solution_names(self) -> Record:
        """Return a sentence on the `names` in expressions, and examples: `where`, `group_by`."""
        from . import solutions

        return solutions.names(self._stored)

    def conditions_of(self, results: Iterable[Record]) -> list[str | None]:
        """Return, for each of these rows of `results`, the `where` that picks its stored solutions.

        It is empty for a row that has them all, and None if there is no solution or no condition.
        """
        from . import solutions

        return solutions.conditions_of_results(self._stored, results, self.result["count"])

    def iter_pictures(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        partial: bool = False,
        sample: int | None = None,
        seed: int | None = None,
    ) -> Iterator[tuple[str, "Picture"]]:
        """Yield a caption and a picture for each of `solutions`, as data for you to lay out."""
        from . import solutions

        return solutions.pictures(
            self._stored, Query(where, distinct, limit, offset, partial, sample, seed)
        )

    def draw(
        self,
        path: FilePath,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
        sample: int | None = None,
        seed: int | None = None,
        animate: bool = False,
    ) -> Record:
        """Draw solutions in an SVG, PNG, PDF or GIF file: 12 by default, and at most 100.

        `animate` makes a tour draw itself in an SVG, as it always does in a GIF. Return how many
        are `drawn`, and whether `more` match.
        """
        from . import solutions

        query = Query(where, distinct, limit, offset, True, sample, seed)
        return solutions.draw(self._stored, query, path, animate=animate)

    # Its code, and what that has printed

    def code(self, folder: FilePath | None = None) -> Record:
        """Describe the job's stored files and the versions that ran it, as `vuelta code` does.

        With a new `folder`, also write the files there.
        """
        from ..stored_code import provenance

        if folder is not None:
            provenance.write(self._stored, Path(folder))
        return provenance.record(self._stored)

    def files(self) -> dict[str, bytes]:
        """Return the content of each file of the job's stored code, by its path."""
        from ..stored_code import provenance

        return provenance.files(self._stored)

    def command(self) -> str | None:
        """Return the command line that repeats the job.

        There is none for a class, nor for a job of release 0.1.0 whose plug-in is not here.
        """
        from ..stored_code import provenance

        return text.command(self.status(), *provenance.command(self._stored))

    def logs(self, *, seed: int | None = None, last: int | None = None) -> list[Record]:
        """Return a row for each line that the job's code has printed, or for the `last` so many."""
        if last is not None:
            refuse_negative(last, 0)
            return as_table(following.last_log_lines(self._stored, seed, last))
        return as_table(list(self.iter_logs(seed=seed)))

    def iter_logs(self, *, seed: int | None = None, follow: bool = False) -> Iterator[Record]:
        """Yield the rows of `logs`. With `follow`, go on while the job is queued or running."""
        return following.log_lines(self._stored, seed, follow=follow)
