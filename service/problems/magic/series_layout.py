"""From rows, columns and diagonals in no order to the squares that they stand for."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline
from ..kernels.simd.scalars import trailing_zeros
from .square import Givens


class Layouts(NamedTuple):
    shuffles: NDArray[np.int64]
    """For each shuffle without a transposition, the cell that each cell takes its number from."""
    fitting: NDArray[np.int64]
    """For a cell and a number in it, the set of shuffles that put no given out of its place."""
    columns: NDArray[np.int64]
    """The columns to lay out."""
    rows_laid: NDArray[np.int64]
    """The rows from top to bottom."""
    columns_laid: NDArray[np.int64]
    square: NDArray[np.uint8]
    """The square that they make, in reading order."""
    total: NDArray[np.int64]
    """One number: the squares so far."""
    squares: NDArray[np.uint8]
    """A row for each square that is to come; no rows to only count."""


def shuffled_cells(order: int) -> NDArray[np.int64]:
    """A square of cell indices after each shuffle that has no transposition."""
    cells = np.arange(order * order).reshape(order, order)
    return np.array(
        [
            cells[np.ix_(rows, columns)]
            for rows in permutations(range(order))
            if all(a + b == order - 1 for a, b in zip(rows, rows[::-1], strict=True))
            for columns in (rows, rows[::-1])
        ]
    )


def survive_transposing(order: int, givens: Givens) -> bool:
    """Whether a transposition, followed by some shuffle, leaves every given where it was."""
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


@inline
def holding(lines: NDArray[np.int64], order: int, number: int) -> int:
    """The line that has this bit."""
    found = 0
    for index in range(order):
        found |= lines[index] if lines[index] & number else 0
    return found


@inline
def lay_out(out: Layouts, rows: NDArray[np.int64], main: int, anti: int) -> int:
    """Write one square with these lines. Returns the set of its shuffles that fit the givens."""
    order = len(out.columns)
    rest = main & ~anti
    for near in range((order + 1) // 2):
        # From the rim inwards: a corner on the main diagonal settles its rectangle.
        corner = rest & -rest if rest else main & anti
        top, left = holding(rows, order, corner), holding(out.columns, order, corner)
        bottom, right = holding(rows, order, left & anti), holding(out.columns, order, top & anti)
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


@inline
def keep(out: Layouts, fitting: int) -> None:
    """Write these shuffles of the square after the squares so far."""
    at = out.total[0]
    while fitting:
        shuffle = trailing_zeros(fitting)
        for cell in range(len(out.square)):
            out.squares[at, cell] = out.square[out.shuffles[shuffle, cell]]
        at += 1
        fitting &= fitting - 1
