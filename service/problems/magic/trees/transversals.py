"""Tables of transversals: the series that share exactly one number with each of the chosen rows.

A series is a 32-bit word, with flags above its numbers:

    bit      28       27        26       25     24 ... 0
           doubled  partner  diagonal  column   bit v − 1 for each number v

A set of rows of order 5 has about 77 transversals, and each gets an index below 255. A *set* of
them is a vector with a bit for each. A choice of lines is a 64-bit *tag* with the index of one line
in each byte, the latest in the lowest. Unused bytes hold 255:

    byte     7     6          5          4       3      2         1           0
            255   255   first column  second  third  fourth  one diagonal  its partner
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import inline
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.vectors import Vector, load, mask, splat, store

NUMBERS = (1 << 25) - 1
COLUMN, DIAGONAL, PARTNER, DOUBLED = range(25, 29)
"""The bits of the flags. The first three say that the givens let a series be a column, the diagonal
that is chosen first, or the other diagonal. With DOUBLED, it counts twice as the first column."""

WORDS = 4
"""The 64-bit words in a set. No set of rows of order 5 has more than 229 transversals."""
EMPTY_TAG = -1
"""The tag with 255 in every byte: a dummy transversal that holds no number and rules out none."""


class Tables(NamedTuple):
    """The chosen rows, their transversals, and how those overlap."""

    rows: NDArray[np.int64]
    row_of: NDArray[np.int64]
    """For each number's bit, its row."""
    series: NDArray[np.uint32]
    """The transversals, by index."""
    holders: NDArray[np.int64]
    """For each bit of a series, the set of transversals that have it."""
    apart: NDArray[np.int64]
    """For each transversal, the set that shares no number with it."""
    once: NDArray[np.int64]
    """For each transversal, the set that shares exactly one number with it."""
    later: NDArray[np.int64]
    """For each transversal, the set with higher indices."""


def new_tables(order: int) -> Tables:
    size = 64 * WORDS
    return Tables(
        rows=np.zeros(order, dtype=np.int64),
        row_of=np.zeros(order * order, dtype=np.int64),
        series=np.zeros(size, dtype=np.uint32),
        holders=np.zeros((PARTNER + 1, WORDS), dtype=np.int64),
        apart=np.full((size, WORDS), -1),
        once=np.full((size, WORDS), -1),
        later=np.packbits(~np.tri(size, dtype=bool), axis=1, bitorder="little").view(np.int64),
    )


@inline
def byte(tag: int, index: int) -> int:
    return tag >> 8 * index & 255


@inline
def set_at(table: NDArray[np.int64], index: int) -> Vector:
    return load(table, index * WORDS, WORDS)


@inline
def common(table: NDArray[np.int64], tag: int) -> Vector:
    """Intersect the sets of a tag's four latest transversals."""
    latest = set_at(table, byte(tag, 0)) & set_at(table, byte(tag, 1))
    return latest & set_at(table, byte(tag, 2)) & set_at(table, byte(tag, 3))


@inline
def line(tables: Tables, tag: int, index: int) -> int:
    """Return the numbers of the transversal in one byte of a tag, without its flags."""
    return int(np.int64(tables.series[byte(tag, index)])) & NUMBERS


@inline
def meeting_once(series: NDArray[np.uint32], row: int, kept: NDArray[np.uint32]) -> int:
    """Copy the series that share just one number with a row, and count them."""
    count = 0
    for index in range(len(series)):
        kept[np.uint64(count)] = series[index]
        count += popcount(series[index] & row) == 1
    return count


@inline
def fill_tables(tables: Tables, order: int, count: int) -> None:
    """Fill the tables from the rows and their first `count` transversals."""
    for row in tables.rows:
        rest = row
        for _ in range(order):
            tables.row_of[trailing_zeros(rest)] = row
            rest &= rest - 1

    words = (count + 63) >> 6
    for bit in range(PARTNER + 1):
        store(tables.holders, bit * WORDS, splat(0, WORDS))
    for word in range(words):
        chunk = load(tables.series, 64 * word, 64)
        for bit in range(PARTNER + 1):
            tables.holders[bit, word] = mask(chunk << 31 - bit)
    beyond = set_at(tables.later, count - 1)
    for flag in range(COLUMN, PARTNER + 1):
        store(tables.holders, flag * WORDS, set_at(tables.holders, flag) & ~beyond)

    for index in range(count):
        rest = np.int64(tables.series[index])
        met = twice = splat(0, WORDS)
        for _ in range(order):
            holders = set_at(tables.holders, trailing_zeros(rest))
            twice |= met & holders
            met |= holders
            rest &= rest - 1
        store(tables.apart, index * WORDS, ~met)
        store(tables.once, index * WORDS, met & ~twice)


@inline
def can_be_diagonals(tables: Tables, tag: int) -> bool:
    """Tell whether some order of the rows and columns makes diagonals of the tag's latest two.

    It does if their numbers, the centre aside, are the corners of rectangles:      a . . . b
    a column that holds a and b' needs a column that holds b and a'.                . . . . .
    Up to order 5, if one rectangle closes then so does the other.                  b'. . . a'
    """
    one, other, column = line(tables, tag, 0), line(tables, tag, 1), line(tables, tag, 2)
    spare = line(tables, tag, 3)
    column = spare if column & one & other else column
    corners = tables.row_of[trailing_zeros(column & one)] & other
    corners |= tables.row_of[trailing_zeros(column & other)] & one
    split = 0
    for index in range(2, 6):
        split |= popcount(line(tables, tag, index) & corners)
    return not split & 1
