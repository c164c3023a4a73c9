"""Remembers the counts of subproblems, so that one reached again is not searched again.

The table has a bounded size and forgets. A bucket has two entries: the first keeps whichever cost
more work, and the second takes the rest.

    entry:  | key, low half | key, high half | steps it took | count: limb 0, limb 1, … |

A count of any size is a row of limbs of 60 bits, the lowest first. The table starts small and with
one limb. When it needs more of either, the kernel returns, and `Memo.grown` makes a new one.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....processes.memory import table_bytes
from .live_options import Words

LOW, HIGH, STEPS, COUNT = range(4)
WAYS = 2
LIMB_BITS = 60
FIRST_BUCKETS = 1 << 12
GROWTH = 4
MOST_MEGABYTES = 512

# A look-up costs as much as several steps of the search. So each depth has a credit, which look-ups
# spend and hits repay by the steps that they save. Without credit only some keys are looked up,
# which is enough to notice when it pays again.
LOOK_UP_COST = 5
MOST_CREDIT = 50_000
TRIAL_MASK = 63 << 40


class Memo(NamedTuple):
    table: Words
    """The entries, by bucket, way and column."""
    totals: Words
    """The count so far below the node of each level."""
    credit: Words
    stores_left: Words
    """One number: how many more entries are stored before the table should grow."""
    salts: NDArray[np.uint64]
    """Two random words for each part of a subproblem that goes into its key."""

    @classmethod
    def empty(cls, levels: int, salts: NDArray[np.uint64]) -> Self:
        table = np.zeros((FIRST_BUCKETS, WAYS, COUNT + 1), np.int64)
        totals, credit = np.zeros((levels, 1), np.int64), np.full(levels, MOST_CREDIT)
        return cls(table, totals, credit, np.array([FIRST_BUCKETS]), salts)

    def total(self, levels: slice) -> int:
        """Add up the counts at these levels, as one Python integer."""
        limbs = self.totals[levels].sum(axis=0, dtype=object)
        return sum(limb << at * LIMB_BITS for at, limb in enumerate(limbs))

    def grown(self, level: int) -> Self:
        """Return a memo with any limbs or buckets that a kernel lacked on stopping at `level`."""
        widens = self.totals[level, -1] >> LIMB_BITS > 0
        is_crowded = self.stores_left[0] <= 0
        if not (widens or is_crowded):
            return self
        limbs = self.totals.shape[1] * (2 if widens else 1)
        fitting = table_bytes(MOST_MEGABYTES) // (WAYS * (COUNT + limbs) * self.table.itemsize)
        largest = 1 << max(1, fitting).bit_length() - 1
        buckets = min(largest, len(self.table) * (GROWTH if is_crowded else 1))
        if buckets <= len(self.table) and not widens:  # By the next time, there may be more room.
            return self._replace(stores_left=np.array([len(self.table)]))
        table = np.zeros((buckets, WAYS, COUNT + limbs), np.int64)
        for way, entries in enumerate(self.table.swapaxes(0, 1)):
            table[entries[:, LOW] & buckets - 1, way, : entries.shape[1]] = entries
        totals = np.zeros((len(self.totals), limbs), np.int64)
        return self._replace(table=table, totals=totals, stores_left=np.array([buckets]))


@borrowing
def is_worth_a_look(memo: Memo, depth: int, low: np.int64) -> bool:
    return bool(memo.credit[depth] > 0 or low & TRIAL_MASK == 0)


@borrowing
def recall(
    memo: Memo, depth: int, low: np.int64, high: np.int64, level: np.uint64, only_zero: bool
) -> bool:
    """Make a known count this level's total, and tell whether there was one.

    A search that lists solutions sets `only_zero`, since it can skip only a subtree that has none.
    """
    bucket, credit = memo.table[low & len(memo.table) - 1], memo.credit[depth] - LOOK_UP_COST
    is_known = False
    for way in range(WAYS):
        entry = bucket[way]
        if entry[LOW] == low and entry[HIGH] == high and (not only_zero or _is_zero(entry)):
            for limb in range(memo.totals.shape[1]):
                memo.totals[level, limb] = entry[COUNT + limb]
            credit += entry[STEPS]
            is_known = True
            break
    memo.credit[depth] = max(-MOST_CREDIT // 16, min(MOST_CREDIT, credit))
    return is_known


@borrowing
def _is_zero(entry: Words) -> bool:
    bits = 0
    for column in range(COUNT, len(entry)):
        bits |= entry[column]
    return bits == 0


@borrowing
def remember(memo: Memo, low: np.int64, high: np.int64, steps: int, level: np.uint64) -> None:
    """Store this level's total under a key, with the number of steps that it took."""
    bucket = memo.table[low & len(memo.table) - 1]
    is_dearer = steps >= bucket[0, STEPS]
    if is_dearer:
        for column in range(bucket.shape[1]):
            bucket[1, column] = bucket[0, column]
    entry = bucket[0 if is_dearer else 1]
    entry[LOW], entry[HIGH], entry[STEPS] = low, high, steps
    for limb in range(memo.totals.shape[1]):
        entry[COUNT + limb] = memo.totals[level, limb]
    memo.stores_left[0] -= 1


@borrowing
def set_total(memo: Memo, level: np.uint64, value: int) -> None:
    memo.totals[level, 0] = value
    for limb in range(1, memo.totals.shape[1]):
        memo.totals[level, limb] = 0


@borrowing
def add_to_parent(memo: Memo, level: np.uint64) -> None:
    """Add a level's total to its parent's. The highest limb keeps its carry, for `overflows`."""
    total, parent = memo.totals[level], memo.totals[level - np.uint64(1)]
    parent[0] += total[0]
    for limb in range(1, len(total)):
        parent[limb] += total[limb] + (parent[limb - 1] >> LIMB_BITS)
        parent[limb - 1] &= (1 << LIMB_BITS) - 1


@borrowing
def overflows(memo: Memo, level: np.uint64) -> bool:
    return bool(memo.totals[level, memo.totals.shape[1] - 1] >> LIMB_BITS)
