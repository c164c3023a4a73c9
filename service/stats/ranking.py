"""Ranking methods over many instances, by Friedman's test and Nemenyi's critical difference."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from scipy import stats

from ..contract.input_file import is_reference
from ..errors import InputError
from ..jobs.records import Record
from .descriptive import quantile
from .identity import identity
from .layout import Cell, lay_out
from .run_sets import Sample, doubts_of
from .scales import Scale, first_difference

LEVEL = 0.05
MOST_CELLS_TO_PERMUTE = 150
"""With more, the chi-squared approximation is close."""
PERMUTATIONS = 99_999


def rank(samples: Sequence[Sample], instance: Sequence[str] = ()) -> list[Record]:
    """The best first."""
    rows = lay_out(samples, instance)
    methods = {identity(cell.method): cell.method for row in rows for cell in row}
    if len(rows) < 2 or len(methods) < 2:
        raise InputError(
            f"ranking needs two configurations or more, each on two instances or more: these jobs"
            f" have {len(methods)} on {len(rows)}. --instance says what makes an instance"
        )
    grid = [_in_order(row, methods) for row in rows]
    differences = (first_difference(list(map(Scale, row))) for row in rows)
    not_compared = next(filter(None, differences), None)
    if not_compared and not all(each.has_checker for each in samples):
        raise InputError(
            "these cannot be ranked: without a checker there is only their fitness, and that is not"
            f" on one scale, as {not_compared}. Rank those that share one, or name a setting that"
            " changes the scale in --instance"
        )
    ranks = np.array([_ranks(row, by_fitness=not not_compared) for row in grid])
    common = {
        "instances": len(rows),
        "friedman_p": friedman_p(ranks),
        "friedman_permutation_p": permutation_p(ranks),
        "critical_difference": critical_difference(len(methods), len(rows)),
        "provisional": any(each.provisional for each in samples),
        "ranked_by": "success and cost" if not_compared else "fitness",
        "fitness_not_compared": not_compared,
        "doubts": doubts_of(samples),
    }
    failed, missing = Counter[str](), Counter[str]()
    for cell in chain(*rows):
        failed[identity(cell.method)] += cell.sample.failed
        missing[identity(cell.method)] += cell.sample.missing
    ranked = [
        method | {"mean_rank": float(mean), "failed": failed[key], "missing": missing[key]} | common
        for (key, method), mean in zip(methods.items(), ranks.mean(0), strict=True)
    ]
    return sorted(ranked, key=lambda row: row["mean_rank"])


def _in_order(row: list[Cell], methods: dict[str, Record]) -> list[Sample]:
    samples = {identity(cell.method): cell.sample for cell in row}
    for key, method in methods.items():
        if key not in samples or not len(samples[key].runs):
            code = f", by the code {method['code']}" if method["code"] else ""
            raise InputError(
                f"every configuration needs runs on every instance, and {_spelt(row[0].instance)}"
                f" has none of {method['problem']} with {_spelt(method['config'])}{code}"
            )
    if len(samples) < len(row):
        raise InputError("a default differs between two of these jobs: give that setting outright")
    return [samples[key] for key in methods]


def _ranks(samples: list[Sample], *, by_fitness: bool) -> Any:
    scores = [_median_loss(each) if by_fitness else _failure_and_cost(each) for each in samples]
    places = {score: place for place, score in enumerate(sorted(set(scores)))}
    return stats.rankdata([places[score] for score in scores])


def _median_loss(sample: Sample) -> Any:
    return quantile(np.sort(sample.losses), Fraction(1, 2))


def _failure_and_cost(sample: Sample) -> tuple[Fraction, Fraction]:
    """The higher success rate comes first, and at equal rates the lower expected running time."""
    solved, spent = int(sample.runs["solved"].sum()), sum(sample.runs["evaluations"].tolist())
    return 1 - Fraction(solved, len(sample.runs)), Fraction(spent, solved) if solved else Fraction()


def _spelt(settings: Record) -> str:
    values = (
        (name, each["file"] if is_reference(each) else each) for name, each in settings.items()
    )
    return " ".join(f"{name}={value}" for name, value in values) or "its defaults"


def friedman_p(ranks: Any) -> float:
    """From a row of ranks for each instance, with the correction for ties."""
    methods = ranks.shape[1]
    centred = ranks - (methods + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (methods - 1) * (centred.sum(0) ** 2).sum() / (centred**2).sum()
    return float(stats.chi2.sf(statistic, methods - 1))


def permutation_p(ranks: Any) -> float | None:
    """Exact if the instances' ranks can be ordered in few enough ways, and else by sampling."""
    if ranks.size > MOST_CELLS_TO_PERMUTE:
        return None

    def spread(*by_method: Any, axis: int) -> Any:
        return sum(each.sum(axis) ** 2 for each in by_method)

    options = {"n_resamples": PERMUTATIONS, "batch": 10_000, "alternative": "greater", "rng": 0}
    return float(
        stats.permutation_test([*ranks.T], spread, permutation_type="samples", **options).pvalue
    )


def critical_difference(methods: int, instances: int) -> float:
    """Two mean ranks that differ by this much differ significantly."""
    studentized = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf)
    return float(studentized * math.sqrt(methods * (methods + 1) / (12 * instances)))
