"""The sampler's kernel that adds a row to partial squares.

A partial square is SQUARE_BYTES bytes. It holds all n² numbers: first the rows chosen so far, and
then the *spare* numbers. The next row is the first spare number and n − 1 of the others, so each
unordered set of rows is reached in one way only.

    | row 0 | row 1 | first spare, other spare numbers ... | unused |

The possible rows are never listed. A table of sums counts them, and leads to the row of any rank.
"""

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing, borrowing_kernel
from ....kernels.simd.vectors import load, store

Squares = NDArray[np.uint8]
"""A partial square in each row."""

SQUARE_BYTES = 64
ZERO = 64
"""Where a table keeps the sum 0. The zeros before it let any number be taken from any sum."""
SUMS = ZERO + 320
"""The length of a table's last axis: room for the magic sum of order 8, in whole vectors."""
LANES = 16


def new_row_table(order: int) -> NDArray[np.uint32]:
    """Make the table of sums for rows.

    `ways[cell, size, ZERO + s]` is how many sets of `size` numbers, taken from that cell or later
    ones, add up to s.
    """
    ways = np.zeros((order * order + 1, order, SUMS), dtype=np.uint32)
    ways[:, 0, ZERO] = 1
    return ways


@borrowing
def count_rows(square: Squares, order: int, first: int, lack: int, ways: NDArray[np.uint32]) -> int:
    """Fill `ways`, and count the sets of n − 1 numbers after cell `first` that add up to `lack`."""
    for cell in range(order * order - 1, first, -1):
        number = square[cell]
        # Smaller sets are of no use, since too few cells come before this one to fill the row.
        for size in range(max(1, order - (cell - first)), order):
            here = (cell * order + size) * SUMS + ZERO
            later = here + order * SUMS
            for at in range(0, lack + 1, LANES):
                without = load(ways, later + at, LANES)
                store(ways, here + at, without + load(ways, later - SUMS + at - number, LANES))
    return int(ways[first + 1, order - 1, ZERO + lack])


@borrowing
def take_row(
    square: Squares,
    order: int,
    first: int,
    lack: int,
    ways: NDArray[np.uint32],
    rank: int,
    child: Squares,
) -> None:
    """Write the square with the row of this rank. The spare numbers keep their order."""
    store(child, 0, load(square, 0, SQUARE_BYTES))
    size, spare_at = order - 1, first + order
    for cell in range(first + 1, order * order):
        # Rows without this number rank before the rows with it.
        without = int(ways[np.uint64(cell + 1), np.uint64(size), np.uint64(ZERO + lack)])
        number, taken = square[np.uint64(cell)], int(rank >= without)
        child[np.uint64(first + order - size if taken else spare_at)] = number
        rank -= taken * without
        lack -= taken * number
        size -= taken
        spare_at += 1 - taken


@borrowing_kernel
def add_row(
    squares: Squares,
    order: int,
    row: int,
    ways: NDArray[np.uint32],
    rank: int,
    stride: int,
    children: Squares,
) -> int:
    """Keep every `stride`-th way to add this row to one of `squares`, from number `rank` on.

    Return how many that is, and write as many as fit in `children`.
    """
    first, count = row * order, 0
    for index in range(len(squares)):
        square = squares[index]
        lack = order * (order * order + 1) // 2 - square[first]
        choices = count_rows(square, order, first, lack, ways)
        while rank < choices:
            if count < len(children):
                take_row(square, order, first, lack, ways, rank, children[count])
            count += 1
            rank += stride
        rank -= choices
    return count
