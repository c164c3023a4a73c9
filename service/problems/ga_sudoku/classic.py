"""Implements the classic preset, which is the textbook genetic algorithm.

A genome has a gene for each hole, in reading order. A gene may be any digit, and is stored as that
digit's mask.

Breeding wants each child in one row of an array. Scoring is faster with a different child in each
lane of a vector, so 16 children at a time are transposed and then scored together:

    genomes  child 0: a0 b0 c0 ...       lanes  hole a: a0 a1 a2 ... a15
             child 1: a1 b1 c1 ...   ->         hole b: b0 b1 b2 ... b15
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic.integers import breed
from ...algorithms.genetic.loop import end_generation, finished
from ...algorithms.genetic.population import LANES, Genomes, Population, RunParameters
from ...contract.tree import Allowance
from ...kernels.decorators import inline, kernel, spent
from ...kernels.simd.shuffles import COLUMNS, transpose
from ...kernels.simd.vectors import Vector, load, splat, store
from .board import DigitMasks, PuzzleArrays, write_history_row


class Tables(NamedTuple):
    alleles: DigitMasks
    """The values that a gene can take: the mask of each digit."""
    scored: NDArray[np.uint16]
    """For each unit of nonzero weight: that weight, its givens, and the end of its `members`."""
    members: NDArray[np.uint16]
    """The holes of the scored units, one unit after another."""
    given_fitness: int
    """The part of the fitness that comes from the givens."""


def order_holes(digits: list[int]) -> list[int]:
    return [cell for cell, digit in enumerate(digits) if not digit]


def make_tables(board: PuzzleArrays) -> Tables:
    scored, members, given_fitness = [], [], 0
    for unit, givens in enumerate(board.givens.tolist()):
        unit_type = unit // board.side
        if weight := int(board.weights[unit_type]):
            members += np.flatnonzero(board.units[:, unit_type] == unit).tolist()
            scored.append((weight, givens, len(members)))
            given_fitness += weight * givens.bit_count()
    alleles = (1 << np.arange(board.side)).astype(np.uint16)
    return Tables(alleles, np.array(scored, np.uint16), np.array(members, np.uint16), given_fitness)


def read_digits(tables: Tables, genome: list[int]) -> list[int]:
    return [mask.bit_length() for mask in genome]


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
    lanes = np.empty((population.genomes.shape[1], LANES), np.uint16)
    totals = np.empty(len(population.genomes), np.uint16)
    evaluations = records = 0
    while True:
        children = breed(population, parameters, tables.alleles)
        for first in range(0, children, LANES):
            for gene in range(0, parameters.genes, COLUMNS):
                transpose(population.genomes, first, gene, lanes)
            store(totals, first, _score(lanes, tables))
        for child in range(children):
            population.fitness[child] = totals[child]
        if end_generation(population, children):
            write_history_row(population, board, population.best, history[records])
            records += 1
        evaluations += children
        if finished(population, parameters) or spent(allowance, evaluations):
            return records


@inline
def _score(lanes: Genomes, tables: Tables) -> Vector:
    """Score the child in each lane. A hole adds its unit's weight if its digit is new there."""
    scored, members = tables.scored, tables.members
    total = splat(np.uint16(tables.given_fitness), LANES)
    member = np.uint64(0)
    for unit in range(len(scored)):
        seen, distinct = splat(scored[unit, 1], LANES), splat(np.uint16(0), LANES)
        while member < scored[unit, 2]:
            masks = load(lanes, members[member] * LANES, LANES)
            distinct -= (seen & masks) == 0  # True is all ones, or -1.
            seen |= masks
            member += np.uint64(1)
        total += distinct * scored[unit, 0]
    return total
