"""The usual figures of some numbers. Whole numbers stay exact, however large."""

import statistics
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..jobs.records import Record
from ..problems.contract.fitness import LARGEST_EXACT, int_if_whole

FIGURES = "lowest", "highest", "mean", "sd", "median", "quartiles"


def describe(values: NDArray[Any]) -> Record:
    """Each is None with no values, and the deviation is with only one."""
    if not len(values):
        return dict.fromkeys(FIGURES)
    ordered, has_spread, are_whole = np.sort(values), len(values) > 1, values.dtype == object
    mean: Any
    if are_whole or max(-ordered[0], ordered[-1]) >= LARGEST_EXACT:
        fractions = list(map(Fraction, values))
        mean, sd = statistics.mean(fractions), has_spread and statistics.stdev(fractions)
    else:
        mean, sd = values.mean(), has_spread and values.std(ddof=1)
    lowest, lower, median, upper, highest = (
        _nearest(quantile(ordered, Fraction(quarters, 4)), are_whole) for quarters in range(5)
    )
    mean = _nearest(Fraction(mean), are_whole)
    figures = lowest, highest, mean, float(sd) if has_spread else None, median
    return dict(zip(FIGURES, [*figures, [lower, upper]], strict=True))


def quantile(ordered: NDArray[Any], share: Fraction) -> Any:
    """Interpolated between the two nearest values, as NumPy and R do by default."""
    at, between = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[at], ordered[at + bool(between)]
    if above == np.inf:
        return np.inf
    return Fraction(below) + between * (Fraction(above) - Fraction(below))


def _nearest(value: Fraction, are_whole: bool) -> float:
    """Past 2^53, the nearest integer is nearer than the nearest float."""
    return round(value) if are_whole and abs(value) >= LARGEST_EXACT else int_if_whole(float(value))
