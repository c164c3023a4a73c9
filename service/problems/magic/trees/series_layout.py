"""Turns a find of the series kernel into squares.

A find is a set of rows, a set of columns and two diagonals. They are first put in one order that
makes a magic square. Its shuffles are the other squares with those lines, and each counts if it
has the givens in their cells.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....kernels.simd.scalars import trailing_zeros
from ..square import Givens


class Layouts(NamedTuple):
    """The tables and working arrays for laying out squares, and the kernel's output."""

    shuffles: NDArray[np.int64]
    """For each shuffle without a transposition, the cell that each cell takes its number from."""
    fitting: NDArray[np.int64]
    """By cell and number: a bit mask of the shuffles that agree with the givens if it is there."""
    columns: NDArray[np.int64]
    """The columns to lay out."""
    rows_laid: NDArray[np.int64]
    """The rows of the square, from top to bottom."""
    columns_laid: NDArray[np.int64]
    square: NDArray[np.uint8]
    """The square that the laid rows and columns make, in reading order."""
    total: NDArray[np.int64]
    """One number: the squares so far."""
    squares: NDArray[np.uint8]
    """The array that receives n² numbers for each square. It has no rows when only counting."""


def shuffled_cells(order: int) -> NDArray[np.int64]:
    """Return a square of cell indices after each shuffle that has no transposition."""
    cells = np.arange(order * order).reshape(order, order)
    return np.array(
        [
            cells[np.ix_(rows, columns)]
            for rows in permutations(range(order))
            if all(a + b == order - 1 for a, b in zip(rows, rows[::-1], strict=True))
            for columns in (rows, rows[::-1])
        ]
    )


def transposing_keeps_givens(order: int, givens: Givens) -> bool:
    """Tell whether a transposition, followed by some shuffle, leaves every given where it was."""
    return any(
        all(shuffled[column, row] == row * order + column for row, column in givens)
        for shuffled in shuffled_cells(order)
    )


def layouts(order: int, givens: Givens) -> Layouts:
    shuffles = shuffled_cells(order)
    fitting = np.full((order * order, order * order), (1 << len(shuffles)) - 1)
    for (row, column), number in givens.items():
        fitting[:, number - 1] = 0
        for index, source in enumerate(shuffles[:, row, column]):
            fitting[source, number - 1] |= 1 << index
    columns, rows_laid, columns_laid = np.zeros((3, order), dtype=np.int64)
    square = np.zeros(order * order, dtype=np.uint8)
    total, squares = np.zeros(1, dtype=np.int64), np.empty((0, order * order), dtype=np.uint8)
    sources = shuffles.reshape(len(shuffles), -1)
    return Layouts(sources, fitting, columns, rows_laid, columns_laid, square, total, squares)


@borrowing
def line_holding(lines: NDArray[np.int64], order: int, number: int) -> int:
    """Find the one of `lines` that holds a number, given as its bit."""
    found = 0
    for index in range(order):
        found |= lines[index] if lines[index] & number else 0
    return found


@borrowing
def lay_out(out: Layouts, rows: NDArray[np.int64], main: int, anti: int) -> int:
    """Write one square with these lines. Return the set of its shuffles that fit the givens."""
    order = len(out.columns)
    rest = main & ~anti
    for near in range((order + 1) // 2):
        # Work from the edge inwards. A number of the main diagonal fixes a row and a column, and
        # where those meet the antidiagonal fixes the opposite column and row.
        corner = rest & -rest if rest else main & anti
        top, left = line_holding(rows, order, corner), line_holding(out.columns, order, corner)
        bottom, right = (
            line_holding(rows, order, left & anti),
            line_holding(out.columns, order, top & anti),
        )
        out.rows_laid[near], out.rows_laid[order - 1 - near] = top, bottom
        out.columns_laid[near], out.columns_laid[order - 1 - near] = left, right
        rest &= ~(top | bottom)

    fitting = -1
    for row in range(order):
        for column in range(order):
            number = trailing_zeros(out.rows_laid[row] & out.columns_laid[column])
            out.square[row * order + column] = number + 1
            fitting &= out.fitting[row * order + column, number]
    return fitting


@borrowing
def write_shuffles(out: Layouts, fitting: int) -> None:
    """Append to `out.squares` the shuffles of `out.square` whose bits are set in `fitting`."""
    at = out.total[0]
    while fitting:
        shuffle = trailing_zeros(fitting)
        for cell in range(len(out.square)):
            out.squares[at, cell] = out.square[out.shuffles[shuffle, cell]]
        at += 1
        fitting &= fitting - 1
