"""A value that no filling exceeds.

Put a price on weight. A filling is worth at most the price of the capacity plus the gains of its
copies, where a gain is a value less the price of its weight. At the best price that is the bound
of the linear relaxation. It is much tighter for correlated items once the number of copies is
held between the fewest that could beat the greedy filling and the most that fit.
"""

from fractions import Fraction
from math import floor
from typing import NamedTuple

import numpy as np

from .items import Shelf

ROUNDING = 2.0**-47
"""Ratios and gains are floats. This share of the totals is far more than they can be off by."""
ROUNDS = 40
"""The most prices tried. Any price gives a true bound, and about ten find the best."""


class Choice(NamedTuple):
    """Some copies, whatever they weigh. As a function of the price, their bound is a line."""

    value: int
    excess: int
    """Their weight less the capacity."""

    def bound(self, price: float) -> Fraction:
        return self.value - Fraction(price) * self.excess


def ceiling(shelf: Shelf) -> int:
    shelf = shelf.only(np.flatnonzero((shelf.limits > 0) & (shelf.values > 0)))
    all_value, all_weight = int(shelf.values @ shelf.limits), int(shelf.weights @ shelf.limits)
    if all_weight <= shelf.capacity:
        return all_value
    unusable = shelf.capacity % int(np.gcd.reduce(shelf.weights))
    shelf = shelf._replace(capacity=shelf.capacity - unusable)
    by_ratio = np.argsort(shelf.weights / shelf.values)
    greedy = int(shelf.fill(by_ratio) @ shelf.values[by_ratio])
    by_value = Shelf(greedy, shelf.values, shelf.values, shelf.limits)
    fewest = int(by_value.fill(np.argsort(-shelf.values)).sum()) + 1
    most = shelf.most_copies()
    if fewest > most:
        return greedy

    # The bound is the upper envelope of the lines. Keep one that falls and one that rises, and
    # try the price at which they cross.
    falling = _choose(shelf, 0.0, fewest, most)
    rising = _first_copies(shelf, np.argsort(shelf.weights), fewest)
    lowest = falling.value + floor(ROUNDING * all_value)
    for _ in range(ROUNDS if falling.excess > 0 else 0):
        price = max((falling.value - rising.value) / (falling.excess - rising.excess), 0.0)
        choice = _choose(shelf, price, fewest, most)
        slack = Fraction(ROUNDING * (all_value + price * all_weight))
        lowest = min(lowest, floor(choice.bound(price) + slack))
        if choice.bound(price) <= max(falling.bound(price), rising.bound(price)) + slack:
            break
        falling, rising = (choice, rising) if choice.excess > 0 else (falling, choice)
    return max(lowest, greedy)


def _choose(shelf: Shelf, price: float, fewest: int, most: int) -> Choice:
    """The copies of greatest gain: all that gain anything, as far as their number allows."""
    gains = shelf.values - price * shelf.weights
    gainful = int(shelf.limits @ (gains > 0))
    return _first_copies(shelf, np.argsort(-gains), min(max(gainful, fewest), most))


def _first_copies(shelf: Shelf, order: np.ndarray, number: int) -> Choice:
    limits = shelf.limits[order]
    taken = np.clip(number - (np.cumsum(limits) - limits), 0, limits)
    weight, value = int(taken @ shelf.weights[order]), int(taken @ shelf.values[order])
    return Choice(value, weight - shelf.capacity)
