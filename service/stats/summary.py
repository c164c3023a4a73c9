"""Statistics of one configuration across seeds. docs/statistics.md defines each figure."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import stats

from ..contract.fitness import LARGEST_EXACT
from .descriptive import describe
from .run_sets import Sample, doubts_of

MOST_RESAMPLES = 9_999
FEWEST_RESAMPLES = 399
DRAWS = 20_000_000
"""The most runs drawn for one bootstrap. A large sample is resampled fewer times, which does no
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


def summarise(samples: Iterable[Sample]) -> list[dict[str, Any]]:
    return [_summary(sample) for sample in samples]


def _summary(sample: Sample) -> dict[str, Any]:
    fitness = describe(sample.fitness)
    ends = ("lowest", "highest") if sample.minimize else ("highest", "lowest")
    has_success = sample.has_checker and len(sample.runs)
    return {
        "config": sample.config,
        "runs": len(sample.runs),
        **(_success(sample) if has_success else dict.fromkeys(SUCCESS_KEYS)),
        "mean_best_fitness": fitness["mean"] if fitness["mean"] is None else float(fitness["mean"]),
        "cpu_seconds": round(float(sample.runs["cpu_seconds"].sum()), 6),
        "problem": sample.problem,
        "algorithm": sample.algorithm,
        "provisional": sample.provisional,
        "failed": sample.failed,
        "minimize": sample.minimize,
        "fitness_best": fitness[ends[0]],
        "fitness_worst": fitness[ends[1]],
        **{f"fitness_{key}": fitness[key] for key in ("mean", "sd", "median", "quartiles")},
        "metrics": _metrics(sample),
        "code": sample.code or None,
        "missing": sample.missing,
        "repeated": sample.repeated,
        "mended": sample.mended,
        "doubts": doubts_of([sample]),
    }


def _success(sample: Sample) -> dict[str, Any]:
    runs, solved = sample.runs, int(sample.runs["solved"].sum())
    figures = (
        solved,
        int(runs["false_optimum"].sum()),
        solved / len(runs),
        wilson(solved, len(runs)),
        for_json(ert(runs["evaluations"], runs["solved"])),
        ert_interval(runs["evaluations"], runs["solved"]),
        for_json(median(sample.costs)),
    )
    return dict(zip(SUCCESS_KEYS, figures, strict=True))


def _metrics(sample: Sample) -> dict[str, Any]:
    """Each over the runs that have it."""
    by_name = defaultdict[str, list[float]](list)
    for metrics in filter(None, sample.runs["metrics"]):
        for name, value in metrics.items():
            by_name[name] += [] if value is None else [value]
    return {
        name: {"runs": len(values), **describe(np.array(values, _type_for(values)))}
        for name, values in by_name.items()
    }


def _type_for(values: list[float]) -> type:
    return (
        object
        if any(type(each) is int and abs(each) >= LARGEST_EXACT for each in values)
        else float
    )


def wilson(solved: int, runs: int) -> list[float]:
    return [float(end) for end in stats.binomtest(solved, runs).proportion_ci(method="wilson")]


def ert(evaluations: Any, solved: Any, axis: int = -1) -> Any:
    """Expected running time: all evaluations, failures included, over the successes."""
    successes = np.sum(solved, axis)
    spent = np.sum(evaluations, axis, float)  # A sum of 64-bit integers could wrap.
    return np.where(successes, spent / np.maximum(successes, 1), np.inf)


def ert_interval(evaluations: Any, solved: Any) -> list[float | None] | None:
    """The 95% percentile bootstrap over runs. Its generator is fixed, so a table can be redone."""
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
    """If exactly half the runs succeeded, the usual median is infinite. Give the cost of the last
    success instead, which is where the share of runs solved reaches a half."""
    usual = float(np.median(costs))
    return usual if np.isfinite(usual) else float(np.sort(costs)[(len(costs) - 1) // 2])


def for_json(number: Any) -> float | None:
    """None if it is infinite, and an integer if it is whole."""
    number = float(number)
    return None if np.isinf(number) else int(number) if number.is_integer() else number
