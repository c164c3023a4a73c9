"""Statistics of one configuration across seeds. docs/experiments.md defines each figure."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import stats

from .samples import Sample

MOST_RESAMPLES = 9_999
FEWEST_RESAMPLES = 399
DRAWS = 20_000_000
"""The most runs drawn for one bootstrap. A large sample is resampled fewer times, which does no
harm, since its interval is narrow anyway."""
DRAWS_AT_ONCE = 1_000_000


def summarise(samples: Iterable[Sample]) -> list[dict[str, Any]]:
    return [_summary(sample) for sample in samples]


def _summary(sample: Sample) -> dict[str, Any]:
    runs = sample.runs
    solved = int(runs["solved"].sum())
    return {
        "config": sample.config,
        "runs": len(runs),
        "solved": solved,
        "false_optima": int(runs["false_optimum"].sum()),
        "success_rate": solved / len(runs),
        "success_interval": wilson(solved, len(runs)),
        "ert": for_json(ert(runs["evaluations"], runs["solved"])),
        "ert_interval": ert_interval(runs["evaluations"], runs["solved"]),
        "median_evaluations": for_json(median(sample.costs)),
        "mean_best_fitness": float(runs["best_fitness"].mean()),
        "cpu_seconds": round(float(runs["cpu_seconds"].sum()), 6),
        "problem": sample.problem,
        "algorithm": sample.algorithm,
        "provisional": sample.provisional,
    }


def wilson(solved: int, runs: int) -> list[float]:
    return [float(end) for end in stats.binomtest(solved, runs).proportion_ci(method="wilson")]


def ert(evaluations: Any, solved: Any, axis: int = -1) -> Any:
    """Expected running time: all evaluations, failures included, over the successes."""
    successes = np.sum(solved, axis)
    return np.where(successes, np.sum(evaluations, axis) / np.maximum(successes, 1), np.inf)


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
