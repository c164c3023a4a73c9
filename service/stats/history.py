"""The course of one run."""

from typing import Any

from ..errors import InputError
from ..jobs.records import Kind
from ..jobs.seeds import Seeds
from ..problems import registry
from ..store import jobs, results
from ..store.database import Database

COLUMNS = ("generation", "evaluations", "fitness")


def history(database: Database, job_id: int, seed: int) -> list[dict[str, Any]]:
    spec = jobs.spec(database, job_id)
    if spec.kind != Kind.SEEDS:
        raise InputError(
            f"job {job_id} is a search, with no seeds: `trace` shows a search's course"
        )
    if not any(first <= seed <= last for first, last in spec.seeds):
        raise InputError(f"job {job_id} has no seed {seed}: it has {Seeds(spec.seeds)}")
    runs = list(results.runs(database, job_id, ["history"], seed=seed))
    if not runs:
        raise InputError(f"seed {seed} of job {job_id} has not finished")
    columns = *COLUMNS, *getattr(registry.find(spec.problem), "scores", ())
    return [
        {"config": run["config"], **dict(zip(columns, map(results.whole, step), strict=False))}
        for run in runs
        for step in run["history"]
    ]
