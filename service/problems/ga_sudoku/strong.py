"""Implements the strong preset, which keeps boxes valid and improves children by tabu search.

The holes are numbered box by box, and so are the digits that the boxes lack. A genome gives each
hole the number of one of its box's missing digits. It is therefore a permutation with a group for
each box, and no crossover or mutation can repeat a digit within a box.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic.loop import end_generation, finished
from ...algorithms.genetic.permutations import breed, make_groups
from ...algorithms.genetic.population import Population, RunParameters
from ...contract.tree import Allowance
from ...kernels.decorators import kernel, spent
from .board import BOX, COLUMN, ROW, PuzzleArrays, units_of, write_history_row
from .tabu import Tables, tabu_search

STEPS_PER_HOLE = 4
"""Sets the length of each child's tabu search. With far fewer steps, hard puzzles take longer."""


def order_holes(digits: list[int]) -> list[int]:
    side = isqrt(len(digits))
    holes = [cell for cell, digit in enumerate(digits) if not digit]
    return sorted(holes, key=lambda hole: units_of(hole, side)[BOX])


def make_tables(board: PuzzleArrays) -> Tables:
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
    board: PuzzleArrays,
    tables: Tables,
    allowance: Allowance,
    history: NDArray[np.int64],
) -> int:
    """Run generations, at least one, until the run ends or the allowance is used up.

    Return the number of rows written to `history`.
    """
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
                steps = 0  # The run ends here, so score the other children without a search.
        if end_generation(population, evaluations):
            for hole in range(parameters.genes):
                masks[hole] = 1 << tables.digits[population.best[hole]]
            write_history_row(population, board, masks, history[records])
            records += 1
        so_far += evaluations
        if finished(population, parameters) or spent(allowance, so_far):
            return records
