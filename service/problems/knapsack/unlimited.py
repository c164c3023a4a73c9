"""Gilmore and Gomory's step-off, for items that never run out.

For each weight, keep the most valuable filling of just that weight. Go up the weights, and step off
from each filling that beats all lighter ones by adding an item. Items are only added in descending
order, so a filling is built once. They are sorted by loss, which is what an item is worth less than
its weight of the best item, so the first that loses too much ends a step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Allowance
from ..kernels.decorators import abandoned, kernel
from .ceiling import ROUNDING
from .items import Integers, Shelf

MOST_CAPACITY = 2**24
"""200 MB of table."""
MOST_STEPS = 2**31
"""A few seconds."""


class Steps(NamedTuple):
    losses: NDArray[np.float64]
    """Of each item."""
    worth: Integers
    """Of the best filling of each weight, or 0."""
    last: NDArray[np.int32]
    """The item last added to that filling."""


def step_off(shelf: Shelf, allowance: Allowance) -> tuple[int, Integers] | None:
    """The best value and filling, or None if this method does not apply or gives way."""
    items = np.flatnonzero((shelf.limits > 0) & (shelf.values > 0))
    capacity, weights, values, limits = shelf.only(items)
    if capacity > MOST_CAPACITY or np.any(weights * (limits + 1) <= capacity):
        return None
    ratios = values / weights
    losses = weights * (ratios.max() - ratios)
    order = np.lexsort((weights, losses))
    useful = shelf.only(items[order])
    steps = Steps(losses[order], np.zeros(capacity + 1, np.int64), np.zeros(capacity + 1, np.int32))
    copies = np.zeros(len(items), np.int64)
    value = _step_off(useful, steps, copies, allowance)
    if value < 0:
        return None
    filling = np.zeros((1, len(shelf.limits)), np.int64)
    filling[0, items[order]] = copies
    return value, filling


@kernel
def _step_off(shelf: Shelf, steps: Steps, copies: Integers, allowance: Allowance) -> int:
    """Give the best value and write its copies, or give -1."""
    capacity, weights, values, _ = shelf
    losses, worth, last = steps
    rate = values[0] / weights[0]
    slack = ROUNDING * rate * capacity
    last[0] = len(weights) - 1
    highest = best = -1
    best_weight = work = 0
    for weight in range(capacity + 1):
        if worth[weight] <= highest:
            continue
        highest, room = worth[weight], capacity - weight
        topped_up = highest + room // weights[0] * values[0]
        if topped_up > best:
            best, best_weight = topped_up, weight
        bearable = highest - best - 1 + room * rate + slack
        for item in range(last[weight] + 1):
            if losses[item] > bearable:
                break
            work += 1
            if weights[item] <= room:
                reached, value = weight + weights[item], highest + values[item]
                if value > worth[reached] or (value == worth[reached] and item < last[reached]):
                    worth[reached], last[reached] = value, item
        if work > MOST_STEPS or abandoned(allowance):
            return -1
    copies[0] = (capacity - best_weight) // weights[0]
    while best_weight:
        copies[last[best_weight]] += 1
        best_weight -= weights[last[best_weight]]
    return best
