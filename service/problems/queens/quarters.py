"""The ways to fill a quarter of the board, each as one word.

Two quarters can share only the diagonals that cross from the west to the east: 2·side − 1 in each
direction. A word has a bit for each of these, so that quarters and halves agree exactly when their
words are disjoint. The longest diagonals clash most often, and make up the key that sorts words:

    ┌─────┬──────────────┬─────────┬─────────┬─────────┬─────────┐
    │ tie │ key          │ field 3 │ field 2 │ field 1 │ field 0 │
    └─────┴──────────────┴─────────┴─────────┴─────────┴─────────┘
       1     key_bits         8         8         8         8

The other diagonals are dealt out among the fields. `tie` is set in a half whose side arm ranks as
high as the top arm.

A shelf lists the fillings of one quarter that use one set of rows, grouped by their columns:

    [ where each group starts, and where the last ends | the words of group 0 | group 1 | … ]
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..cells import Cell
from ..compiled import inline
from ..simd.scalars import popcount, trailing_zeros
from .start import Start

Integers = NDArray[np.int64]

WEST, EAST = 0, 1
NORTH, SOUTH = 0, 2
"""A quarter is numbered by the sum of its two directions."""
FIELDS, FIELD_BITS = 4, 8
KEY_SHIFT = FIELDS * FIELD_BITS
STORE_WORDS = 12_000_000
"""Room for the shelves that are kept: 96 MB, of which only the used part is ever touched."""


class Quarters(NamedTuple):
    """All that the joins of one cross share. Rows and columns count from the centre."""

    words: Integers
    """By quarter, row and column: the word of one queen."""
    allowed: Integers
    """By quarter and row: the columns that the cross leaves open."""
    rows: Integers
    """By quarter: the rows that the cross leaves open."""
    columns: Integers
    """By half: the same for columns."""
    arms: Integers
    """By half: its side arms, by size and then by rank."""
    arm_starts: Integers
    """By half and size: where those arms begin."""
    ranks: Integers
    key_bits: int
    field_bits: int
    """How many of a field's bits are used."""
    store: Integers
    """Shelves: a scratch place for each quarter, then those that are kept."""
    places: Integers
    """By quarter and set of rows: where its shelf is kept, or 0."""
    used: Integers
    """One number: where the next shelf to be kept goes."""
    shelf_words: int
    """Room for any one shelf."""


def _diagonal_bits(side: int, key_bits: int) -> dict[tuple[str, int], int]:
    """The bit of each crossing diagonal, named by its direction and its offset from the centre."""
    offsets = sorted(range(1 - side, side), key=abs)
    diagonals = [(direction, offset) for offset in offsets for direction in "/\\"]
    places = [KEY_SHIFT + bit for bit in reversed(range(key_bits))]
    places += [FIELD_BITS * field + bit for bit in range(FIELD_BITS) for field in range(FIELDS)]
    return {diagonal: 1 << places[index] for index, diagonal in enumerate(diagonals)}


