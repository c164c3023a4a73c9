"""`Job`: a stored job's state, its results, and the calls that pause, resume or check it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..inputs.durations import Duration
from ..jobs.records import Record
from ..render import html, text
from ..store.jobs import activity, deletion, disk, status
from ..store.queue import lifecycle
from . import logs
from .backend import Backend
from .notebook import as_table
from .resuming import Resumption, Trust
from .solutions import FilePath, Solutions, refuse_negative

if TYPE_CHECKING:
    from ..catalogue.lookup import Given


class Job(Solutions):
    """Get one from a `Client`. Whatever is read from it comes fresh from the database."""

    def __init__(self, backend: Backend, id: int) -> None:
        super().__init__(backend.database, id)
        self._backend = backend

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

    def _repr_html_(self) -> str:
        return html.job(self.status())

    @property
    def state(self) -> str:
        return self._backend.state(self.id).value

    @property
    def result(self) -> Record:
        result: Record = self.status()["result"]
        return result

    def status(self) -> Record:
        """What `vuelta status --json` prints."""
        return status.status(self._database, self.id)

    def wait(self, timeout: float | None = None) -> Self:
        """Return when it is done, failed, cancelled or out of budget, or raise `TimeoutError`."""
        self._backend.wait(self.id, timeout)
        return self

    def pause(self) -> None:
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
        """Let workers go on with a paused or failed job. With `here`, also solve it here.

        It keeps its code, unless `restart` or `keep_work` takes the edited file, or the class or
        file in `problem`. With `failed`, its failed seeds are run again, even if it is done. With
        `precision`, an estimate goes on until it has that. A job with a budget is granted as much
        CPU time again, or `max_cpu` from now on. `trust` first signs another key's job with yours.
        """
        resumption = Resumption(
            here, restart, keep_work, problem, failed, precision, max_cpu, trust
        )
        resumption.carry_out(self._backend, [self.id], processes)
        return self

    def cancel(self) -> None:
        lifecycle.cancel(self._database, self.id)

    def delete(self) -> None:
        deletion.delete_job(self._database, self.id)

    def results(self, *, limit: int | None = None, offset: int = 0) -> list[Record]:
        """A row for each branch: first move, instance or run."""
        return as_table(list(self.iter_results(limit=limit, offset=offset)))

    def iter_results(self, *, limit: int | None = None, offset: int = 0) -> Iterator[Record]:
        """As `results`, in constant memory."""
        refuse_negative(limit, offset)
        job = self._stored
        return job.checked_at_end(islice(job.results(offset), limit))

    def logs(self, *, seed: int | None = None) -> list[Record]:
        """What its code has printed or logged: a row for each line."""
        return as_table(list(self.iter_logs(seed=seed)))

    def iter_logs(self, *, seed: int | None = None, follow: bool = False) -> Iterator[Record]:
        """As `logs`. With `follow`, it goes on for as long as the job is queued or running."""
        return logs.lines(self._stored, seed, follow=follow)

    def code(self, folder: FilePath | None = None) -> Record:
        """What `vuelta code --json` prints. It also writes the files, if given a new `folder`."""
        from ..job_code import provenance

        if folder is not None:
            provenance.write(self._stored, Path(folder))
        return provenance.record(self._stored)

    def command(self) -> str:
        """The command line that repeats it."""
        from ..job_code import provenance

        return text.command(self.status(), *provenance.command(self._stored))

    def throughput(self) -> list[Record]:
        """The speed of all its workers together, over up to 64 periods."""
        return as_table(activity.throughput(self._database, self.id))

    def disk_usage(self) -> Record:
        """About how many `bytes` it takes, and how many of those its largest parts do."""
        return disk.of_job(self._database, self.id)

    def configurations(self) -> list[Record]:
        """The configurations of an experiment. A search has none."""
        return list(self._stored.kind.configurations(self._stored))

    def history(self, seed: int, *, plot: FilePath | None = None) -> list[Record]:
        """The improvements of one seed's run, for each configuration."""
        from ..stats.history import history

        steps = history(self._stored, seed)
        if plot is not None:
            from ..render import figures, history_plot

            figures.save(history_plot.draw(steps, seed), plot)
        return as_table(steps)

    def verify(
        self,
        *,
        recount: bool = False,
        sample: float | str | None = None,
        seed: int | None = None,
        processes: int | None = None,
    ) -> list[Record]:
        """Audit the job: a row for each check, whose `outcome` is `ok`, `skipped` or `mismatch`.

        With `recount`, also solve it again here, as a new job, by another algorithm. With `sample`,
        such as 0.1 or "10%", recount that share of it on other workers. `seed` picks the parts.
        """
        from .verifying import verify

        return as_table(verify(self._backend, self.id, recount, sample, seed, processes))
