"""How the halves tree encodes queens as 64-bit words, and how it ranks arms (see `tree.py`).

`side` is the side of a quarter, n // 2. Two quarters can share only the diagonals that run from
the west into the east, 2·side − 1 in each direction. The *word* of some queens has a bit set for
each of these diagonals that they occupy. Two quarters, or two halves, therefore attack each other
along a diagonal exactly when their words have a bit in common.

    ┌─────┬──────────────┬─────────┬─────────┬─────────┬─────────┐
    │ tie │ key          │ field 3 │ field 2 │ field 1 │ field 0 │
    └─────┴──────────────┴─────────┴─────────┴─────────┴─────────┘
       1     key_bits         8         8         8         8

The longest diagonals clash most often, so they make up the key by which words are sorted. The
others are spread evenly over the fields. `tie` is set in a half whose left or right arm has the
same rank as the top arm.
"""

from functools import cache
from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.simd.vectors import VECTOR_BITS
from ..trees.starting_board import set_bits

Integers = NDArray[np.int64]

LANES = VECTOR_BITS // 64
WEST, EAST = 0, 1
NORTH, SOUTH = 0, 2
"""A quarter's number is the sum of its two directions."""
FIELDS, FIELD_BITS = 4, 8
KEY_SHIFT = FIELDS * FIELD_BITS
APEX = 1 << 62
"""On an odd board, the bit for the two diagonals through the middle of the top row. A queen on
the cross can attack them, but no two quarters share one, so the bit is cleared before pairing."""


class QuarterTables(NamedTuple):
    """Tables for one size of board. A quarter's rows and columns count from the centre."""

    words: Integers
    """The word of one queen, by quarter, row and column."""
    ranks: Integers
    """The rank of each arm."""
    arms: Integers
    """Every arm, sorted by size (its number of set bits) and then by rank."""
    starts: Integers
    """Where the arms of each size begin in `arms`."""
    places: Integers
    """Each arm's index among those of its size."""


def key_bits(side: int) -> int:
    """Choose enough bits for a key to about 100 halves, and for the rest to fit the fields."""
    return 2 * side - 12 if side > 8 else 0


def field_bits(side: int) -> int:
    """Return how many of a field's bits are used."""
    return -((key_bits(side) - 2 * (2 * side - 1)) // FIELDS)


@cache
def _diagonal_bits(n: int) -> dict[tuple[int, str], int]:
    """Map each diagonal that has a bit, by its offset and its direction, to that bit."""
    side, directions = n // 2, ("rising", "falling")
    diagonals = product(sorted(range(1 - side, side), key=abs), directions)
    places = [KEY_SHIFT + bit for bit in reversed(range(key_bits(side)))]
    places += [FIELD_BITS * field + bit for bit in range(FIELD_BITS) for field in range(FIELDS)]
    bits = {diagonal: 1 << places[index] for index, diagonal in enumerate(diagonals)}
    return bits | {(-side, direction): APEX for direction in directions if n % 2}


def word(n: int, row: int, column: int) -> int:
    """Return the word of one queen, whose row and column are those of the whole board."""
    bits = _diagonal_bits(n)
    return bits.get((row + column - (n - 1), "rising"), 0) | bits.get((row - column, "falling"), 0)


def _ranks(side: int) -> list[int]:
    """Rank each arm, so that lopsided arms, which have few halves, rank high.

    A top arm of high rank has more joins to do, so this evens out the work of the top arms.
    """
    full = (1 << side) - 1

    def evenness(arm: int) -> tuple[int, int]:
        lines = set_bits(arm)
        return comb(side, len(lines)), -abs(2 * sum(lines) - len(lines) * (side - 1))

    ranks = [0] * (full + 1)
    for rank, arm in enumerate(sorted(range(1, full + 1, 2), key=evenness, reverse=True)):
        ranks[arm] = ranks[full ^ arm] = rank
    return ranks


def quarter_tables(n: int) -> QuarterTables:
    side = n // 2
    near, far = range(side - 1, -1, -1), range(n - side, n)
    words = [
        [[word(n, row, column) for column in columns] for row in rows]
        for rows, columns in product((near, far), repeat=2)
    ]
    ranks, sizes = np.array(_ranks(side)), np.bitwise_count(np.arange(1 << side))
    arms = np.lexsort((ranks, sizes))
    starts = np.searchsorted(sizes[arms], range(side + 2))
    return QuarterTables(np.array(words), ranks, arms, starts, np.argsort(arms) - starts[sizes])
