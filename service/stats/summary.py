"""Statistics of one configuration across seeds, as docs/reference/statistics.md defines them."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.fitness import LARGEST_EXACT
from ..jobs.records import Record
from . import metrics
from .descriptive import describe
from .run_sets import RunSet, doubts_of

RESAMPLES = 9_999
MOST_RESAMPLED = 2_000
BATCHES = 1_000
"""More runs than MOST_RESAMPLED are dealt at random into so many batches, and the bootstrap draws
those. The ERT is a ratio of two sums, so its spread is the same."""
BLOCKS = 20
"""The resamples are added up in so many blocks, which spares memory."""
MOST_TEXTS = 20
Z = NormalDist().inv_cdf(0.975)
SUCCESS_KEYS = (
    "solved",
    "false_optima",
    "success_rate",
    "success_interval",
    "ert",
    "ert_interval",
    "median_evaluations",
)


def summarise(run_sets: Iterable[RunSet]) -> list[Record]:
    return [_summary(each) for each in run_sets]


def _summary(run_set: RunSet) -> Record:
    fitness = describe(run_set.fitness)
    best, worst = ("lowest", "highest") if run_set.minimize else ("highest", "lowest")
    cpu_seconds = float(run_set.runs["cpu_seconds"].sum())
    has_success = run_set.has_checker and len(run_set.runs)
    return {
        "config": run_set.config,
        "problem": run_set.problem,
        "algorithm": run_set.algorithm,
        "code": run_set.code or None,
        "imported": run_set.is_imported,
        "runs": len(run_set.runs),
        "failed": run_set.failed,
        "missing": run_set.missing,
        "repeated": run_set.repeated,
        "mended": run_set.mended,
        **(_success(run_set) if has_success else dict.fromkeys(SUCCESS_KEYS)),
        "metric": run_set.metric,
        "minimize": run_set.minimize,
        "infinite": run_set.infinite,
        "unknown": run_set.unknown,
        "fitness_best": fitness[best],
        "fitness_worst": fitness[worst],
        **{f"fitness_{key}": fitness[key] for key in ("mean", "sd", "median", "quartiles")},
        "mean_best_fitness": None if fitness["mean"] is None else float(fitness["mean"]),
        "metrics": _metrics(run_set),
        "cpu_seconds": None if run_set.is_imported else round(cpu_seconds, 6),
        "provisional": run_set.provisional,
        "doubts": doubts_of([run_set]),
    }


def _success(run_set: RunSet) -> Record:
    runs, solved = run_set.runs, int(run_set.runs["solved"].sum())
    figures = (
        solved,
        int(runs["false_optimum"].sum()),
        solved / len(runs),
        wilson(solved, len(runs)),
        for_json(ert(runs["evaluations"], runs["solved"])),
        ert_interval(runs["evaluations"], runs["solved"]),
        for_json(median(run_set.costs)),
    )
    return dict(zip(SUCCESS_KEYS, figures, strict=True))


def _metrics(run_set: RunSet) -> Record:
    """Describe each metric over the runs that have it. Of a text, count the commonest values."""
    described = {}
    for name in metrics.names_in(run_set):
        values = [each for each in metrics.values_of(run_set, name) if each is not None]
        if str in set(map(type, values)):
            counts = dict(Counter(map(str, values)).most_common(MOST_TEXTS))
            described[name] = {"runs": len(values), **describe(np.empty(0)), "counts": counts}
        else:
            described[name] = {"runs": len(values), **describe(_exact_array(values))}
    return described


def _exact_array(values: list[float]) -> Any:
    """Make an array of floats, or of Python's numbers if floats would round one."""
    floats = np.array(values, float)
    large = np.flatnonzero(np.abs(floats) >= LARGEST_EXACT)
    return np.array(values, object) if any(type(values[at]) is int for at in large) else floats


def wilson(solved: int, runs: int) -> list[float]:
    """Return Wilson's 95% interval for a success rate."""
    reach = Z * math.sqrt(4 * solved * (runs - solved) / runs + Z**2)
    low, high = ((2 * solved + Z**2 + each) / (2 * (runs + Z**2)) for each in (-reach, reach))
    return [low if solved else 0.0, high if solved < runs else 1.0]


def ert(evaluations: Any, solved: Any) -> Any:
    """Return the expected running time: all evaluations, failures included, over the successes."""
    return _per_success(np.sum(evaluations, dtype=float), np.sum(solved))  # Integers could wrap.


def _per_success(spent: Any, successes: Any) -> Any:
    return np.where(successes, spent / np.maximum(successes, 1), np.inf)


def ert_interval(evaluations: Any, solved: Any) -> list[float | None] | None:
    """Return the ERT's 95% percentile bootstrap. Its seed is fixed, so a table can be redone."""
    if len(solved) < 2 or not solved.any():
        return None
    drawn = np.array([evaluations, solved], float)
    if len(solved) > MOST_RESAMPLED:
        batches = np.random.default_rng(0).permutation(len(solved)) % BATCHES
        drawn = np.array([np.bincount(batches, each) for each in drawn])
    blocks = np.array_split(_times_drawn(drawn.shape[1]), BLOCKS)
    resampled = _per_success(*np.hstack([drawn @ each.astype(float).T for each in blocks]))
    return [for_json(end) for end in np.quantile(resampled, [0.025, 0.975], method="inverted_cdf")]


@lru_cache(1)
def _times_drawn(size: int) -> NDArray[np.uint8]:
    """Return, for each resample of so many runs, how often it has drawn each."""
    rng, times = np.random.default_rng(0), np.empty((RESAMPLES, size), np.uint8)
    for row in times:
        row[:] = np.bincount(rng.integers(size, size=size), minlength=size)
    return times


def median(costs: Any) -> float:
    """Return the median cost, in which an unsolved run counts as infinite.

    If exactly half the runs succeeded, the usual median is infinite. The cost of the last success
    is returned instead, since that is where the share of runs solved reaches a half.
    """
    usual = float(np.median(costs))
    return usual if np.isfinite(usual) else float(np.sort(costs)[(len(costs) - 1) // 2])


def for_json(number: Any) -> float | None:
    """Return None for an infinite number, and an integer for a whole one."""
    number = float(number)
    if np.isinf(number):
        return None
    return int(number) if number.is_integer() else number
