"""A puzzle as the kernels see it, and the rows of a history.

A hole is an empty cell, and has a gene. A unit is a row, a column or a box, numbered in that
order. Digit d is the mask `1 << d - 1`, so that a set of digits is 16 bits.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..evolution.population import Population
from ..kernels.decorators import inline
from ..kernels.simd.scalars import popcount
from .fitness import WEIGHTS

DigitMasks = NDArray[np.uint16]
UNIT_TYPES = 3
ROW, COLUMN, BOX = range(UNIT_TYPES)
HISTORY_COLUMNS = 3 + UNIT_TYPES


class Board(NamedTuple):
    side: int
    units: NDArray[np.uint16]
    """For each hole, its row, column and box."""
    givens: DigitMasks
    """For each unit."""
    weights: NDArray[np.int64]
    """For each unit_type of unit."""
    maximum: int


def units_of(cell: int, side: int) -> tuple[int, int, int]:
    box = isqrt(side)
    row, column = divmod(cell, side)
    return row, side + column, 2 * side + row // box * box + column // box


def make_board(digits: list[int], holes: list[int], fitness: str) -> Board:
    side = isqrt(len(digits))
    givens = [0] * (UNIT_TYPES * side)
    for cell, digit in enumerate(digits):
        for unit in units_of(cell, side):
            givens[unit] |= 1 << digit >> 1
    return Board(
        side,
        np.array([units_of(hole, side) for hole in holes], np.uint16).reshape(-1, UNIT_TYPES),
        np.array(givens, np.uint16),
        np.array(WEIGHTS[fitness], np.int64),
        sum(WEIGHTS[fitness]) * len(digits),
    )


@inline
def write_history_row(
    population: Population, board: Board, best: DigitMasks, row: NDArray[np.int64]
) -> None:
    """Fill a row of the history: generation, evaluations, fitness, rows, columns, boxes."""
    progress = population.progress[0]
    row[0], row[1] = progress["generation"], progress["evaluations"]
    row[2] = progress["best_fitness"]
    seen = board.givens.copy()
    for unit_type in range(UNIT_TYPES):
        for hole in range(len(board.units)):
            seen[board.units[hole, unit_type]] |= best[hole]
        score = 0
        for unit in range(unit_type * board.side, (unit_type + 1) * board.side):
            score += popcount(seen[unit])
        row[3 + unit_type] = score
