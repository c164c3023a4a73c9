"""Statistics of one configuration across seeds, as docs/reference/statistics.md defines them."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import stats

from ..contract.fitness import LARGEST_EXACT
from ..jobs.records import Record
from .descriptive import describe
from .run_sets import RunSet, doubts_of

MOST_RESAMPLES = 9_999
FEWEST_RESAMPLES = 399
DRAWS = 20_000_000
"""The most runs drawn for one bootstrap. A large run set is resampled fewer times, which does no
harm, since its interval is narrow anyway."""
DRAWS_AT_ONCE = 1_000_000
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
    has_success = run_set.has_checker and len(run_set.runs)
    return {
        "config": run_set.config,
        "problem": run_set.problem,
        "algorithm": run_set.algorithm,
        "code": run_set.code or None,
        "runs": len(run_set.runs),
        "failed": run_set.failed,
        "missing": run_set.missing,
        "repeated": run_set.repeated,
        "mended": run_set.mended,
        **(_success(run_set) if has_success else dict.fromkeys(SUCCESS_KEYS)),
        "minimize": run_set.minimize,
        "fitness_best": fitness[best],
        "fitness_worst": fitness[worst],
        **{f"fitness_{key}": fitness[key] for key in ("mean", "sd", "median", "quartiles")},
        "mean_best_fitness": None if fitness["mean"] is None else float(fitness["mean"]),
        "metrics": _metrics(run_set),
        "cpu_seconds": round(float(run_set.runs["cpu_seconds"].sum()), 6),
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
    """Describe each metric over the runs that have it."""
    by_name = defaultdict[str, list[float]](list)
    for metrics in filter(None, run_set.runs["metrics"]):
        for name, value in metrics.items():
            by_name[name] += [] if value is None else [value]
    return {
        name: {"runs": len(values), **describe(_exact_array(values))}
        for name, values in by_name.items()
    }


def _exact_array(values: list[float]) -> Any:
    """Make an array of floats, or of Python's numbers if floats would round one."""
    would_round = any(type(each) is int and abs(each) >= LARGEST_EXACT for each in values)
    return np.array(values, object if would_round else float)


def wilson(solved: int, runs: int) -> list[float]:
    """Return Wilson's 95% interval for a success rate."""
    return [float(end) for end in stats.binomtest(solved, runs).proportion_ci(method="wilson")]


def ert(evaluations: Any, solved: Any, axis: int = -1) -> Any:
    """Return the expected running time: all evaluations, failures included, over the successes."""
    successes = np.sum(solved, axis)
    spent = np.sum(evaluations, axis, float)  # A sum of 64-bit integers could wrap.
    return np.where(successes, spent / np.maximum(successes, 1), np.inf)


def ert_interval(evaluations: Any, solved: Any) -> list[float | None] | None:
    """Return the ERT's 95% percentile bootstrap. Its seed is fixed, so a table can be redone."""
    size = len(solved)
    if size < 2 or not solved.any():
        return None
    with warnings.catch_warnings(action="ignore"):  # A resample with no success is infinite.
        resampled = stats.bootstrap(
            (evaluations.astype(float), solved),
            ert,
            paired=True,
            method="percentile",
            n_resamples=int(np.clip(DRAWS // size, FEWEST_RESAMPLES, MOST_RESAMPLES)),
            batch=max(1, DRAWS_AT_ONCE // size),
            rng=0,
        ).bootstrap_distribution
    return [for_json(end) for end in np.quantile(resampled, [0.025, 0.975], method="inverted_cdf")]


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
