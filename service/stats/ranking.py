"""Ranking methods over many instances, by Friedman's test and Nemenyi's critical difference."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import stats

from ..contract.input_file import is_reference
from ..errors import InputError
from ..jobs.records import Record
from .descriptive import quantile
from .layout import Cell, lay_out, methods_in
from .run_sets import RunSet, doubts_of
from .scales import Scale, first_difference

LEVEL = 0.05
MOST_CELLS_TO_PERMUTE = 150
"""In a larger grid the chi-squared approximation is close, so no permutation test is made."""
PERMUTATIONS = 99_999


def rank(run_sets: Sequence[RunSet], instance: Sequence[str] = ()) -> list[Record]:
    """Return a row for each method, with its mean rank over the instances, the best first."""
    rows = lay_out(run_sets, instance)
    methods = methods_in(rows)
    if len(rows) < 2 or len(methods) < 2:
        raise InputError(
            f"ranking needs two configurations or more, each on two instances or more: these jobs"
            f" have {len(methods)} on {len(rows)}. --instance says what makes an instance"
        )
    grid = [_in_order(row, methods) for row in rows]
    differences = (first_difference(list(map(Scale, row))) for row in rows)
    not_compared = next(filter(None, differences), None)
    if not_compared and not all(each.has_checker for each in run_sets):
        raise InputError(
            "these cannot be ranked: without a checker there is only their fitness, and that is not"
            f" on one scale, as {not_compared}. Rank those that share one, or name a setting that"
            " changes the scale in --instance"
        )
    ranks = np.array([_ranks(row, by_fitness=not_compared is None) for row in grid])
    common = {
        "instances": len(rows),
        "friedman_p": friedman_p(ranks),
        "friedman_permutation_p": permutation_p(ranks),
        "critical_difference": critical_difference(len(methods), len(rows)),
        "provisional": any(each.provisional for each in run_sets),
        "ranked_by": "success and cost" if not_compared else run_sets[0].metric or "fitness",
        "fitness_not_compared": not_compared,
        "doubts": doubts_of(run_sets),
    }
    by_method = zip(*grid, strict=True)
    ranked = [
        method
        | {"imported": own[0].is_imported, "mean_rank": float(mean)}
        | {key: sum(getattr(each, key) for each in own) for key in ("failed", "missing", "unknown")}
        | common
        for method, mean, own in zip(methods.values(), ranks.mean(0), by_method, strict=True)
    ]
    return sorted(ranked, key=lambda row: row["mean_rank"])


def _in_order(row: list[Cell], methods: dict[str, Record]) -> list[RunSet]:
    """Return an instance's run sets in the order of the methods, each of which must have one."""
    run_sets = {cell.method_key: cell.run_set for cell in row}
    for key, method in methods.items():
        if key not in run_sets or not len(run_sets[key].runs):
            code = f", by the code {method['code']}" if method["code"] else ""
            raise InputError(
                f"every configuration needs runs on every instance, and {_spelt(row[0].instance)}"
                f" has none of {method['problem']} with {_spelt(method['config'])}{code}"
            )
    if len(run_sets) < len(row):
        raise InputError("a default differs between two of these jobs: give that setting outright")
    return [run_sets[key] for key in methods]


def _ranks(run_sets: list[RunSet], *, by_fitness: bool) -> Any:
    scores = [_median_loss(each) if by_fitness else _failure_and_cost(each) for each in run_sets]
    places = {score: place for place, score in enumerate(sorted(set(scores)))}
    return stats.rankdata([places[score] for score in scores])


def _median_loss(run_set: RunSet) -> Any:
    return quantile(np.sort(run_set.losses), Fraction(1, 2))


def _failure_and_cost(run_set: RunSet) -> tuple[Fraction, Fraction]:
    """Return a sort key: the higher success rate first, and then the lower expected running
    time."""
    solved, spent = int(run_set.runs["solved"].sum()), sum(run_set.runs["evaluations"].tolist())
    return 1 - Fraction(solved, len(run_set.runs)), Fraction(
        spent, solved
    ) if solved else Fraction()


def _spelt(settings: Record) -> str:
    values = (
        (name, each["file"] if is_reference(each) else each) for name, each in settings.items()
    )
    return " ".join(f"{name}={value}" for name, value in values) or "its defaults"


def friedman_p(ranks: Any) -> float:
    """Return the p-value of Friedman's test on a row of ranks for each instance, allowing for ties.

    SciPy's `friedmanchisquare` refuses two methods, and has no answer where all are tied.
    """
    methods = ranks.shape[1]
    centred = ranks - (methods + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (methods - 1) * (centred.sum(0) ** 2).sum() / (centred**2).sum()
    return float(stats.chi2.sf(statistic, methods - 1))


def permutation_p(ranks: Any) -> float | None:
    """Return the p-value of a permutation test, which is exact if the orders are few enough."""
    if ranks.size > MOST_CELLS_TO_PERMUTE:
        return None

    def spread(*by_method: Any, axis: int) -> Any:
        return sum(each.sum(axis) ** 2 for each in by_method)

    options = {"n_resamples": PERMUTATIONS, "batch": 10_000, "alternative": "greater", "rng": 0}
    test = stats.permutation_test([*ranks.T], spread, permutation_type="samples", **options)
    return float(test.pvalue)


def critical_difference(methods: int, instances: int) -> float:
    """Return the least difference between two mean ranks that Nemenyi's test finds significant."""
    studentized = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf)
    return float(studentized * math.sqrt(methods * (methods + 1) / (12 * instances)))
