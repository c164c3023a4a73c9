"""`Job`: a stored job's state, its results, and the calls that pause, resume or check it."""

from collections.abc import Iterator
from typing import Self

from ..errors import InputError
from ..jobs.records import Record
from ..jobs.spec import State
from ..store import deletion, lifecycle, status
from ..store.results import StoredJob
from .backend import Backend
from .solutions import FilePath, Solutions


class Job(Solutions):
    """Get one from a `Client`. Whatever is read from it comes fresh from the database."""

    def __init__(self, backend: Backend, id: int) -> None:
        super().__init__(backend.database, id)
        self._backend = backend

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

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
        """Return when the job is done, failed or cancelled, or raise `TimeoutError`."""
        self._backend.wait(self.id, timeout)
        return self

    def pause(self) -> None:
        lifecycle.pause(self._database, self.id)

    def resume(self, *, here: bool = False, processes: int | None = None) -> Self:
        """Let workers go on with a paused or failed job. With `here`, also solve it here."""
        if here:
            self._backend.solve_here(self._resume_if_runnable_here, processes)
        else:
            lifecycle.resume(self._database, self.id)
            self._backend.wake_a_worker(self.id)
        return self

    def cancel(self) -> None:
        lifecycle.cancel(self._database, self.id)

    def delete(self) -> None:
        deletion.delete_job(self._database, self.id)

    def results(self) -> list[Record]:
        """A row for each branch: first move, instance or run."""
        return list(self.iter_results())

    def iter_results(self) -> Iterator[Record]:
        """As `results`, in constant memory."""
        return self._stored.results()

    def configurations(self) -> list[Record]:
        """The configurations of an experiment. A search has none."""
        return list(self._stored.kind.configurations(self._stored))

    def history(self, seed: int, *, plot: FilePath | None = None) -> list[Record]:
        """The improvements of one seed's run, for each configuration."""
        from ..stats.history import history

        steps = history(self._stored, seed)
        if plot is not None:
            from ..render import figures, plots

            figures.save(plots.history(steps, seed), plot)
        return steps

    def verify(self, *, recount: bool = False, processes: int | None = None) -> list[Record]:
        """Audit the job: a row for each check, whose `outcome` is `ok`, `skipped` or `mismatch`.

        With `recount`, also solve it again here, as a new job, by another algorithm.
        """
        from ..verify.audit import audit

        checks = audit(self._stored)
        if recount and self.state == State.DONE:
            checks.append(self._recount(processes))
        return checks

    def _recount(self, processes: int | None) -> Record:
        from ..verify import checks, recount

        plan = recount.plan_recount(self._stored)
        if not plan:
            return checks.skipped("recount", "the stored solution is its own proof")
        name = f"recount of job {self.id}"
        again = self._backend.solve_here(lambda: self._backend.store(plan, name), processes)
        return recount.compare(self._stored, StoredJob(self._database, again))

    def _resume_if_runnable_here(self) -> int:
        from ..problems import registry

        spec = self._stored.spec
        if spec.tree not in registry.get(spec.problem).trees:
            raise InputError(f"job {self.id} needs {spec.tree}, which this version lacks")
        if self.state != State.DONE:
            lifecycle.resume(self._database, self.id)
        return self.id
