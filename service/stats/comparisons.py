"""Significance tests between pairs of configurations, with Holm's correction for many pairs."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
from scipy import stats

from ..errors import InputError
from ..jobs.records import Record
from .descriptive import describe
from .layout import comparable
from .rank_sum import mann_whitney
from .run_sets import Sample, doubts_of
from .scales import Scale, difference

MOST_PAIRS = 5_000


def compare(samples: Sequence[Sample], instance: Sequence[str] = ()) -> list[Record]:
    groups = comparable(samples, instance)
    if not (pairs := sum(comb(len(group), 2) for group in groups)):
        raise InputError("there is nothing to compare: sweep a setting, or name a second job")
    if pairs > MOST_PAIRS:
        raise InputError(f"{pairs:,} pairs of configurations are over the limit of {MOST_PAIRS:,}")
    rows = [
        _tests(group[0].instance, *pair)
        for group in groups
        for pair in combinations(map(Scale, group), 2)
    ]
    for test in ("success_p", "cost_p", "fitness_p"):
        tested = [row for row in rows if row[test] is not None]
        for row, adjusted in zip(tested, holm([row[test] for row in tested]), strict=True):
            row[f"{test}_holm"] = adjusted
    return rows


def _tests(instance: Record, one: Scale, other: Scale) -> Record:
    pair = first, second = one.sample, other.sample
    runs, solved = [len(each.runs) for each in pair], None
    success_p = cost_p = first_cheaper = fitness_p = first_better = None
    medians: list[float | None] = [None, None]
    not_compared = difference(one, other) if all(runs) else "one has no finished run"
    if all(runs) and first.has_checker and second.has_checker:
        solved = [int(each.runs["solved"].sum()) for each in pair]
        success_p = fisher(solved, runs)
        cost_p, first_cheaper = mann_whitney(first.costs, second.costs)
    if not not_compared:
        medians = [describe(each.fitness)["median"] for each in pair]
        fitness_p, first_better = mann_whitney(first.losses, second.losses)
    return {
        "first": first.config,
        "second": second.config,
        "solved": solved,
        "runs": runs,
        "success_p": success_p,
        "success_p_holm": None,
        "cost_p": cost_p,
        "cost_p_holm": None,
        "effect_size": first_cheaper,
        "provisional": first.provisional or second.provisional,
        "instance": instance,
        "problems": [each.problem for each in pair],
        "algorithms": [each.algorithm for each in pair],
        "failed": [each.failed for each in pair],
        "fitness_medians": medians,
        "fitness_p": fitness_p,
        "fitness_p_holm": None,
        "fitness_effect_size": first_better,
        "fitness_not_compared": not_compared,
        "codes": [each.code or None for each in pair],
        "missing": [each.missing for each in pair],
        "doubts": doubts_of(pair),
    }


def fisher(solved: Sequence[int], runs: Sequence[int]) -> float:
    return float(stats.fisher_exact([solved, np.subtract(runs, solved)]).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1)]
