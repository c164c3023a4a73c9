"""An upper bound on the value of any filling, by Lagrangian relaxation.

Put a price on each unit of weight, and call a copy's value minus the price of its weight its gain.
No filling is worth more than the price of the capacity plus the largest possible sum of gains. The
price that makes this lowest gives the bound of the linear relaxation.

The number of copies is also held between the fewest that could beat the greedy filling and the most
that fit. That makes the bound much tighter when values are correlated with weights.
"""

from fractions import Fraction
from math import floor
from typing import NamedTuple

import numpy as np

from ..items import ItemArrays

ROUNDING = 2.0**-47
"""A safety margin for floating-point error, as a share of the totals. Real errors are far less."""
ROUNDS = 40
"""The most prices tried. Any price gives a valid bound, and about ten tries find the best."""


class Choice(NamedTuple):
    """A set of copies, which need not fit. Its `bound` is a straight line in the price."""

    value: int
    excess: int
    """The choice's weight minus the capacity."""

    def bound(self, price: float) -> Fraction:
        return self.value - Fraction(price) * self.excess


def upper_bound(arrays: ItemArrays) -> int:
    arrays = arrays.only(np.flatnonzero((arrays.limits > 0) & (arrays.values > 0)))
    all_value, all_weight = int(arrays.values @ arrays.limits), int(arrays.weights @ arrays.limits)
    if all_weight <= arrays.capacity:
        return all_value
    unusable = arrays.capacity % int(np.gcd.reduce(arrays.weights))
    arrays = arrays._replace(capacity=arrays.capacity - unusable)
    by_ratio = np.argsort(arrays.weights / arrays.values)
    greedy = int(arrays.fill(by_ratio) @ arrays.values[by_ratio])
    by_value = ItemArrays(greedy, arrays.values, arrays.values, arrays.limits)
    fewest = int(by_value.fill(np.argsort(-arrays.values)).sum()) + 1
    most = arrays.most_copies()
    if fewest > most:
        return greedy

    # At each price, the bound is the highest line of any choice. To find where that is lowest,
    # keep one falling line and one rising line, and try the price at which they cross.
    falling = _choose(arrays, 0.0, fewest, most)
    rising = _first_copies(arrays, np.argsort(arrays.weights), fewest)
    lowest = falling.value + floor(ROUNDING * all_value)
    if falling.excess <= 0:
        return max(lowest, greedy)
    for _ in range(ROUNDS):
        price = max((falling.value - rising.value) / (falling.excess - rising.excess), 0.0)
        choice = _choose(arrays, price, fewest, most)
        slack = Fraction(ROUNDING * (all_value + price * all_weight))
        lowest = min(lowest, floor(choice.bound(price) + slack))
        if choice.bound(price) <= max(falling.bound(price), rising.bound(price)) + slack:
            break
        falling, rising = (choice, rising) if choice.excess > 0 else (falling, choice)
    return max(lowest, greedy)


def _choose(arrays: ItemArrays, price: float, fewest: int, most: int) -> Choice:
    """Choose the copies of greatest total gain at a price, from `fewest` to `most` in number."""
    gains = arrays.values - price * arrays.weights
    gainful = int(arrays.limits @ (gains > 0))
    return _first_copies(arrays, np.argsort(-gains), min(max(gainful, fewest), most))


def _first_copies(arrays: ItemArrays, order: np.ndarray, number: int) -> Choice:
    """Choose the first `number` copies, taking the items in this order."""
    limits = arrays.limits[order]
    taken = np.clip(number - (np.cumsum(limits) - limits), 0, limits)
    weight, value = int(taken @ arrays.weights[order]), int(taken @ arrays.values[order])
    return Choice(value, weight - arrays.capacity)
