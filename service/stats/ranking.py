"""Ranking methods over many instances, by Friedman's test and Nemenyi's critical difference."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
from scipy import stats

from ..errors import InputError
from ..jobs.records import Record
from ..problems.contract.input_file import is_reference
from .descriptive import quantile
from .layout import Cell, lay_out
from .samples import Sample, identity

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
    ranks = np.array([_ranks_on(row, methods) for row in rows])
    common = {
        "instances": len(rows),
        "friedman_p": friedman_p(ranks),
        "friedman_permutation_p": permutation_p(ranks),
        "critical_difference": critical_difference(len(methods), len(rows)),
        "provisional": any(each.provisional for each in samples),
    }
    failed = Counter[str]()
    for cell in chain(*rows):
        failed[identity(cell.method)] += cell.sample.failed
    ranked = [
        method | {"mean_rank": float(mean), "failed": failed[key]} | common
        for (key, method), mean in zip(methods.items(), ranks.mean(0), strict=True)
    ]
    return sorted(ranked, key=lambda row: row["mean_rank"])


def _ranks_on(row: list[Cell], methods: dict[str, Record]) -> Any:
    """By each method's median, with failed runs as the worst."""
    samples = {identity(cell.method): cell.sample for cell in row}
    for key, method in methods.items():
        if key not in samples:
            raise InputError(
                f"every configuration needs runs on every instance, and {_spelt(row[0].instance)}"
                f" has none of {method['problem']} with {_spelt(method['config'])}"
            )
    if len(samples) < len(row):
        raise InputError("a default differs between two of these jobs: give that setting outright")
    if len({each.minimize for each in samples.values()}) > 1:
        raise InputError("a problem that minimizes cannot be ranked with one that does not")
    medians = [quantile(np.sort(samples[key].losses), Fraction(1, 2)) for key in methods]
    return stats.rankdata(np.unique(np.array(medians, object), return_inverse=True)[1])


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