def empty_quarters(n: int, cross: Sequence[Cell], ranks: Sequence[int]) -> Quarters:
    side = n // 2
    key_bits = max(2 * side - 12, 0)  # About one key for every hundred halves.
    bits = _diagonal_bits(side, key_bits)
    near, far = range(side - 1, -1, -1), range(n - side, n)
    lines = [(near, near), (near, far), (far, near), (far, far)]
    open_squares = Start(n).open_squares(cross)
    words = np.zeros((4, side, side), dtype=np.int64)
    allowed = np.zeros((4, side), dtype=np.int64)
    for quarter, i, j in product(range(4), range(side), range(side)):
        row, column = lines[quarter][0][i], lines[quarter][1][j]
        rising, falling = ("/", row + column - (n - 1)), ("\\", row - column)
        words[quarter, i, j] = bits.get(rising, 0) | bits.get(falling, 0)
        allowed[quarter, i] |= (open_squares[row] >> column & 1) << j

    def left_open(arm: range, axis: int) -> int:
        taken = {queen[axis] for queen in cross}
        return sum(1 << i for i, line in enumerate(arm) if line not in taken)

    columns = [left_open(near, 1), left_open(far, 1)]
    arms = np.zeros((2, 1 << side), dtype=np.int64)
    arm_starts = np.zeros((2, side + 2), dtype=np.int64)
    for half in (WEST, EAST):
        subsets = [arm for arm in range(1 << side) if not arm & ~columns[half]]
        subsets.sort(key=lambda arm: (arm.bit_count(), ranks[arm]))
        arms[half, : len(subsets)] = subsets
        arm_starts[half] = np.searchsorted([arm.bit_count() for arm in subsets], range(side + 2))
    shelf_words = 4**side
    return Quarters(
        words=words,
        allowed=allowed,
        rows=np.array([left_open(rows, 0) for rows, _ in lines]),
        columns=np.array(columns),
        arms=arms,
        arm_starts=arm_starts,
        ranks=np.array(ranks),
        key_bits=key_bits,
        field_bits=-((key_bits - len(bits)) // FIELDS),
        store=np.empty(4 * shelf_words + STORE_WORDS, dtype=np.int64),
        places=np.zeros((4, 1 << side), dtype=np.int64),
        used=np.array([4 * shelf_words]),
        shelf_words=shelf_words,
    )


@inline
def side_arms(quarters: Quarters, half: int, size: int) -> Integers:
    starts = quarters.arm_starts[half]
    return quarters.arms[half, starts[size] : starts[size + 1]]


@inline
def _fill(quarters: Quarters, quarter: int, rows: int, shelf: Integers) -> int:
    """Write a shelf by one small search for each set of columns. Returns its length."""
    half, size = quarter & EAST, popcount(rows)
    south = quarter & SOUTH
    arms = side_arms(quarters, half, popcount(quarters.columns[half]) - size if south else size)
    lines, untried, unused, rising, falling, word = np.zeros((6, size + 1), dtype=np.int64)
    side, allowed, words = (
        len(quarters.allowed[0]),
        quarters.allowed[quarter],
        quarters.words[quarter],
    )
    for depth in range(size):
        lines[depth] = trailing_zeros(rows)
        rows &= rows - 1
    end = len(arms) + 1
    for group in range(len(arms)):
        shelf[group] = end
        unused[0] = quarters.columns[half] ^ arms[group] if south else arms[group]
        depth = 0
        while True:
            if depth == size:
                if end == len(shelf):
                    raise OverflowError("a shelf of quarters has outgrown its place")
                shelf[end] = word[depth]
                end += 1
            else:
                row = lines[depth]
                attacked = rising[depth] >> row | falling[depth] >> (side - row)
                untried[depth] = unused[depth] & allowed[row] & ~attacked
            while depth and not untried[depth]:
                depth -= 1
            if not untried[depth]:
                break
            row, queen = lines[depth], untried[depth] & -untried[depth]
            untried[depth] ^= queen
            unused[depth + 1] = unused[depth] ^ queen
            rising[depth + 1] = rising[depth] | queen << row
            falling[depth + 1] = falling[depth] | queen << (side - row)
            word[depth + 1] = word[depth] | words[row, trailing_zeros(queen)]
            depth += 1
    shelf[len(arms)] = end
    return end


@inline
def find_shelf(quarters: Quarters, quarter: int, arm: int) -> Integers:
    """The shelf of a quarter for a top or bottom arm.

    Southern shelves serve every top arm, so they are kept while there is room.
    """
    rows = quarters.rows[quarter] ^ arm if quarter & EAST else arm
    place = quarters.places[quarter, rows]
    if not place:
        free = quarters.used[0]
        keep = quarter & SOUTH and free + quarters.shelf_words < len(quarters.store)
        place = free if keep else quarter * quarters.shelf_words
        length = _fill(
            quarters, quarter, rows, quarters.store[place : place + quarters.shelf_words]
        )
        if keep:
            quarters.places[quarter, rows], quarters.used[0] = place, place + length
    return quarters.store[place:]
