"""Two ways to count fillings without visiting them. Both take the items from the lightest up.

`CountTable` is dynamic programming over the capacity, so it needs a small capacity. `weight_sums`
lists the weights of all fillings of a few items, and a binary search then counts those that fit.
"""

from math import prod

import numpy as np

from ....contract.tree import ABANDON, Allowance
from ....kernels.decorators import inline, kernel
from ..items import Integers, ItemArrays

LIMB_BITS = 62
"""Counts are big integers, stored in limbs (digits) of this many bits."""
MOST_LIMBS = 25_000_000
"""The size of the largest `CountTable`: 200 MB."""
MOST_SUMS = 2**20
"""The most fillings that `weight_sums` lists: 8 MB, which are sorted in milliseconds."""


def unconstrained(limits: Integers) -> int:
    """Count the fillings of items that all fit together."""
    distinct, times = np.unique(limits, return_counts=True)
    return prod(map(pow, (distinct + 1).tolist(), times.tolist()))


def lightest_items(arrays: ItemArrays) -> int:
    """Return how many of the lightest items have few enough fillings for `weight_sums`.

    It is at least one, since the fillings of a single item are counted by a division instead.
    """
    fillings = 1
    for item, limit in enumerate(map(int, arrays.limits)):
        fillings *= limit + 1
        if fillings > MOST_SUMS:
            return max(item, 1)
    return len(arrays.limits)


def weight_sums(arrays: ItemArrays, items: int) -> Integers:
    """List the sorted weights of the fillings that fit and use only the first `items` items."""
    sums = np.zeros(1, np.int64)
    for weight, limit in zip(arrays.weights[:items], arrays.limits[:items], strict=True):
        sums = np.add.outer(weight * np.arange(limit + 1), sums).ravel()
        sums = sums[sums <= arrays.capacity]
    return np.sort(sums)


class CountTable:
    """A table of how many fillings of the first few items fit in each amount of free space.

    Items are added to the table when a count first needs them. A depth-first search needs ever more
    of them, so one pass over the items serves a whole enumeration. Asking for fewer items starts
    the table again.
    """

    def __init__(self, arrays: ItemArrays) -> None:
        self._arrays = arrays
        self._weightless = int(np.count_nonzero(arrays.weights == 0))
        self._unit = max(int(np.gcd.reduce(arrays.weights)), 1)
        heavy = arrays.only(np.flatnonzero(arrays.weights))
        # One limb rounds up, and another holds the sums that `_add_item` overshoots with.
        self._shape = _most_bits(heavy) // LIMB_BITS + 2, arrays.capacity // self._unit + 1
        self.fits = prod(self._shape) <= MOST_LIMBS
        self._counts: Integers | None = None
        self._items_added = 0

    def count(self, items: int, space: int, allowance: Allowance) -> int | None:
        """Count the fillings of the first `items` items that fit in `space`; None if abandoned."""
        if self._counts is None or self._items_added > max(items, self._weightless):
            self._counts = None  # Free the old table first.
            self._counts, self._items_added = np.zeros(self._shape, np.int64), self._weightless
            self._counts[0] = 1
        _, weights, _, limits = self._arrays
        for item in range(self._items_added, items):
            if allowance[0] == ABANDON:
                return None
            _add_item(self._counts, weights[item] // self._unit, limits[item])
            self._items_added += 1
        limbs = self._counts[:, space // self._unit].tolist()
        heavy: int = sum(limb << LIMB_BITS * place for place, limb in enumerate(limbs))
        return heavy * unconstrained(limits[: min(items, self._weightless)])


def _most_bits(arrays: ItemArrays) -> int:
    """Return an upper bound on the bits of any count.

    Taking at most m copies of n items gives at most C(n + m, k) < (3 (n + m) / k)^k fillings, where
    k = min(n, m). The product of each item's choices is another bound.
    """
    items, copies = len(arrays.limits), arrays.most_copies()
    fewer = min(items, copies)
    by_copies = fewer * (3 * (items + copies) // max(fewer, 1)).bit_length()
    return min(by_copies, sum(map(int.bit_length, arrays.limits.tolist())))


@kernel
def _add_item(counts: Integers, weight: int, limit: int) -> None:
    """Update the counts for one more item, of which up to `limit` copies may be taken.

    This multiplies their generating function by 1 + x^weight + … + x^(limit · weight).
    """
    limbs, spaces = counts.shape
    while limbs > 2 and counts[limbs - 2, -1] == counts[limbs - 1, -1] == 0:
        limbs -= 1
    if limit == 1:
        _add_shifted(counts[:limbs], weight, 1, range(spaces - 1, weight - 1, -1))
        return
    # Allow any number of copies, then take away the fillings that have too many.
    _add_shifted(counts[:limbs], weight, 1, range(weight, spaces, 1))
    too_many = (limit + 1) * weight
    _add_shifted(counts[:limbs], too_many, -1, range(spaces - 1, too_many - 1, -1))


@inline
def _add_shifted(counts: Integers, shift: int, sign: int, spaces: range) -> None:
    """Do `count[space] += sign * count[space - shift]` for each of `spaces` in turn."""
    carries = np.zeros(counts.shape[1], np.int8)
    for limb in counts:
        for space in spaces:
            at, source = np.uint64(space), np.uint64(space - shift)
            total = limb[at] + sign * limb[source] + carries[at]
            limb[at], carries[at] = total & (2**LIMB_BITS - 1), total >> LIMB_BITS
