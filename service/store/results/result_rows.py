"""Reading a job's rows: its results, its runs and its instances."""

import heapq
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import select

from ...contract.fitness import int_if_whole
from ...errors import InputError, VueltaError
from ...jobs.code.history import CodeHistory
from ...jobs.instances import InstanceCache
from ...jobs.kinds import kind_of
from ...jobs.planning.seeds import Seeds
from ...jobs.records import Record, ResultRow
from ...jobs.results.exactness import marked_inexact
from ...jobs.spec import FINAL
from ..columns import as_stored
from ..database import bulk
from ..database.transactions import Database
from ..jobs import job_rows
from ..jobs.instances import in_order, page
from ..tables import job, result, run
from . import tallies

if TYPE_CHECKING:
    from ...algorithms.exact_cover.dlx_file import DlxFile
    from ...contract.problem import Instance
    from ...contract.variables import NamedVariables
    from ...jobs.planning.plans import Plan

RUN_COLUMNS = (
    "solved",
    "false_optimum",
    "best_fitness",
    "generations",
    "evaluations",
    "cpu_seconds",
    "best",
    "metrics",
)

Row = TypeVar("Row")


class StoredJob:
    """One job in one database, for reading. Rows are streamed, in constant memory."""

    def __init__(self, database: Database, job_id: int) -> None:
        self.database, self.id = database, job_id
        row = job_rows.read(database, job_id)
        self.spec, self._token = job_rows.spec_of(row), row.token
        self.doubt: str | None = row.doubt
        self.history = CodeHistory.of(row.code_history)
        self.kind = kind_of(self.spec)
        self.files = job_rows.files(database, job_id) if self.spec.has_files else []

    @cached_property
    def option_file(self) -> "DlxFile | None":
        """The file of an exact cover, whose options the job's solutions give by number."""
        if not self.spec.option_file:
            return None
        from ...algorithms.exact_cover.dlx_file import DlxFile

        return DlxFile.of(next(each for each in self.files if each.hash == self.spec.option_file))

    @cached_property
    def variables(self) -> "NamedVariables | None":
        if self.spec.variables is None:
            return None
        from ...contract.variables import NamedVariables

        return NamedVariables(self.spec.variables)

    def plan(self) -> "Plan":
        """Return the stored plan. It is read just once, so what is verified is what is used."""
        return self._plan

    @cached_property
    def _plan(self) -> "Plan":
        from ...jobs.planning.plans import Plan

        return Plan(self.spec, list(self.instances()), self.files)

    def results(self, offset: int = 0) -> Iterator[Record]:
        """Yield a row for each branch, as `vuelta results` shows it."""
        rows = self.kind.results(self, offset)
        return map(marked_inexact, rows) if self.doubt else rows

    def checked_at_end(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass rows on, and then raise if the job has changed or gone.

        Rows are read a page at a time, so a deletion meanwhile would look like their end.
        """
        yield from rows
        self.require_unchanged()

    def require_unchanged(self) -> None:
        with self.database.read() as connection:
            self.require_token(connection.scalar(select(job.c.token).where(job.c.id == self.id)))

    def require_token(self, token: int | None) -> None:
        """Raise unless the job's present token, which is None if it is gone, is the one it had."""
        if token != self._token:
            change = "deleted" if token is None else "changed by `resume`"
            raise VueltaError(f"job {self.id} was {change} while it was being read")

    def require_experiment(self, advice: str, seed: int | None = None) -> None:
        """Refuse a search, saying what to do instead, or an experiment that lacks this seed."""
        if not self.kind.seeded:
            raise InputError(f"job {self.id} is a search, with no seeds: {advice}")
        if seed is None or self.spec.is_imported:
            return
        if not any(first <= seed <= last for first, last in self.spec.seeds):
            raise InputError(f"job {self.id} has no seed {seed}: it has {Seeds(self.spec.seeds)}")

    def was_stored_by(self, code: str) -> bool:
        """Tell whether this very code has written all the job's rows."""
        return code == self.spec.code and not self.history.is_mixed(code)

    def result_rows(self, offset: int = 0) -> Iterator[ResultRow]:
        """Yield the stored rows and, while the job is unfinished, those that its tallies give."""
        with self.database.read() as connection:
            final = job_rows.fetch(connection, self.id).state in FINAL
            live = [] if final else list(tallies.add_up(connection, self.id, self.spec).rows)
        query = select(*(result.c[name] for name in ResultRow._fields))
        query, skipped = query.where(result.c.job_id == self.id), 0 if live else offset
        rows = bulk.pages(self.database, query, [result.c.branch], skipped)
        tallied = {row.branch for row in live}  # The job may end, and store them, while this reads.
        stored = (ResultRow(*row) for row in rows if row.branch not in tallied)
        return islice(heapq.merge(stored, live, key=lambda row: row.branch), offset - skipped, None)

    def runs(
        self, columns: Sequence[str] = RUN_COLUMNS, offset: int = 0, **only: int
    ) -> Iterator[Record]:
        """Yield the finished runs by configuration and seed, each with its `error`.

        `only` picks one `config` or `seed`. If several versions of a plug-in made the runs, each
        has its `code`.
        """
        order, keys = (run.c.config, run.c.seed), (*columns, "error", "exact_fitness")
        if self.history.is_mixed(self.spec.code):
            keys += ("code",)
        query = select(*order, *(run.c[name] for name in keys)).where(run.c.job_id == self.id)
        query = query.where(*(run.c[key] == value for key, value in only.items()))
        unchecked = {key: None for key in ("solved", "false_optimum") if key in columns}
        unknown = {key: None for key in ("best_fitness", "best") if key in columns}
        rows = bulk.pages(self.database, query, order, offset)
        for config, seed, *values in self.checked_at_end(rows):
            record = {"config": self.configs[config], "seed": seed}
            record.update(zip(keys, values, strict=True))
            exact_fitness = record.pop("exact_fitness")
            if "best_fitness" in record:
                record["best_fitness"] = exact_fitness or int_if_whole(record["best_fitness"])
            if "code" in record:
                record["code"] = self.code_of_run(record["code"])
            if "metrics" in record:
                record["metrics"] = record["metrics"] or {}
            if not self.spec.has_checker:
                record |= unchecked
            yield record if record["error"] is None else record | unknown

    def run_pages(self, names: Sequence[str]) -> Iterator[dict[str, Sequence[Any]]]:
        """Yield the runs a page at a time, by column and as stored: 5 times as quick as `runs`."""
        names, read = ["config", "seed", *names], partial(self.database.read, by_index=True)
        columns = [as_stored(run.c[name]) for name in names]
        query = select(*columns).where(run.c.job_id == self.id)
        for rows in self.checked_at_end(bulk.page_lists(read, query, (run.c.config, run.c.seed))):
            yield dict(zip(names, zip(*rows, strict=True), strict=True))

    def code_of_run(self, stored: str | None) -> str:
        """Return the fingerprint of the code that made a run, given the run's column `code`."""
        if not self.history.is_mixed(self.spec.code):
            return self.spec.code
        return stored or self.history.first_code or self.spec.code

    def was_given(self, setting: str, config: int) -> bool:
        """Tell whether the user gave a configuration's setting, or left it at its default."""
        is_listed = setting in self.spec.params or self.spec.is_imported
        return is_listed and (setting, config) not in self._defaulted

    @cached_property
    def _defaulted(self) -> set[tuple[str, int]]:
        return {(name, each) for name, numbers in self.spec.defaulted.items() for each in numbers}

    @cached_property
    def configs(self) -> dict[int, Record]:
        """An experiment's configurations, by their numbers."""
        return {at: json.loads(each.data) for at, each in enumerate(self.plan().instances, 1)}

    def instances(self) -> "Iterator[Instance]":
        return in_order(self.database, self.id)

    def instance_cache(self) -> InstanceCache:
        if self.spec.code_hash:
            return InstanceCache(self.plan().page)
        return InstanceCache(partial(page, self.database, self.id))
