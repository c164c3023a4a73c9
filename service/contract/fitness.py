"""A fitness is a float, or an integer where a float could not hold it exactly.

It may be infinite in its bad direction, as a penalty is, and is then simply the worst.
"""

import math
from numbers import Integral
from typing import Any

from ..errors import InputError

LARGEST_EXACT = 2**53
"""The number past which a float skips some whole numbers."""


def as_fitness(value: Any) -> float:
    """Convert a user's number to a float, unless that would round a whole number.

    It may come in a tuple or an array, as DEAP and NumPy give it.
    """
    if type(value) is float:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    while isinstance(value, (tuple, list)):
        if len(value) != 1:
            raise InputError(
                f"a fitness is one number, and this has {len(value)}: for several objectives, see"
                " how examples/nsga2.py judges a whole front"
            )
        (value,) = value
    try:
        number = float(value)
    except OverflowError:
        raise InputError("a fitness must be under 10^308: take its logarithm") from None
    return int(value) if abs(number) >= LARGEST_EXACT and isinstance(value, Integral) else number


def worst_fitness(*, minimize: bool) -> float:
    return math.inf if minimize else -math.inf


def require_usable(fitness: float, source: str, *, minimize: bool) -> None:
    """Refuse NaN, and an infinity that would beat every number. `source` begins the message."""
    if math.isnan(fitness):
        raise InputError(f"{source} the fitness nan")
    if fitness == -(worst := worst_fitness(minimize=minimize)):
        raise InputError(
            f"{source} the fitness {fitness}, which would beat every number, as"
            f" {'lower' if minimize else 'higher'} is better here: a penalty is {worst}"
        )


def int_if_whole(fitness: float) -> float:
    """Make a whole fitness an integer, so that JSON shows 162 and not 162.0."""
    return int(fitness) if abs(fitness) < LARGEST_EXACT and fitness == int(fitness) else fitness
