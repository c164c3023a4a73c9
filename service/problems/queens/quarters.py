"""How queens in the quarters of a board are written as words, and how arms are ranked.

Two quarters can share only the diagonals that run from the west into the east: 2·side − 1 in each
direction. A word has a bit for each of these, so that quarters, and halves, agree exactly when
their words are disjoint. The longest diagonals clash most often, and make up the key:

    ┌─────┬──────────────┬─────────┬─────────┬─────────┬─────────┐
    │ tie │ key          │ field 3 │ field 2 │ field 1 │ field 0 │
    └─────┴──────────────┴─────────┴─────────┴─────────┴─────────┘
       1     key_bits         8         8         8         8

The other diagonals are dealt out among the fields. `tie` is set in a half whose side arm ranks as
high as the top arm.
"""

from functools import cache
from itertools import product
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .start import members

Integers = NDArray[np.int64]

WEST, EAST = 0, 1
NORTH, SOUTH = 0, 2
"""A quarter's number is the sum of its two directions."""
FIELDS, FIELD_BITS = 4, 8
KEY_SHIFT = FIELDS * FIELD_BITS
APEX = 1 << 62
"""On an odd board, marks the two diagonals from the middle of the top row. A queen there attacks
them, but no two quarters share them, so the bit is dropped before quarters meet."""


class Quarters(NamedTuple):
    """Tables for one size of board. A quarter's rows and columns count from the centre."""

    words: Integers
    """By quarter, row and column: the word of one queen."""
    ranks: Integers
    """By arm."""
    arms: Integers
    """Every arm, by size and then by rank."""
    starts: Integers
    """By size: where those arms begin."""
    places: Integers
    """By arm: its place among those of its size."""


def key_bits(side: int) -> int:
    """Gives about one key for every hundred halves, and leaves no more than the fields hold."""
    return max(2 * side - 12, 0)


def field_bits(side: int) -> int:
    """How many of a field's bits are used."""
    return -((key_bits(side) - 2 * (2 * side - 1)) // FIELDS)


@cache
def _diagonal_bits(n: int) -> dict[tuple[int, str], int]:
    """The bit of each diagonal that has one, by its offset from the centre and its direction."""
    side, directions = n // 2, ("rising", "falling")
    diagonals = product(sorted(range(1 - side, side), key=abs), directions)
    places = [KEY_SHIFT + bit for bit in reversed(range(key_bits(side)))]
    places += [FIELD_BITS * field + bit for bit in range(FIELD_BITS) for field in range(FIELDS)]
    bits = {diagonal: 1 << places[index] for index, diagonal in enumerate(diagonals)}
    return bits | {(-side, direction): APEX for direction in directions if n % 2}


def word(n: int, row: int, column: int) -> int:
    """The word of a queen, given her place on the whole board."""
    bits = _diagonal_bits(n)
    return bits.get((row + column - (n - 1), "rising"), 0) | bits.get((row - column, "falling"), 0)


def _ranks(side: int) -> list[int]:
    """Lopsided arms have few halves. They rank high, which evens out the work of top arms."""
    full = (1 << side) - 1

    def evenness(arm: int) -> tuple[int, int]:
        lines = members(arm)
        return comb(side, len(lines)), -abs(2 * sum(lines) - len(lines) * (side - 1))

    ranks = [0] * (full + 1)
    for rank, arm in enumerate(sorted(range(1, full + 1, 2), key=evenness, reverse=True)):
        ranks[arm] = ranks[full ^ arm] = rank
    return ranks


def cut_quarters(n: int) -> Quarters:
    side = n // 2
    near, far = range(side - 1, -1, -1), range(n - side, n)
    words = [
        [[word(n, row, column) for column in columns] for row in rows]
        for rows, columns in product((near, far), repeat=2)
    ]
    ranks, sizes = np.array(_ranks(side)), np.bitwise_count(np.arange(1 << side))
    arms = np.lexsort((ranks, sizes))
    starts = np.searchsorted(sizes[arms], range(side + 2))
    return Quarters(np.array(words), ranks, arms, starts, np.argsort(arms) - starts[sizes])
