"""Counting fillings without visiting them. Both ways take the items from the lightest up."""

from math import prod

import numpy as np

from ..contract.tree import ABANDON, Allowance
from ..kernels.decorators import inline, kernel
from .items import Integers, Shelf

LIMB_BITS = 62
MOST_LIMBS = 25_000_000
"""The size of the largest table: 200 MB."""
MOST_SUMS = 2**20
"""How many fillings of the lightest items are listed by weight: 8 MB, sorted in milliseconds."""


def unconstrained(limits: Integers) -> int:
    """The number of fillings of items that all fit together."""
    distinct, times = np.unique(limits, return_counts=True)
    return prod(map(pow, (distinct + 1).tolist(), times.tolist()))


def lightest_items(shelf: Shelf) -> int:
    """How many items `weight_sums` can take. One alone is counted by a division, however many."""
    fillings = 1
    for item, limit in enumerate(map(int, shelf.limits)):
        fillings *= limit + 1
        if fillings > MOST_SUMS:
            return max(item, 1)
    return len(shelf.limits)


def weight_sums(shelf: Shelf, items: int) -> Integers:
    """The weight of every filling of the first items, ascending."""
    sums = np.zeros(1, np.int64)
    for weight, limit in zip(shelf.weights[:items], shelf.limits[:items], strict=True):
        sums = np.add.outer(weight * np.arange(limit + 1), sums).ravel()
        sums = sums[sums <= shelf.capacity]
    return np.sort(sums)


class CountTable:
    """For each room, how many fillings of the first items fit in it, as a number of many limbs.

    Items are admitted as they are asked for. A depth-first search asks for ever more of them, so
    one pass over the items serves a whole enumeration.
    """

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._weightless = int(np.count_nonzero(shelf.weights == 0))
        self._unit = max(int(np.gcd.reduce(shelf.weights)), 1)
        heavy = shelf.only(np.flatnonzero(shelf.weights))
        # The second limb more is where `_admit` lets its sums grow.
        self._shape = _most_bits(heavy) // LIMB_BITS + 2, shelf.capacity // self._unit + 1
        self.fits = prod(self._shape) <= MOST_LIMBS
        self._counts: Integers | None = None
        self._admitted = 0

    def count(self, items: int, room: int, allowance: Allowance) -> int | None:
        """The fillings of the first items that fit in a room, or None if abandoned."""
        if self._counts is None or self._admitted > max(items, self._weightless):
            self._counts = None  # Free the old table first.
            self._counts, self._admitted = np.zeros(self._shape, np.int64), self._weightless
            self._counts[0] = 1
        _, weights, _, limits = self._shelf
        for item in range(self._admitted, items):
            if allowance[0] == ABANDON:
                return None
            _admit(self._counts, weights[item] // self._unit, limits[item])
            self._admitted += 1
        limbs = self._counts[:, room // self._unit].tolist()
        heavy: int = sum(limb << LIMB_BITS * place for place, limb in enumerate(limbs))
        return heavy * unconstrained(limits[: min(items, self._weightless)])


def _most_bits(shelf: Shelf) -> int:
    """At most m copies of n items make C(n + m, k) < (3 (n + m) / k)^k fillings; k = min(n, m)."""
    items, copies = len(shelf.limits), shelf.most_copies()
    fewer = min(items, copies)
    by_copies = fewer * (3 * (items + copies) // max(fewer, 1)).bit_length()
    return min(by_copies, sum(map(int.bit_length, shelf.limits.tolist())))


@kernel
def _admit(counts: Integers, weight: int, limit: int) -> None:
    """Multiply the generating function by 1 + x^weight + … + x^(limit · weight)."""
    limbs, rooms = counts.shape
    while limbs > 2 and counts[limbs - 2, -1] == counts[limbs - 1, -1] == 0:
        limbs -= 1
    if limit == 1:
        _add_shifted(counts[:limbs], weight, 1, range(rooms - 1, weight - 1, -1))
        return
    # Allow any number of copies, then take away the fillings that have too many.
    _add_shifted(counts[:limbs], weight, 1, range(weight, rooms, 1))
    too_many = (limit + 1) * weight
    _add_shifted(counts[:limbs], too_many, -1, range(rooms - 1, too_many - 1, -1))


@inline
def _add_shifted(counts: Integers, shift: int, sign: int, rooms: range) -> None:
    """Add to the count of each room, in turn, that of the room which is `shift` smaller."""
    carries = np.zeros(counts.shape[1], np.int8)
    for limb in counts:
        for room in rooms:
            at, source = np.uint64(room), np.uint64(room - shift)
            total = limb[at] + sign * limb[source] + carries[at]
            limb[at], carries[at] = total & (2**LIMB_BITS - 1), total >> LIMB_BITS
