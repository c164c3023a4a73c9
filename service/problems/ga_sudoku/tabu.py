"""Improves one genome of the strong preset by tabu search.

The search is a walk whose steps each swap two digits within a box. A step considers the holes whose
digit is repeated in their row or column, scores their swaps, and makes the best one even if it
lowers the fitness. So that the next step does not just undo it, a digit is banned (is tabu) for a
few steps from the hole that it has left.

A digit is a candidate for a hole unless the puzzle gives it in the hole's row or column. A swap is
skipped if it would leave fewer holes holding a candidate. That is the only use made of sudoku's
logic: there is no propagation of constraints and no backtracking.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic.permutations import Groups
from ...algorithms.genetic.population import Genomes
from ...kernels.decorators import inline
from ...kernels.random import Rng, below
from .board import COLUMN, ROW, PuzzleArrays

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
    """The change in distinct digits when line `here` gives `mine` to line `there` for `theirs`."""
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
