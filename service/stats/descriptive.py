"""Descriptive statistics of a list of numbers. Whole numbers stay exact, however large."""

import math
import statistics
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.fitness import LARGEST_EXACT, int_if_whole
from ..jobs.records import Record

FIGURES = "lowest", "highest", "mean", "sd", "median", "quartiles"


def describe(values: NDArray[Any]) -> Record:
    """Return the `FIGURES` of the values. All are None for no values, and `sd` is for one."""
    if not len(values):
        return dict.fromkeys(FIGURES)
    ordered, are_whole = np.sort(values), values.dtype == object
    # The `statistics` module adds exactly. NumPy's sums round, and its squares underflow.
    numbers = list(map(Fraction, values)) if are_whole else values.tolist()
    lowest, lower, median, upper, highest = (
        _nearest(quantile(ordered, Fraction(quarters, 4)), are_whole) for quarters in range(5)
    )
    mean = _nearest(Fraction(statistics.mean(numbers)), are_whole)
    figures = lowest, highest, mean, _deviation(numbers), median
    return dict(zip(FIGURES, [*figures, [lower, upper]], strict=True))


def _deviation(numbers: list[Any]) -> float | None:
    if len(numbers) < 2:
        return None
    try:
        return float(statistics.stdev(numbers))
    except OverflowError:  # Values near both ends of the floats lie further apart than any float.
        return math.isqrt(int(statistics.variance(map(Fraction, numbers))))


def quantile(ordered: NDArray[Any], share: Fraction) -> Any:
    """Interpolate a quantile between the two nearest values, as NumPy and R do by default."""
    at, between = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[at], ordered[at + 1 if between else at]
    if above == np.inf:
        return np.inf
    return Fraction(below) + between * (Fraction(above) - Fraction(below))


def _nearest(value: Fraction, are_whole: bool) -> float:
    """Round a fraction to a float, or to an integer past 2^53, where that is nearer."""
    return round(value) if are_whole and abs(value) >= LARGEST_EXACT else int_if_whole(float(value))
