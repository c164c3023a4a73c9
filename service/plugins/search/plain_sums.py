"""The statistics, weights and memo keys that a user's methods give in plain Python."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from ...contract.counts import MOST_VALUES, CountsBy, Statistic
from ...errors import InputError
from ..marks import COUNT_BY, COUNT_WEIGHT
from .rules import Rules

TOO_MANY_VALUES = (
    f"{COUNT_BY} gives more than {MOST_VALUES:,} different values, which is the limit: put them"
    " in groups, or store the solutions with --find all"
)


def solution_adder(rules: Rules) -> Callable[[CountsBy, Any], None]:
    """Return a function that adds a solved state's weight to some sums, under its statistic.

    Without a statistic, every solution is under 0.
    """
    statistic_of, weight_of = rules.hook(COUNT_BY), rules.hook(COUNT_WEIGHT)
    checked: dict[Any, Statistic] = {}

    def add(sums: CountsBy, state: Any) -> None:
        given = statistic_of(state) if statistic_of else 0
        try:
            value = checked[given]
        except (KeyError, TypeError):
            value = None
        if value is None:
            value = checked[given] = _as_statistic(given)
            if len(checked) > MOST_VALUES:
                raise InputError(TOO_MANY_VALUES)
        weight = weight_of(state) if weight_of else 1
        if type(weight) is not int:
            if not _is_integer(weight):
                raise InputError(f"{COUNT_WEIGHT} must give an integer, not {weight!r:.60}")
            weight = int(weight)
        sums[value] = sums.get(value, 0) + weight

    return add


def integers_in(given: Any, mark: str) -> list[int]:
    """Return an integer, or those of a tuple. Refuse whatever else a marked method has given."""
    entries = given if isinstance(given, tuple) else [given]
    if not all(map(_is_integer, entries)):
        hint = ": is a `return` missing?" if given is None else ""
        raise InputError(
            f"{mark} must give an integer or a tuple of integers, not {given!r:.60}{hint}"
        )
    return list(map(int, entries))


def _as_statistic(given: Any) -> Statistic:
    entries = integers_in(given, COUNT_BY)
    if not all(-(2**63) <= each < 2**63 for each in entries):
        raise InputError(f"{COUNT_BY} must give integers of at most 64 bits")
    return tuple(entries) if isinstance(given, tuple) else entries[0]


def _is_integer(given: Any) -> bool:
    return isinstance(given, Integral | np.bool_)
