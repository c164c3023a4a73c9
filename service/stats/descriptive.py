"""Descriptive statistics of a list of numbers. Whole numbers stay exact, however large."""

import math
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.fitness import LARGEST_EXACT, int_if_whole
from ..jobs.records import Record

FIGURES = "lowest", "highest", "mean", "sd", "median", "quartiles"
LIMB_BITS, LIMBS = 18, 3
"""A float's 53 bits are cut into limbs, whose products add up in 64 bits over 10^8 values."""
ROOT_DIGITS = 60


def describe(values: NDArray[Any]) -> Record:
    """Return the `FIGURES` of the values.

    All are None for no values, and `sd` is for a single value or if one is infinite.
    """
    if not len(values):
        return dict.fromkeys(FIGURES)
    ordered, are_whole = np.sort(values), values.dtype == object
    lowest, lower, median, upper, highest = (
        _nearest(quantile(ordered, Fraction(quarters, 4)), are_whole) for quarters in range(5)
    )
    if infinite := next((end for end in (lowest, highest) if abs(end) == math.inf), None):
        mean, deviation = infinite, None
    else:
        size, (total, squares) = len(values), _exact_sums(ordered)
        mean = _nearest(total / size, are_whole)
        deviation = _root((squares - total**2 / size) / (size - 1)) if size > 1 else None
    figures = lowest, highest, mean, deviation, median, [lower, upper]
    return dict(zip(FIGURES, figures, strict=True))


def _exact_sums(ordered: NDArray[Any]) -> tuple[Fraction, Fraction]:
    """Add up the values, and their squares. NumPy's own sums round, and its squares underflow.

    A float is an integer times a power of two, and sorting brings equal powers together.
    """
    if ordered.dtype == object:
        numbers = list(map(Fraction, ordered))
        return sum(numbers, Fraction()), sum((each**2 for each in numbers), Fraction())
    shares, exponents = np.frexp(ordered)
    wholes = np.ldexp(shares, 53).astype(np.int64)
    firsts = [0, *(np.flatnonzero(np.diff(exponents)) + 1)]
    lowest = int(exponents.min())
    shifts = (exponents[firsts] - lowest).tolist()
    places = range(0, LIMBS * LIMB_BITS, LIMB_BITS)
    limbs = {at: np.sign(wholes) * ((abs(wholes) >> at) % 2**LIMB_BITS) for at in places}

    def added(terms: NDArray[np.int64], power: int) -> int:
        sums = np.add.reduceat(terms, firsts).tolist()
        return sum(each << (power * shift) for each, shift in zip(sums, shifts, strict=True))

    total = sum(added(limbs[at], 1) << at for at in places)
    squares = sum(added(limbs[a] * limbs[b], 2) << (a + b) for a in places for b in places)
    unit = Fraction(2) ** (lowest - 53)
    return total * unit, squares * unit**2


def _root(variance: Fraction) -> float:
    context = Context(ROOT_DIGITS)
    root = context.sqrt(context.divide(variance.numerator, variance.denominator))
    # Values near both ends of the floats lie further apart than any float.
    return float(root) if math.isfinite(float(root)) else math.isqrt(int(variance))


def quantile(ordered: NDArray[Any], share: Fraction) -> Any:
    """Interpolate a quantile between the two nearest values, as NumPy and R do by default."""
    at, between = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[at], ordered[at + 1 if between else at]
    if above == math.inf or below == -math.inf:
        return math.inf if above == math.inf else -math.inf
    return Fraction(below) + between * (Fraction(above) - Fraction(below))


def _nearest(value: Fraction | float, are_whole: bool) -> float:
    """Round a fraction to a float, or to an integer past 2^53, where that is nearer."""
    if isinstance(value, float):  # It is infinite.
        return value
    return round(value) if are_whole and abs(value) >= LARGEST_EXACT else int_if_whole(float(value))
