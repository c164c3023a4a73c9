"""Estimates the number of magic squares from a thinned-out series search.

The search chooses an unordered set of rows, then one of columns, then the diagonals, as in
`series_kernel.py`. It goes breadth first, a line at each level. Each level numbers all the children
of the partial squares before it, and keeps only every k-th from a random start, where k is that
level's *stride*. This is systematic sampling:

    parents    |    A    |  B  |      C      |
    children    . x . . x . . x . . x . . x .       stride 3, start 1

Every child is kept with a chance of exactly 1/k. So the finds, times the product of the strides,
are an unbiased estimate. No square weighs more than another, which keeps the tails light, and all
the arithmetic is on integers.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import kernel
from ....kernels.random import draw, seeded
from ..square import shuffle_count
from .columns import add_column, new_column_table
from .diagonals import count_diagonals, paths_of
from .rows import SQUARE_BYTES, Squares, add_row, new_row_table

STRIDES = {
    4: ((1, 1, 1), (1, 1, 1)),
    5: ((1, 17, 5, 1), (23, 7, 1, 1)),
    6: ((7, 1297, 293, 59, 7), (89, 31, 11, 2, 1)),
    7: ((199, 40009, 9001, 2503, 331, 17), (907, 467, 127, 37, 7, 4)),
    8: ((9001, 1300021, 340007, 100003, 15013, 1801, 47), (9001, 5003, 1601, 617, 127, 23, 29)),
}
"""By order: the stride of each row, and of each column. The last line of each kind is what the
others leave, and has none.

Any strides give an unbiased estimate. These were chosen for a low variance × time: they keep some
hundreds of squares at the first level, and thousands at the later ones, which cost less. Order 4 is
small enough to search in full, so its estimate is exact.
"""
USUAL_ROOM = 1 << 16
"""The squares that a level has room for at first. One that keeps more is run again."""


class SeriesSampler:
    """Independent, unbiased estimates of the number of all magic squares of one order."""

    def __init__(self, order: int) -> None:
        self.order = order

    def sample(self, seed: int) -> float:
        """Make one estimate, which depends only on the seed, from 0 to 2**63 - 1."""
        order = self.order
        row_strides, column_strides = STRIDES[order]
        strides = row_strides + column_strides
        starts = iter(draw_starts(seed, np.array(strides, dtype=np.uint64)))

        squares = empty_square(order)
        for add_line, ways, line_strides in (
            (add_row, new_row_table(order), row_strides),
            (add_column, new_column_table(order), column_strides),
        ):
            for line, stride in enumerate(line_strides):
                squares = next_level(add_line, squares, order, line, ways, next(starts), stride)

        finds = count_diagonals(squares, order, paths_of(order))
        # A find stands for its shuffles, but the search reaches the transposed ones by itself.
        return float(finds * prod(strides) * (shuffle_count(order) // 2))


def empty_square(order: int) -> Squares:
    """Return the one square with no lines. Its numbers run from the extremes to the middle.

    Each row must take the first spare number. Using up the extreme ones early leaves sets of spare
    numbers that are more alike, which lowers the variance.
    """
    top = order * order
    squares = np.zeros((1, SQUARE_BYTES), dtype=np.uint8)
    squares[0, :top] = sorted(range(1, top + 1), key=lambda number: min(number, top + 1 - number))
    return squares


def next_level(add_line: Callable[..., int], *arguments: Any) -> Squares:
    """Return the children that `add_row` or `add_column` keeps, given all its other arguments."""
    room = USUAL_ROOM
    while True:
        children = np.empty((room, SQUARE_BYTES), dtype=np.uint8)
        count = add_line(*arguments, children)
        if count <= room:
            return children[:count]
        room = count


@kernel
def draw_starts(seed: int, strides: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Draw a random number below each stride."""
    rng, starts = seeded(seed), np.empty(len(strides), dtype=np.int64)
    for level in range(len(strides)):
        starts[level] = draw(rng) % strides[level]
    return starts
