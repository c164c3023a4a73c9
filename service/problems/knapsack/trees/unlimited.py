"""Finds the best filling when copies are unlimited, by Gilmore and Gomory's step-off method.

A table holds, for each weight, the most valuable filling of exactly that weight. The method goes up
through the weights. From each filling that beats all lighter ones it "steps off": it adds one item,
and updates the table at the weight reached.

Items are sorted by loss: how much less an item is worth than the same weight of the item with the
best value per weight. The first item that loses too much to beat the best filling therefore ends a
step. A filling only gains items that come no later than its last, so each is built once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Allowance
from ....kernels.decorators import abandoned, kernel
from ..items import Integers, ItemArrays
from .bound import ROUNDING

MOST_CAPACITY = 2**24
"""The largest capacity for this method. Its table takes 200 MB."""
MOST_STEPS = 2**31
"""The steps after which the method gives up. They take a few seconds."""


class Steps(NamedTuple):
    """The table, and the losses that prune it."""

    losses: NDArray[np.float64]
    """The loss of each item, ascending."""
    worth: Integers
    """For each weight, the value of its best filling, or 0 if none is known."""
    last: NDArray[np.int32]
    """The item last added to that filling."""


def step_off(arrays: ItemArrays, allowance: Allowance) -> tuple[int, Integers] | None:
    """Return the best value and filling, or None if this method does not apply or gives up.

    It applies if the capacity is small enough and no item can run out before the sack is full.
    """
    items = np.flatnonzero((arrays.limits > 0) & (arrays.values > 0))
    capacity, weights, values, limits = arrays.only(items)
    if capacity > MOST_CAPACITY or np.any(weights * (limits + 1) <= capacity):
        return None
    ratios = values / weights
    losses = weights * (ratios.max() - ratios)
    order = np.lexsort((weights, losses))
    useful = arrays.only(items[order])
    steps = Steps(losses[order], np.zeros(capacity + 1, np.int64), np.zeros(capacity + 1, np.int32))
    copies = np.zeros(len(items), np.int64)
    value = _step_off(useful, steps, copies, allowance)
    if value < 0:
        return None
    filling = np.zeros((1, len(arrays.limits)), np.int64)
    filling[0, items[order]] = copies
    return value, filling


@kernel
def _step_off(arrays: ItemArrays, steps: Steps, copies: Integers, allowance: Allowance) -> int:
    """Return the best value and write its filling into `copies`, or return -1 on giving up."""
    capacity, weights, values, _ = arrays
    losses, worth, last = steps
    rate = values[0] / weights[0]
    slack = ROUNDING * rate * capacity
    last[0] = len(weights) - 1
    highest = best = -1
    best_weight = work = 0
    for weight in range(capacity + 1):
        if worth[weight] <= highest:
            continue
        highest, space = worth[weight], capacity - weight
        topped_up = highest + space // weights[0] * values[0]
        if topped_up > best:
            best, best_weight = topped_up, weight
        allowed_loss = highest - best - 1 + space * rate + slack
        for item in range(last[weight] + 1):
            if losses[item] > allowed_loss:
                break
            work += 1
            if weights[item] <= space:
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
