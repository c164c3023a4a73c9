"""A fitness is a float, or an integer where a float could not hold it exactly."""

from numbers import Integral
from typing import Any

from ..errors import InputError

LARGEST_EXACT = 2**53
"""The number past which a float skips some whole numbers."""


def as_fitness(value: Any) -> float:
    """Convert a user's number to a float, unless that would round a whole number."""
    try:
        number = float(value)
    except OverflowError:
        raise InputError("a fitness must be under 10^308: take its logarithm") from None
    return int(value) if abs(number) >= LARGEST_EXACT and isinstance(value, Integral) else number


def int_if_whole(fitness: float) -> float:
    """Make a whole fitness an integer, so that JSON shows 162 and not 162.0."""
    return int(fitness) if abs(fitness) < LARGEST_EXACT and fitness == int(fitness) else fitness
