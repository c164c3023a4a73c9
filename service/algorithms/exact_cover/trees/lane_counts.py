"""Makes moves where there are few items, all plain: each item's count is one byte of a vector.

An option is a vector too, with 1 for each of its items. Adding up the live options counts every
item at once, in registers. A count stops at MANY, and that of a closed item is made 255.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.vectors import least, load, mask, saturating_add, select, splat, store
from .live_options import SIZE, BitSets, Words
from .walker import SOLVED

LANES = 64
MANY = 254
ROWS_PER_WORD = 65
"""The rows of `Lanes.members` for a word of options: one for each bit, and a last of zeros.

An empty word picks that one. So options can be added four at a time, which spares most words a jump
that the processor could not predict.
"""


class Lanes(NamedTuple):
    members: NDArray[np.uint8]
    """For each group of LANES items, a vector for each option."""
    closed: NDArray[np.uint8]
    """For each level, 255 for each item that has been covered."""


@borrowing
def choose_in_lanes(
    sets: BitSets, lanes: Lanes, frame: Words, source: np.uint64, target: np.uint64, option: int
) -> tuple[int, int, int]:
    """Make a move into the target level. Return its size, its item and that item's degree."""
    size = _rule_out(sets, frame, source, target, np.uint64(option))
    best = 255 << 16
    for group in range(len(lanes.members)):
        members, first = lanes.members[group], group * LANES
        counts = splat(np.uint8(0), LANES)
        for at in range(size):
            row, bits = sets.words[target, at] * ROWS_PER_WORD, sets.bits[target, at]
            while True:
                for _ in range(4):
                    member = load(members, (row + trailing_zeros(bits)) * LANES, LANES)
                    counts = saturating_add(counts, member)
                    bits &= bits - 1
                if not bits:
                    break
        covered = load(members, (option + (option >> 6)) * LANES, LANES) != 0
        closed = load(lanes.closed[source], first, LANES) | covered
        store(lanes.closed[target], first, closed)
        counts = select(counts > MANY, splat(np.uint8(MANY), LANES), counts) | closed
        lowest = least(counts)
        best = min(best, lowest << 16 | first + trailing_zeros(mask(counts == lowest)))
        if not lowest:
            break
    degree, item = best >> 16, best & 0xFFFF
    if degree == MANY:
        degree = 0
        for at in range(size):
            degree += popcount(sets.bits[target, at] & sets.conflicts[item, sets.words[target, at]])
    return int(np.int64(size)), item, SOLVED if best >> 16 > MANY else degree


@borrowing
def _rule_out(
    sets: BitSets, frame: Words, source: np.uint64, target: np.uint64, option: np.uint64
) -> np.uint64:
    """Copy the live options, less those that conflict with this one. Return the words kept."""
    size = np.uint64(frame[SIZE])
    for entry in range(sets.row_starts[option], sets.row_starts[option + np.uint64(1)]):
        row, live = sets.rows[entry], np.uint64(0)
        for at in range(size):
            word = sets.words[source, at]
            left = sets.bits[source, at] & ~sets.conflicts[row, word]
            sets.words[target, live], sets.bits[target, live] = word, left
            live += np.uint64(left != 0)
        source, size = target, live
    return size
