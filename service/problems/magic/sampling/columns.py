"""The sampler's kernel that adds a column to partial squares whose rows are all chosen.

A column takes one spare number from each row, and swaps it into place. The top row never moves, so
each unordered set of columns is reached in one way only.

    column  0 1 2 3 4
            c c T . .       c  in an earlier column
            c c s s s       T  the top of the new column
            c c s s s       s  spare

As with rows, a table of sums counts the possible columns and leads to the one of any rank.
"""

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing, borrowing_kernel
from ....kernels.simd.vectors import load, splat, store
from .rows import SQUARE_BYTES, SUMS, ZERO, Squares

LANES = 64


def new_column_table(order: int) -> NDArray[np.uint16]:
    """Make the table of sums for columns.

    `ways[row, ZERO + s]` is how many choices of one spare number from that row, and from each below
    it, add up to s.

    Only rows from 2 on are filled. That is at most 6 rows of 8 numbers, and the sum fixes the last
    number, so no count is above 8⁵ and 16 bits are enough.
    """
    ways = np.zeros((order + 1, SUMS), dtype=np.uint16)
    ways[order, ZERO] = 1
    return ways


@borrowing
def count_columns(
    square: Squares, order: int, column: int, lack: int, ways: NDArray[np.uint16]
) -> int:
    """Fill `ways`, and return how many columns add up to `lack` below the top row."""
    for row in range(order - 1, 1, -1):
        for at in range(row * SUMS + ZERO, row * SUMS + ZERO + lack, LANES):
            counts = splat(np.uint16(0), LANES)
            for cell in range(row * order + column, (row + 1) * order):
                counts += load(ways, at + SUMS - square[np.uint64(cell)], LANES)
            store(ways, at, counts)
    choices = 0
    for cell in range(order + column, 2 * order):
        choices += int(ways[2, np.uint64(ZERO + lack - square[np.uint64(cell)])])
    return choices


@borrowing
def take_column(
    square: Squares,
    order: int,
    column: int,
    lack: int,
    ways: NDArray[np.uint16],
    rank: int,
    child: Squares,
) -> None:
    """Write the square with the column of this rank."""
    store(child, 0, load(square, 0, SQUARE_BYTES))
    for row in range(1, order):
        # Each spare number owns a run of ranks. Count the runs that end by `rank`, without a jump.
        home = chosen = row * order + column
        run_end = passed = 0
        for cell in range(home, (row + 1) * order - 1):
            rest = ZERO + lack - square[np.uint64(cell)]
            run_end += int(ways[np.uint64(row + 1), np.uint64(rest)])
            chosen += run_end <= rank
            passed = run_end if run_end <= rank else passed
        number = square[np.uint64(chosen)]
        child[np.uint64(chosen)], child[np.uint64(home)] = square[np.uint64(home)], number
        rank -= passed
        lack -= number


@borrowing_kernel
def add_column(
    squares: Squares,
    order: int,
    column: int,
    ways: NDArray[np.uint16],
    rank: int,
    stride: int,
    children: Squares,
) -> int:
    """Keep every `stride`-th way to add this column to one of `squares`, as `add_row` does."""
    count = 0
    for index in range(len(squares)):
        square = squares[index]
        lack = order * (order * order + 1) // 2 - square[column]
        choices = count_columns(square, order, column, lack, ways)
        while rank < choices:
            if count < len(children):
                take_column(square, order, column, lack, ways, rank, children[count])
            count += 1
            rank += stride
        rank -= choices
    return count
