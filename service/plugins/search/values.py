"""A plug-in's values, which may be real numbers, as the exact integers that the engine compares.

Every finite float is a whole multiple of 2^-1074. So a value is kept as its number of those units,
with its sign turned if lower is better.
"""

from fractions import Fraction
from numbers import Integral
from typing import Any

UNITS_IN_ONE = 2**1074


def to_units(value: Any, sign: int) -> int:
    try:
        exact = Fraction(int(value) if isinstance(value, Integral) else float(value))
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"a value must be a finite number, not {value!r:.60}") from None
    return sign * int(exact * UNITS_IN_ONE)


def from_units(units: int, sign: int) -> int | float:
    """Return a value as its user knows it: an integer if it is whole, and else a float."""
    exact = Fraction(sign * units, UNITS_IN_ONE)
    return int(exact) if exact.denominator == 1 else float(exact)
