"""The greedy filling, and the changes that lead from it to any other filling.

The copies of an item are split into bundles of 1, 2, 4… copies and what is left over. Any number of
copies is a sum of bundles, so each bundle is simply taken or left. Weightless items are always
taken and worthless ones never, so neither has bundles.

The greedy filling takes bundles in order of value per weight, up to the first that does not fit. A
change either adds a later bundle (□) or removes an earlier one (■). Changes near that break lose
the least value, so they are ranked outwards from it:

    by value per weight    ■  ■  ■  ■ │ □  □  □  □  □  □
    rank                   7  5  3  1 │ 0  2  4  6  8  9
"""

from math import gcd
from typing import NamedTuple

import numpy as np

from ....kernels.decorators import inline, kernel
from ..items import ANY_NUMBER, HEADER, Integers
from .bound import ROUNDING

ITEM, COPIES, WEIGHT, VALUE = range(4)
"""The columns of a bundle or a change. The last three are negative in a removal."""


class Greedy(NamedTuple):
    """The greedy filling, with the changes that can be made to it."""

    copies: Integers
    excess: int
    """The filling's weight minus the capacity."""
    value: int
    changes: Integers
    """One row for each change, in order of rank."""
    slack: float
    """What to add to a bound to cover floating-point error."""


@kernel
def fill_greedily(numbers: Integers) -> Greedy:
    """Build the greedy filling and rank its changes.

    It reads the array of `numbers_of` directly. On a small instance, the NumPy calls that make
    `ItemArrays` would cost more than solving it.
    """
    size, capacity = numbers[0], numbers[1]
    copies = np.zeros(size, np.int64)
    bundles = _bundles(numbers)
    keys = np.empty(len(bundles))
    divisor = all_value = 0
    for at in range(len(bundles)):
        keys[at] = bundles[at, WEIGHT] / bundles[at, VALUE]
        all_value += bundles[at, VALUE]
        if divisor != 1:
            divisor = gcd(divisor, bundles[at, WEIGHT])
    order = _sorted(keys)
    # Every filling weighs a multiple of the weights' gcd, so round the capacity down to one.
    excess = capacity % max(divisor, 1) - capacity
    value = taken = 0
    for item in range(size):
        if numbers[HEADER + item] == 0 < numbers[HEADER + size + item]:
            copies[item] = _copies(numbers, item)
            value += copies[item] * numbers[HEADER + size + item]
    while taken < len(order) and excess + bundles[order[taken], WEIGHT] <= 0:
        bundle = bundles[order[taken]]
        copies[bundle[ITEM]] += bundle[COPIES]
        excess += bundle[WEIGHT]
        value += bundle[VALUE]
        taken += 1
    return Greedy(copies, excess, value, _ranked(bundles, order, taken), ROUNDING * all_value)


@inline
def _bundles(numbers: Integers) -> Integers:
    size, count = numbers[0], 0
    for item in range(size):
        left = _useful_copies(numbers, item)
        while left:
            count, left = count + 1, left >> 1
    bundles = np.empty((count, 4), np.int64)
    at = 0
    for item in range(size):
        left, copies = _useful_copies(numbers, item), 1
        while left:
            copies = min(copies, left)
            bundles[at, ITEM] = item
            bundles[at, COPIES] = copies
            bundles[at, WEIGHT] = copies * numbers[HEADER + item]
            bundles[at, VALUE] = copies * numbers[HEADER + size + item]
            at, left, copies = at + 1, left - copies, 2 * copies
    return bundles


@inline
def _useful_copies(numbers: Integers, item: int) -> int:
    """Return how many copies of an item go into bundles."""
    size, capacity = numbers[0], numbers[1]
    weight, value = numbers[HEADER + item], numbers[HEADER + size + item]
    copies = _copies(numbers, item)
    if value == 0 or weight == 0 or weight > capacity:
        return 0
    if copies == 1:
        return 1
    fitting: int = capacity // weight
    return fitting if copies == ANY_NUMBER else min(copies, fitting)


@inline
def _copies(numbers: Integers, item: int) -> int:
    """Return the stored copies of an item. An instance may store one number for all its items."""
    return int(numbers[min(HEADER + 2 * numbers[0] + item, len(numbers) - 1)])


@inline
def _sorted(keys: np.ndarray) -> Integers:
    """Argsort the keys by a stable merge sort, overwriting them.

    Numba's own takes 1.2 times as long on 100 keys, 1.6 times on 10,000, and 1.7 times to compile.
    Keys are compared as integers, since floats that are not negative have the same order as their
    bits.
    """
    size, run = len(keys), 1
    order, merged = np.arange(size), np.empty(size, np.int64)
    bits, merged_bits = keys.view(np.int64), np.empty(size, np.int64)
    while run < size:
        for start in range(0, size, 2 * run):
            middle, end = min(start + run, size), min(start + 2 * run, size)
            left, right, at = start, middle, start
            while left < middle and right < end:
                # Select by arithmetic, because an `if` would be mispredicted half the time.
                later = int(bits[right] < bits[left])
                source = np.uint64(left + later * (right - left))
                merged[at], merged_bits[at] = order[source], bits[source]
                left, right, at = left + 1 - later, right + later, at + 1
            rest = (left if left < middle else right) - at
            for place in range(at, end):
                merged[place], merged_bits[place] = order[place + rest], bits[place + rest]
        order, merged, bits, merged_bits, run = merged, order, merged_bits, bits, 2 * run
    return order


@inline
def _ranked(bundles: Integers, order: Integers, taken: int) -> Integers:
    """Turn the bundles into changes, alternating additions and removals while both last."""
    changes = np.empty_like(bundles)
    earlier, later = taken - 1, taken
    for rank in range(len(order)):
        if later < len(order) and (rank % 2 == 0 or earlier < 0):
            bundle, sign, later = order[later], 1, later + 1
        else:
            bundle, sign, earlier = order[earlier], -1, earlier - 1
        changes[rank, ITEM] = bundles[bundle, ITEM]
        for column in range(COPIES, VALUE + 1):
            changes[rank, column] = sign * bundles[bundle, column]
    return changes


@inline
def rates(changes: Integers, first: int) -> tuple[float, float]:
    """Find the best value per weight that changes from rank `first` on can offer.

    Return the most that adding a unit of weight gains, and the least that removing one costs.
    """
    gain, cost = 0.0, np.inf
    for rank in range(min(first + 1, len(changes) - 1), first - 1, -1):
        rate = changes[rank, VALUE] / changes[rank, WEIGHT]
        if changes[rank, COPIES] > 0:
            gain = rate
        else:
            cost = rate
    return gain, cost


@inline
def promising(greedy: Greedy, excess: int, margin: int, rate: float) -> bool:
    """Tell whether a filling could beat the best known, by trading weight for value at `rate`.

    `margin` is its value minus the best value. Values are whole, so it must get ahead by 1.
    """
    return margin - 1 + greedy.slack >= excess * rate


@inline
def apply_change(copies: Integers, changes: Integers, rank: int) -> None:
    copies[changes[rank, ITEM]] += changes[rank, COPIES]
