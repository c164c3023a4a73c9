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
from .layout import comparable
from .rank_sum import mann_whitney
from .run_sets import RunSet, doubts_of
from .scales import Scale, difference

MOST_PAIRS = 5_000

log = logging.getLogger("vuelta")


def compare(run_sets: Sequence[RunSet], instance: Sequence[str] = ()) -> list[Record]:
    """Return a row of tests for each pair of run sets on the same instance."""
    groups = comparable(run_sets, instance)
    if not (pairs := sum(comb(len(group), 2) for group in groups)):
        raise InputError("there is nothing to compare: sweep a setting, or name a second job")
    if pairs > MOST_PAIRS:
        raise InputError(f"{pairs:,} pairs of configurations are over the limit of {MOST_PAIRS:,}")
    if alone := [group[0].run_set for group in groups if len(group) == 1]:
        jobs = ", ".join(map(str, sorted({each.sources[0][0].id for each in alone})))
        message = (
            "Left out, as nothing else is on their instances: %d of the configurations (job %s)."
        )
        log.warning(message, len(alone), jobs)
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
    pair = first, second = one.run_set, other.run_set
    return {
        "instance": instance,
        "first": first.config,
        "second": second.config,
        "problems": [each.problem for each in pair],
        "algorithms": [each.algorithm for each in pair],
        "codes": [each.code or None for each in pair],
        "imported": [each.is_imported for each in pair],
        "runs": [len(each.runs) for each in pair],
        "failed": [each.failed for each in pair],
        "missing": [each.missing for each in pair],
        **_success_tests(pair),
        "metric": first.metric,
        "unknown": [each.unknown for each in pair],
        **_fitness_tests(one, other),
        "provisional": first.provisional or second.provisional,
        "doubts": doubts_of(pair),
    }


def _success_tests(pair: tuple[RunSet, RunSet]) -> Record:
    """Test the success rates and the costs, if both have runs that a checker has judged."""
    solved = success_p = cost_p = first_cheaper = None
    if all(len(each.runs) and each.has_checker for each in pair):
        solved = [int(each.runs["solved"].sum()) for each in pair]
        success_p = fisher(solved, [len(each.runs) for each in pair])
        cost_p, first_cheaper = mann_whitney(*(each.costs for each in pair))
    return {
        "solved": solved,
        "success_p": success_p,
        "success_p_holm": None,
        "cost_p": cost_p,
        "cost_p_holm": None,
        "effect_size": first_cheaper,
    }


def _fitness_tests(one: Scale, other: Scale) -> Record:
    """Test the final fitness, if both have runs and those are on one scale."""
    pair = one.run_set, other.run_set
    have_runs = all(len(each.runs) for each in pair)
    not_compared = difference(one, other) if have_runs else "one has no finished run"
    if all(each.unknown and not len(each.fitness) for each in pair):
        not_compared = f"no run of either has {pair[0].metric}"
    medians, fitness_p, first_better = [None, None], None, None
    if not not_compared:
        medians = [describe(each.fitness)["median"] for each in pair]
        fitness_p, first_better = mann_whitney(*(each.losses for each in pair))
    return {
        "fitness_medians": medians,
        "fitness_p": fitness_p,
        "fitness_p_holm": None,
        "fitness_effect_size": first_better,
        "fitness_not_compared": not_compared,
    }


def fisher(solved: Sequence[int], runs: Sequence[int]) -> float:
    """Return the two-sided p-value of Fisher's exact test on two success rates."""
    return float(stats.fisher_exact([solved, np.subtract(runs, solved)]).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's step-down method, keeping their order."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1)]
