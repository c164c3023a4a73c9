"""Converts a puzzle to the arrays that both presets' kernels use, and writes history rows.

A unit is a row, a column or a box. Units are numbered with all the rows first, then the columns,
then the boxes. The mask of digit d is `1 << (d - 1)`, so any set of digits fits in 16 bits.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic.population import Population
from ...kernels.decorators import inline
from ...kernels.simd.scalars import popcount
from .fitness import WEIGHTS

DigitMasks = NDArray[np.uint16]
UNIT_TYPES = 3
ROW, COLUMN, BOX = range(UNIT_TYPES)
HISTORY_COLUMNS = 3 + UNIT_TYPES


class PuzzleArrays(NamedTuple):
    side: int
    units: NDArray[np.uint16]
    """For each hole, the unit numbers of its row, its column and its box."""
    givens: DigitMasks
    """For each unit, the set of digits that the puzzle gives in it."""
    weights: NDArray[np.int64]
    """What a distinct digit adds to the fitness in a row, in a column and in a box."""
    maximum: int
    """The highest possible fitness."""


def units_of(cell: int, side: int) -> tuple[int, int, int]:
    box = isqrt(side)
    row, column = divmod(cell, side)
    return row, side + column, 2 * side + row // box * box + column // box


def make_board(digits: list[int], holes: list[int], fitness: str) -> PuzzleArrays:
    side = isqrt(len(digits))
    givens = [0] * (UNIT_TYPES * side)
    for cell, digit in enumerate(digits):
        for unit in units_of(cell, side):
            givens[unit] |= 1 << digit >> 1
    return PuzzleArrays(
        side,
        np.array([units_of(hole, side) for hole in holes], np.uint16).reshape(-1, UNIT_TYPES),
        np.array(givens, np.uint16),
        np.array(WEIGHTS[fitness], np.int64),
        sum(WEIGHTS[fitness]) * len(digits),
    )


@inline
def write_history_row(
    population: Population, board: PuzzleArrays, best: DigitMasks, row: NDArray[np.int64]
) -> None:
    """Fill `row` for a new best genome. `best` holds the mask of the digit in each hole.

    The columns are the generation, the evaluations, the fitness and the three `fitness.scores`.
    """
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
