"""Significance tests between pairs of configurations, with Holm's correction for many pairs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from scipy import stats

from ..errors import InputError
from ..problems import registry
from .samples import Sample

MOST_PAIRS = 5_000


def compare(samples: Sequence[Sample]) -> list[dict[str, Any]]:
    if len(samples) < 2:
        raise InputError("there is nothing to compare: sweep a setting, or name a second job")
    groups = _by_instance(samples)
    if (pairs := sum(comb(len(group), 2) for group in groups)) > MOST_PAIRS:
        raise InputError(f"{pairs:,} pairs of configurations are over the limit of {MOST_PAIRS:,}")
    rows = [_tests(*pair) for group in groups for pair in combinations(group, 2)]
    for test in ("success_p", "cost_p"):
        for row, adjusted in zip(rows, holm([row[test] for row in rows]), strict=True):
            row[f"{test}_holm"] = adjusted
    return rows


def instance_settings(sample: Sample) -> tuple[str, ...]:
    """The settings that say what is solved, not how: those given by position."""
    problem = registry.find(sample.problem)
    return problem.arguments if problem else ()


def _by_instance(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Settings are compared on the same instance, unless the instance is all that varies."""
    groups = defaultdict(list)
    for sample in samples:
        groups[str([sample.config.get(name) for name in instance_settings(sample)])].append(sample)
    return list(groups.values()) if len(groups) < len(samples) else [list(samples)]


def _tests(first: Sample, second: Sample) -> dict[str, Any]:
    solved = [int(sample.runs["solved"].sum()) for sample in (first, second)]
    runs = [len(first.runs), len(second.runs)]
    cost_p, first_cheaper = mann_whitney(first.costs, second.costs)
    return {
        "first": first.config,
        "second": second.config,
        "solved": solved,
        "runs": runs,
        "success_p": fisher(solved, runs),
        "success_p_holm": None,
        "cost_p": cost_p,
        "cost_p_holm": None,
        "effect_size": first_cheaper,
        "provisional": first.provisional or second.provisional,
    }


def fisher(solved: Sequence[int], runs: Sequence[int]) -> float:
    return float(stats.fisher_exact([solved, np.subtract(runs, solved)]).pvalue)


def mann_whitney(first: Any, second: Any) -> tuple[float, float]:
    """The two-sided p-value, and the effect size: the probability that a run of the first is
    cheaper than one of the second, a tie counting half (Vargha and Delaney's A)."""
    if len(np.unique(np.concatenate([first, second]))) == 1:
        return 1.0, 0.5
    test = stats.mannwhitneyu(second, first)
    return float(test.pvalue), float(test.statistic / (len(first) * len(second)))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1)]
