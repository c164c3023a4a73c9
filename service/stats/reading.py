"""One reading of an experiment: its status, and its runs as arrays."""

import json
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jobs.records import Record
from ..jobs.spec import FINAL
from ..store.jobs import status
from ..store.results.result_rows import StoredJob

COSTS = "evaluations", "generations", "cpu_seconds"
NUMBERS = "solved", "false_optimum", "best_fitness", *COSTS
RUN = np.dtype(
    [
        ("seed", np.int64),
        ("failed", bool),
        ("solved", bool),
        ("false_optimum", bool),
        ("best_fitness", float),
        ("exact_fitness", object),  # None, unless `best_fitness` rounds it.
        ("evaluations", np.int64),
        ("generations", np.int64),
        ("cpu_seconds", float),
        ("metrics", object),  # None, if it has none.
    ]
)


class Reading(NamedTuple):
    job: StoredJob
    status: Record
    """The job's status, whose result counts just the runs that were read."""
    parts: dict[tuple[int, str], NDArray[Any]]
    """The runs of each configuration's number and code, by seed. Every configuration is there."""


def read(job: StoredJob) -> Reading:
    job.require_experiment("`results` has its figures")
    shown = status.status(job.database, job.id)  # First, so that a job shown as done is whole.
    names = [*NUMBERS, "exact_fitness", "metrics", "error"]
    if is_mixed := job.history.is_mixed(job.spec.code):
        names.append("code")
    found = defaultdict[int, dict[str, list[NDArray[Any]]]](dict)
    for page in job.run_pages(names):
        runs, configs = _as_runs(page), np.array(page["config"])
        is_first = np.diff(configs, prepend=0) != 0
        if is_mixed:
            codes = np.array(list(map(job.code_of_run, page["code"])))
            is_first[1:] |= codes[1:] != codes[:-1]
        firsts = np.flatnonzero(is_first)
        for first, some in zip(firsts, np.split(runs, firsts[1:]), strict=True):
            code = str(codes[first]) if is_mixed else job.spec.code
            found[int(configs[first])].setdefault(code, []).append(some)
    parts = {
        (number, code): np.concatenate(runs)
        for number in job.configs
        for code, runs in (found.pop(number, None) or {job.spec.code: [np.empty(0, RUN)]}).items()
    }
    if shown["state"] not in FINAL:
        shown["result"] |= _counts(list(parts.values()), has_checker=job.spec.has_checker)
    return Reading(job, shown, parts)


def _as_runs(page: dict[str, Sequence[Any]]) -> NDArray[Any]:
    runs = np.empty(len(page["seed"]), RUN)
    for name in ("seed", *NUMBERS):
        runs[name] = page[name]
    runs["failed"] = [each is not None for each in page["error"]]
    if any(page["exact_fitness"]):
        runs["exact_fitness"] = [each and int(Decimal(each)) for each in page["exact_fitness"]]
    if any(page["metrics"]):  # One text is parsed far quicker than many.
        runs["metrics"] = json.loads(f"[{','.join(each or 'null' for each in page['metrics'])}]")
    return runs


def _counts(parts: list[NDArray[Any]], *, has_checker: bool) -> Record:
    failed, solved = (sum(int(each[key].sum()) for each in parts) for key in ("failed", "solved"))
    counts = {"runs": sum(map(len, parts)), "failed": failed}
    return counts | (dict.fromkeys(("count", "solved", "stored"), solved) if has_checker else {})
