"""The strong preset, which keeps boxes valid and improves each child by tabu search.

The holes are numbered box by box, and so are the digits that the boxes lack. A genome gives each
hole the number of one of its box's missing digits. It is therefore a permutation with a group for
each box, and no crossover or mutation can repeat a digit within a box.

The search is a walk whose steps each swap two digits within a box. A step considers the holes whose
digit is repeated in their row or column, scores their swaps, and makes the best one even if it
lowers the fitness. So that the next step does not just undo it, a digit is banned (is tabu) for a
few steps from the hole that it has left.

A digit is a candidate for a hole unless the puzzle gives it in the hole's row or column. A swap is
skipped if it would leave fewer holes holding a candidate. That is the only use made of sudoku's
logic: there is no propagation of constraints and no backtracking.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic.loop import end_generation, finished
from ...algorithms.genetic.permutations import Groups, breed, make_groups
from ...algorithms.genetic.population import Genomes, Population, RunParameters
from ...contract.tree import Allowance
from ...kernels.decorators import inline, kernel, spent
from ...kernels.random import Rng, below
from .board import BOX, COLUMN, ROW, PuzzleArrays, units_of, write_history_row

STEPS_PER_HOLE = 4
"""The steps of a child's tabu search, for each hole. With far fewer, hard puzzles take longer."""
SHORTEST_BAN, LONGEST_BAN = 2, 4
"""The range of a ban's random length, in steps. With longer bans, hard puzzles take longer."""
CANDIDATE_BONUS = 2
"""When swaps are ranked, each further hole that holds a candidate counts as this much fitness."""
TIES = 2**16
"""A swap's merit is its gain and bonus times TIES, plus a random number below TIES to break ties.
"""
NO_MERIT = -(2**40)


class Tables(NamedTuple):
    """What the search needs to know of a puzzle. Digits are numbered from 0 here."""

    boxes: Groups
    digits: NDArray[np.uint8]
    """The digit that each number in a genome stands for."""
    given: NDArray[np.uint8]
    """For each row and column, and each digit: 1 if it is given there."""
    barred: NDArray[np.uint8]
    """For each hole and digit: 1 if the digit is not a candidate there."""


class Walk(NamedTuple):
    genome: Genomes
    counts: NDArray[np.uint8]
    """For each row and column, how often it holds each digit."""
    banned_until: NDArray[np.int32]
    """For each hole and digit, the last step at which the digit may not return to the hole."""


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


@inline
def tabu_search(
    genome: Genomes, board: PuzzleArrays, tables: Tables, rng: Rng, steps: int
) -> tuple[int, int]:
    """Search from a genome, and overwrite it with the best one seen.

    Return that one's fitness, and the evaluations made: one for the start and one for each swap
    scored.
    """
    holes = len(board.units)
    walk = Walk(genome.copy(), tables.given.copy(), np.zeros((holes, board.side), np.int32))
    for hole in range(holes):
        _count(walk, board, hole, tables.digits[genome[hole]], 1)
    best = fitness = _fitness(walk, board)
    evaluations = 1
    for step in range(1, steps + 1):
        if fitness == board.maximum:
            break
        one, other, gain, scored = _best_swap(walk, board, tables, rng, step, best - fitness)
        evaluations += scored
        if one == other:
            continue
        until = step + SHORTEST_BAN + below(rng, LONGEST_BAN - SHORTEST_BAN + 1)
        for source, target in (one, other), (other, one):
            digit = tables.digits[walk.genome[source]]
            _count(walk, board, source, digit, -1)
            _count(walk, board, target, digit, 1)
            walk.banned_until[source, digit] = until
        walk.genome[one], walk.genome[other] = walk.genome[other], walk.genome[one]
        fitness += gain
        if fitness >= best:
            best = fitness
            for hole in range(holes):
                genome[hole] = walk.genome[hole]
    return best, evaluations


@inline
def _best_swap(
    walk: Walk, board: PuzzleArrays, tables: Tables, rng: Rng, step: int, behind: int
) -> tuple[int, int, int, int]:
    """Return the two holes to swap, the gain in fitness, and how many swaps were scored.

    The holes are equal if no swap is allowed. `behind` is how far the fitness is below the best of
    this walk. A banned swap is allowed if it gains more than that, as it then sets a new best.
    """
    genome, counts, banned_until = walk
    units, weights, digits, barred = board.units, board.weights, tables.digits, tables.barred
    choice, top, scored = (0, 0, 0), NO_MERIT, 0
    for one in range(len(units)):
        mine = digits[genome[one]]
        in_row, in_column = counts[units[one, ROW], mine], counts[units[one, COLUMN], mine]
        if not weights[ROW] * (in_row > 1) + weights[COLUMN] * (in_column > 1):
            continue
        for other in range(tables.boxes[one, 0], tables.boxes[one, 1]):
            theirs = digits[genome[other]]
            freed = np.int64(barred[one, mine]) - np.int64(barred[one, theirs])
            freed += np.int64(barred[other, theirs]) - np.int64(barred[other, mine])
            if freed < 0 or other == one:
                continue
            scored += 1
            gain = 0
            for unit_type in ROW, COLUMN:
                here, there = units[one, unit_type], units[other, unit_type]
                gain += weights[unit_type] * _gain(counts, here, there, mine, theirs)
            banned = max(banned_until[one, theirs], banned_until[other, mine]) >= step
            merit = (gain + CANDIDATE_BONUS * freed) * TIES
            if merit + TIES > top and (gain > behind or not banned):
                merit += below(rng, TIES)
                if merit > top:
                    choice, top = (one, other, gain), int(merit)
    return (*choice, scored)


@inline
def _gain(counts: NDArray[np.uint8], here: int, there: int, mine: int, theirs: int) -> int:
    """Return the gain in distinct digits when lines `here` and `there` swap `mine` and `theirs`."""
    won = int(counts[here, theirs] == 0) + int(counts[there, mine] == 0)
    lost = int(counts[here, mine] == 1) + int(counts[there, theirs] == 1)
    return (won - lost) * int(here != there)


@inline
def _count(walk: Walk, board: PuzzleArrays, hole: int, digit: int, change: int) -> None:
    walk.counts[board.units[hole, ROW], digit] += change
    walk.counts[board.units[hole, COLUMN], digit] += change


@inline
def _fitness(walk: Walk, board: PuzzleArrays) -> int:
    """Subtract from the maximum for each digit that a row or column lacks. Boxes lack none."""
    fitness = board.maximum
    for line in range(len(walk.counts)):
        weight = board.weights[ROW if line < board.side else COLUMN]
        for digit in range(board.side):
            fitness -= weight * (walk.counts[line, digit] == 0)
    return fitness
