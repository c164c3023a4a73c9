"""The history of one run: a row for each improvement of its best fitness."""

from ..contract.fitness import int_if_whole
from ..errors import InputError
from ..jobs.records import Record
from ..store.results.result_rows import StoredJob
from ..stored_code import access

COLUMNS = ("generation", "evaluations", "fitness")


def history(job: StoredJob, seed: int) -> list[Record]:
    job.require_experiment("`trace` shows a search's course", seed)
    runs = list(job.runs(["history"], seed=seed))
    if not runs:
        lack = "has no run" if job.spec.is_imported else "has not finished"
        raise InputError(f"seed {seed} of job {job.id} {lack}")
    if all(run["error"] for run in runs):
        raise InputError(f"seed {seed} of job {job.id} has failed: {runs[0]['error']}")
    columns = *COLUMNS, *(access.outline(job) or {}).get("scores", ())
    return [
        {"config": run["config"], **dict(zip(columns, map(int_if_whole, step), strict=False))}
        for run in runs
        for step in run["history"]
    ]
