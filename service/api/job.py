"""A stored job, as the Python API shows it."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from ..errors import InputError, UnreachableError, VueltaError
from ..jobs.filters import COLUMNS, Parser
from ..jobs.records import ACTIVE, FINAL, Spec, State
from ..store import jobs, lifecycle, results, solutions, status
from ..store.solutions import Selection
from .local_worker import LocalWorker

if TYPE_CHECKING:
    from .client import Client

Record = dict[str, Any]
Onlooker = Callable[[Record], None]
Where = str | Iterable[str]

# Waiting looks at a job after a pause that grows with the time already waited.
SHORTEST_PAUSE_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 0.25

log = logging.getLogger("vuelta")


class Job:
    """Whatever is read from it comes fresh from the database."""

    def __init__(self, client: "Client", id: int) -> None:
        self.id = id
        self._client = client
        self._database = client._database

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

    @property
    def state(self) -> str:
        with self._database.read() as connection:
            return str(jobs.fetch(connection, self.id).state)

    @property
    def result(self) -> Record:
        result: Record = self.status()["result"]
        return result

    def status(self) -> Record:
        """What `vuelta status --json` prints."""
        return status.status(self._database, self.id)

    def wait(self, timeout: float | None = None) -> Self:
        """Return when the job is done, failed or cancelled, or raise `TimeoutError`."""
        return self._wait(timeout)

    def pause(self) -> None:
        lifecycle.pause(self._database, self.id)

    def resume(self, *, here: bool = False, processes: int | None = None) -> Self:
        """Let workers go on with a paused or failed job. With `here`, also solve it here."""
        if not here:
            lifecycle.resume(self._database, self.id)
            self._client._announce(self.id)
            return self
        with self._client._leash(processes) as worker:
            return self._reopen()._work(worker)

    def cancel(self) -> None:
        lifecycle.cancel(self._database, self.id)

    def delete(self) -> None:
        lifecycle.remove(self._database, self.id)

    def results(self) -> list[Record]:
        """A row per branch: first move, instance or seed."""
        return list(self._results())

    def solutions(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Record]:
        return list(self.iter_solutions(where, distinct=distinct, limit=limit, offset=offset))

    def iter_solutions(
        self,
        where: Where = (),
        *,
        distinct: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> Iterator[Record]:
        """As `solutions`, in constant memory."""
        rows = self._solution_rows(self._select(where, distinct), limit, offset)
        shown = COLUMNS[self._spec.kind]
        return (dict(zip(shown, row, strict=False), solution=json.loads(row[3])) for row in rows)

    def count_solutions(self, where: Where = (), *, distinct: bool = False) -> int:
        return solutions.count(self._database, self._select(where, distinct))

    def history(self, seed: int) -> list[Record]:
        """The improvements of one seed's run, for each configuration."""
        from ..stats.history import history

        return history(self._database, self.id, seed)

    def verify(self) -> list[Record]:
        """Audit the job: a row per check, whose `outcome` is `ok`, `skipped` or `mismatch`."""
        from ..verify.audit import audit

        return audit(self._database, self.id)

    @cached_property
    def _spec(self) -> Spec:
        return jobs.spec(self._database, self.id)

    def _results(self) -> Iterator[Record]:
        return results.results(self._database, self.id, self._spec)

    def _select(self, where: Where, distinct: bool) -> Selection:
        """Read the conditions, and warn if the stored solutions are not all there are."""
        spec = self._spec
        if spec.find == "count":
            raise InputError(
                f"job {self.id} only counted: run it with --find all to store solutions"
            )
        conditions = []
        if texts := [where] if isinstance(where, str) else list(where):
            valid = (
                each.data for each in jobs.instances(self._database, self.id) if not each.error
            )
            sample = next(solutions.rows(self._database, Selection(self.id)), None)
            parser = Parser(spec, valid, json.loads(sample.solution) if sample else None)
            conditions = [parser.parse(text) for text in texts]
        if shortfall := self._shortfall():
            log.warning("job %d %s", self.id, shortfall)
        return Selection(self.id, conditions, distinct)

    def _shortfall(self) -> str | None:
        shown = self.status()
        result = shown["result"]
        if shown["state"] != State.DONE:
            return f"is {shown['state']}: this covers only the solutions stored so far"
        if shown["find"] == "all" and result["stored"] < result["count"]:
            kept = f"{result['stored']:,} of its {result['count']:,} solutions"
            return f"kept only {kept}: this covers just those (--keep stores more)"
        if shown["find"] == "all" and not result["exact"]:
            return f"stopped at --limit {shown['limit']}: this covers only part of the solutions"
        return None

    def _solution_rows(
        self, selection: Selection, limit: int | None, offset: int
    ) -> Iterator[jobs.AnyRow]:
        if offset < 0 or (limit or 0) < 0:
            raise InputError("neither a limit nor an offset can be negative")
        return islice(solutions.rows(self._database, selection, offset), limit)

    def _reopen(self) -> Self:
        from ..problems import registry

        if self._spec.tree not in registry.get(self._spec.problem).trees:
            raise InputError(f"job {self.id} needs {self._spec.tree}, which this version lacks")
        if self.state != State.DONE:
            lifecycle.resume(self._database, self.id)
        return self

    def _work(self, worker: LocalWorker, onlooker: Onlooker | None = None) -> Self:
        """Have a local worker solve the job. An interrupt checkpoints and pauses it."""
        try:
            if self.state in ACTIVE:
                worker.assign(self.id)
            self._follow((*FINAL, State.FAILED, State.PAUSED), None, onlooker, worker)
        except KeyboardInterrupt:
            if self.state in ACTIVE:
                self.pause()
            raise
        if self.state in FINAL:
            worker.dismiss()
        return self

    def _wait(self, timeout: float | None, onlooker: Onlooker | None = None) -> Self:
        if self.state == State.PAUSED:
            log.warning("job %d is paused: `vuelta resume %d` lets it go on", self.id, self.id)
        return self._follow((*FINAL, State.FAILED), timeout, onlooker)

    def _follow(
        self,
        ends: tuple[State, ...],
        timeout: float | None,
        onlooker: Onlooker | None = None,
        worker: LocalWorker | None = None,
    ) -> Self:
        began, outage = time.monotonic(), False
        while True:
            try:
                if (state := self.state) in ends:
                    return self
                if onlooker:
                    onlooker(self.status())
                outage = False
            except UnreachableError as error:
                state = "out of reach"
                if not outage:
                    log.warning("%s; waiting for it", error)
                outage = True
            if worker and not worker.alive:
                raise VueltaError(f"the worker has died: `vuelta resume {self.id} --here` goes on")
            waited = time.monotonic() - began
            if timeout is not None and waited >= timeout:
                raise TimeoutError(f"job {self.id} is still {state} after {timeout:g} s")
            time.sleep(min(max(waited / 50, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))
