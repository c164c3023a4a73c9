"""Reading a job's rows: its results, its runs and its instances."""

import heapq
import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select

from ..jobs.instances import InstanceCache
from ..jobs.kinds import kind_of
from ..jobs.records import Record, ResultRow
from ..jobs.spec import FINAL
from . import bulk, jobs, tallies
from .database import Database
from .tables import result, run

if TYPE_CHECKING:
    from ..jobs.plans import Plan

RUN_FIGURES = "solved", "false_optimum", "best_fitness", "generations", "evaluations", "cpu_seconds"


class StoredJob:
    """One job in one database, for reading. Rows are streamed, in constant memory."""

    def __init__(self, database: Database, job_id: int) -> None:
        self.database, self.id = database, job_id
        self.spec = jobs.spec(database, job_id)
        self.kind = kind_of(self.spec)
        self.files = jobs.files(database, job_id) if self.spec.has_files else []

    def plan(self) -> "Plan":
        """What was stored."""
        from ..jobs.plans import Plan
        from ..problems.contract.problem import Instance

        return Plan(self.spec, [Instance(*row[1:]) for row in self.instances()], self.files)

    def results(self) -> Iterator[Record]:
        """A row for each branch, as `vuelta results` shows it."""
        return self.kind.results(self)

    def result_rows(self) -> Iterator[ResultRow]:
        """The stored rows and, while the job is unfinished, those that its tallies add up to."""
        with self.database.read() as connection:
            final = jobs.fetch(connection, self.id).state in FINAL
            live = [] if final else tallies.add_up(connection, self.id, self.spec).rows
        query = select(*(result.c[name] for name in ResultRow._fields))
        rows = bulk.pages(self.database, query.where(result.c.job_id == self.id), [result.c.branch])
        tallied = {row.branch for row in live}  # The job may end, and store them, while this reads.
        stored = (ResultRow(*row) for row in rows if row.branch not in tallied)
        return heapq.merge(stored, live, key=lambda row: row.branch)

    def runs(self, columns: Sequence[str] = RUN_FIGURES, **only: int) -> Iterator[Record]:
        """Finished runs, by configuration and seed. `only` picks one `config` or `seed`."""
        order = run.c.config, run.c.seed
        query = select(*order, *(run.c[name] for name in columns)).where(run.c.job_id == self.id)
        query = query.where(*(run.c[key] == value for key, value in only.items()))
        configs = {row.number: json.loads(row.data) for row in self.instances()}
        keys = "seed", *columns
        for config, *values in bulk.pages(self.database, query, order):
            record = {"config": configs[config], **dict(zip(keys, values, strict=True))}
            if "best_fitness" in record:
                record["best_fitness"] = int_if_whole(record["best_fitness"])
            yield record

    def instances(self) -> Iterator[jobs.AnyRow]:
        return jobs.instances(self.database, self.id)

    def instance_cache(self) -> InstanceCache:
        return InstanceCache(partial(jobs.instance_page, self.database, self.id))


def int_if_whole(number: float) -> float:
    """So that JSON shows a fitness of 162 as 162, and not as 162.0."""
    return int(number) if number == int(number) else number
