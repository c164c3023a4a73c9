"""Significance tests between pairs of configurations, with Holm's correction for many pairs."""

import logging
from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
from scipy import stats

from ..errors import InputError
from ..jobs.records import Record
from .descriptive import describe
from .layout import Cell, comparable
from .rank_sum import mann_whitney
from .samples import Sample

MOST_PAIRS = 5_000

log = logging.getLogger("vuelta")


def compare(samples: Sequence[Sample], instance: Sequence[str] = ()) -> list[Record]:
    groups = comparable(samples, instance)
    if not (pairs := sum(comb(len(group), 2) for group in groups)):
        raise InputError("there is nothing to compare: sweep a setting, or name a second job")
    if pairs > MOST_PAIRS:
        raise InputError(f"{pairs:,} pairs of configurations are over the limit of {MOST_PAIRS:,}")
    rows = [_tests(group[0].instance, *pair) for group in groups for pair in combinations(group, 2)]
    if any(row["fitness_p"] is None for row in rows):
        log.warning(
            "fitness is not compared between a problem that minimizes and one that does not"
        )
    for test in ("success_p", "cost_p", "fitness_p"):
        tested = [row for row in rows if row[test] is not None]
        for row, adjusted in zip(tested, holm([row[test] for row in tested]), strict=True):
            row[f"{test}_holm"] = adjusted
    return rows


def _tests(instance: Record, one: Cell, other: Cell) -> Record:
    pair = first, second = one.sample, other.sample
    runs, solved = [len(each.runs) for each in pair], None
    success_p = cost_p = first_cheaper = fitness_p = first_better = None
    if first.has_checker and second.has_checker:
        solved = [int(each.runs["solved"].sum()) for each in pair]
        success_p = fisher(solved, runs)
        cost_p, first_cheaper = mann_whitney(first.costs, second.costs)
    if first.minimize == second.minimize:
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
        "fitness_medians": [describe(each.fitness)["median"] for each in pair],
        "fitness_p": fitness_p,
        "fitness_p_holm": None,
        "fitness_effect_size": first_better,
    }


def fisher(solved: Sequence[int], runs: Sequence[int]) -> float:
    return float(stats.fisher_exact([solved, np.subtract(runs, solved)]).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1)]
