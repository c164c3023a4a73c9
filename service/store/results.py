"""A job's result rows: by first move, by instance or by seed."""

import heapq
import json
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from ..jobs.records import BEST_KEYS, FINAL, Kind, ResultRow, Spec
from . import bulk, jobs, tallies
from .database import Database
from .tables import result, run

Record = dict[str, Any]
RUN_FIGURES = "solved", "false_optimum", "best_fitness", "generations", "evaluations", "cpu_seconds"


def results(database: Database, job_id: int, spec: Spec) -> Iterator[Record]:
    if spec.kind == Kind.SEEDS:
        return runs(database, job_id)
    rows = result_rows(database, job_id, spec)
    if spec.kind == Kind.MOVES:
        return ({"branch": spec.first_moves[row.branch - 1][1], **_figures(row)} for row in rows)
    unknown = dict.fromkeys(BEST_KEYS if spec.find == "best" else ())
    return _by_instance(rows, jobs.instances(database, job_id), unknown)


def result_rows(database: Database, job_id: int, spec: Spec) -> Iterator[ResultRow]:
    """The stored rows and, while the job is unfinished, those that its tallies come to."""
    with database.read() as connection:
        final = jobs.fetch(connection, job_id).state in FINAL
        live = [] if final else tallies.add_up(connection, job_id, spec).rows
    query = select(*(result.c[name] for name in ResultRow._fields)).where(result.c.job_id == job_id)
    tallied = {row.branch for row in live}  # The job may end, and store them, while this reads.
    rows = bulk.pages(database, query, [result.c.branch])
    stored = (ResultRow(*row) for row in rows if row.branch not in tallied)
    return heapq.merge(stored, live, key=lambda row: row.branch)


def runs(
    database: Database, job_id: int, columns: Sequence[str] = RUN_FIGURES, **only: int
) -> Iterator[Record]:
    """Finished runs, by configuration and seed; `only` picks one `config` or `seed`."""
    order = run.c.config, run.c.seed
    query = select(*order, *(run.c[name] for name in columns)).where(run.c.job_id == job_id)
    query = query.where(*(run.c[key] == value for key, value in only.items()))
    configs = {row.number: json.loads(row.data) for row in jobs.instances(database, job_id)}
    for config, *values in bulk.pages(database, query, order):
        record = {"config": configs[config], **dict(zip(("seed", *columns), values, strict=True))}
        if "best_fitness" in record:
            record["best_fitness"] = whole(record["best_fitness"])
        yield record


def whole(number: float) -> float:
    """A whole fitness is an integer in JSON."""
    return int(number) if number == int(number) else number


def _by_instance(
    rows: Iterator[ResultRow], instances: Iterator[jobs.AnyRow], unknown: Record
) -> Iterator[Record]:
    for row in rows:
        instance = next(each for each in instances if each.number == row.branch)
        yield {
            "instance": row.branch,
            "name": instance.name,
            "line": instance.line,
            "outcome": row.outcome,
            **unknown | (row.details or {}),
            **_figures(row),
            "message": row.message,
        }


def _figures(row: ResultRow) -> Record:
    cpu_seconds = round(row.cpu_seconds, 6)
    return {"count": row.count, "exact": row.exact, "nodes": row.nodes, "cpu_seconds": cpu_seconds}
