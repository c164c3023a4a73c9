"""What a spot check reads: a finished job's subtotals, and which workers counted each piece."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from sqlalchemy import select

from ...contract.spans import Path
from ...jobs.code.runnable import Abilities
from ...jobs.planning.seeds import Seeds
from ...jobs.records import Record, StoredTally
from ...jobs.spec import Spec
from ..database import bulk
from ..database.transactions import Database
from ..queue import pieces
from ..results import tallies
from ..results.result_rows import StoredJob
from ..tables import effort, is_alive, job, piece, run, worker

RUN_FIGURES = "solved", "best_fitness", "exact_fitness", "generations", "evaluations"


class CountedPiece(NamedTuple):
    origin: Path
    end: Path
    workers: frozenset[int]
    """The ids of the workers that have committed a slice of the piece."""


class Subtotal(NamedTuple):
    """What a finished job has stored for one instance or run."""

    branch: int
    cpu_seconds: float
    figures: Record | None
    """The figures that any repetition must give, or None for a failed run."""


def counted_pieces(database: Database, job_id: int) -> list[CountedPiece]:
    """List a job's pieces in depth-first order.

    Format 1 does not say who counted a piece, so there each piece gets all the job's workers.
    """
    with database.read() as connection:
        query = select(piece.c.origin, piece.c.end, piece.c.workers).where(piece.c.job_id == job_id)
        rows = sorted(connection.execute(query).all(), key=lambda row: row.origin)
        if connection.scalar(select(job.c.digest).where(job.c.id == job_id)):
            return [CountedPiece(*row[:2], pieces.workers_in(row.workers)) for row in rows]
        everyone = frozenset(
            connection.scalars(select(effort.c.worker_id).where(effort.c.job_id == job_id))
        )
    return [CountedPiece(row.origin, row.end, everyone) for row in rows]


def tallies_of(database: Database, job_id: int) -> list[StoredTally]:
    with database.read() as connection:
        return tallies.by_job(connection, [job_id], with_counts_by=True)[job_id]


def subtotals(stored: StoredJob) -> Iterator[Subtotal]:
    """Yield the subtotal of each instance of a batch, or of each run of an experiment, in order."""
    if not stored.kind.seeded:
        for row in stored.result_rows():
            figures: dict[str, Any] = {"outcome": row.outcome, "count": row.count}
            figures["value"] = (row.details or {}).get("value")
            yield Subtotal(row.branch, row.cpu_seconds, figures)
        return
    seeds, order = Seeds(stored.spec.seeds), (run.c.config, run.c.seed)
    query = select(*order, run.c.cpu_seconds, run.c.error, *(run.c[name] for name in RUN_FIGURES))
    rows = bulk.pages(stored.database, query.where(run.c.job_id == stored.id), order)
    for config, seed, cpu_seconds, error, *values in rows:
        known = dict(zip(RUN_FIGURES, values, strict=True)) if error is None else None
        yield Subtotal(seeds.number_of_run(config, seed), cpu_seconds, known)


def hosts(database: Database, workers: Collection[int]) -> dict[int, str]:
    """Return the host of each of these workers, by its id."""
    query = select(worker.c.id, worker.c.host).where(
        worker.c.id.between(min(workers, default=0), max(workers, default=0))
    )
    with database.read() as connection:
        return {row.id: row.host for row in connection.execute(query) if row.id in workers}


def hosts_of_able_workers(database: Database, spec: Spec) -> dict[int, str]:
    """Return, by id, the host of each live worker that would take a job with this spec."""
    query = select(worker.c.id, worker.c.host, *worker.c[Abilities._fields])
    with database.read() as connection:
        rows = connection.execute(query.where(is_alive, worker.c.job_id.is_(None))).all()
    return {
        row.id: row.host
        for row in rows
        if row.problems is None
        or Abilities(*row[2:]).can_run(spec.problem, spec.tree, spec.code_needed)
    }
