"""The strong preset: every box holds its missing digits once, and children climb by tabu search.

Holes are numbered box by box, and so are the digits that the boxes lack. A genome gives each hole
the number of a digit, so it is a permutation with a group for each box.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Allowance
from ..evolution.loop import end_generation, finished
from ..evolution.permutations import breed, make_groups
from ..evolution.population import Population, RunParameters
from ..kernels.decorators import kernel, spent
from .board import BOX, COLUMN, ROW, Board, units_of, write_history_row
from .tabu import Tables, tabu_search

STEPS_PER_HOLE = 4
"""The length of each child's walk. Much shorter walks take longer to solve hard puzzles."""


def order_holes(digits: list[int]) -> list[int]:
    side = isqrt(len(digits))
    holes = [cell for cell, digit in enumerate(digits) if not digit]
    return sorted(holes, key=lambda hole: units_of(hole, side)[BOX])


def make_tables(board: Board) -> Tables:
    given = (board.givens[:, None] >> np.arange(board.side) & 1).astype(np.uint8)
    lines, boxes = given[: 2 * board.side], given[2 * board.side :]
    return Tables(
        make_groups((board.side - boxes.sum(axis=1)).tolist()),
        np.nonzero(boxes == 0)[1].astype(np.uint8),
        lines,
        lines[board.units[:, ROW]] | lines[board.units[:, COLUMN]],
    )


def read_digits(tables: Tables, genome: list[int]) -> list[int]:
    digits: list[int] = (tables.digits[genome] + 1).tolist()
    return digits


@kernel
def evolve(
    population: Population,
    parameters: RunParameters,
    board: Board,
    tables: Tables,
    allowance: Allowance,
    history: NDArray[np.int64],
) -> int:
    """Go on by at least a generation. Give the number of rows written to the history."""
    masks = np.empty(parameters.genes, np.uint16)
    so_far = records = 0
    while True:
        evaluations, steps = 0, STEPS_PER_HOLE * parameters.genes
        for child in range(breed(population, parameters, tables.boxes)):
            genome = population.genomes[child]
            fitness, scored = tabu_search(genome, board, tables, population.rng, steps)
            population.fitness[child] = fitness
            evaluations += scored
            if fitness == board.maximum:
                steps = 0  # The run is over, so the rest are only scored.
        if end_generation(population, evaluations):
            for hole in range(parameters.genes):
                masks[hole] = 1 << tables.digits[population.best[hole]]
            write_history_row(population, board, masks, history[records])
            records += 1
        so_far += evaluations
        if finished(population, parameters) or spent(allowance, so_far):
            return records
