"""Provides the steps of a genetic algorithm that do not depend on the type of genome.

The caller, which may be a kernel or plain Python, joins them like this:

    while not finished(population, parameters):
        children = breed(population, parameters, ...)  # From integers.py, for example.
        ...  # Score the new genomes, and store that in population.fitness[:children].
        if end_generation(population, evaluations):
            ...  # Add a row to the history.

It may stop for a checkpoint between any two generations. The elites are the fittest genomes of a
generation, which pass into the next one unchanged.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernels.decorators import inline, kernel
from ...kernels.random import Rng, draw
from ...kernels.simd.vectors import load, store
from .population import LANES, Genomes, Population, RunParameters

HALF = np.uint64(32)
LOW_HALF = np.uint64(2**32 - 1)


@kernel
def finished(population: Population, parameters: RunParameters) -> bool:
    progress = population.progress[0]
    at_maximum = progress["best_fitness"] >= parameters.maximum
    return bool(at_maximum or progress["generation"] >= parameters.generations)


@kernel
def end_generation(population: Population, evaluations: int) -> bool:
    """Record a generation that has been scored. Return whether it set a new best for the run."""
    progress, fitness = population.progress[0], population.fitness
    progress["generation"] += 1
    progress["evaluations"] += evaluations
    progress["stalled"] += 1
    # The first generation gives the run a best genome, even if all have an infinite penalty.
    is_first = progress["generation"] == 0
    peak, risen = progress["peak"], is_first
    for row in range(len(fitness)):
        risen |= fitness[row] > peak
    if not risen:
        return False
    leader = 0
    for row in range(len(fitness)):
        if fitness[row] > fitness[leader]:
            leader = row
    progress["peak"], progress["stalled"] = fitness[leader], 0
    if fitness[leader] <= progress["best_fitness"] and not is_first:
        return False
    progress["best_fitness"] = fitness[leader]
    width = len(population.best)
    _copy(population.genomes, leader * width, population.best, 0, width)
    return True


@inline
def should_restart(population: Population, parameters: RunParameters) -> bool:
    """Tell whether the next generation is to be all random: the first, or one after a stall.

    If so, this also resets `peak`, so that the new population is measured only against itself.
    """
    progress = population.progress[0]
    if progress["stalled"] < parameters.restart_after:
        return False
    progress["peak"] = -np.inf
    return True


@inline
def start_generation(population: Population) -> int:
    """Copy the population to `parents`, and its elites to the last rows of `genomes`.

    Return how many children are needed to fill the rows before them.
    """
    genomes, fitness, ranking = population.genomes, population.fitness, population.ranking
    parents, parent_fitness = population.parents, population.parent_fitness
    size, width = len(fitness), genomes.shape[1]
    _copy(genomes, 0, parents, 0, size * width)
    for row in range(size):
        parent_fitness[row] = fitness[row]
    if len(ranking):
        _rank(parent_fitness, ranking)
    for place in range(len(ranking)):
        row, elite = size - 1 - place, ranking[place]
        _copy(parents, elite * width, genomes, row * width, width)
        fitness[row] = parent_fitness[elite]
    return size - len(ranking)


@inline
def _rank(fitness: NDArray[np.float64], ranking: NDArray[np.int64]) -> None:
    """Fill `ranking` with the fittest rows, best first, by an insertion sort that drops the rest.

    A tie goes to the earlier row, and so to a child over an old elite. This lets the population
    drift among genomes of equal fitness, where otherwise the same elites would hold it in place.
    """
    last, bar = len(ranking) - 1, -np.inf
    for row in range(len(fitness)):
        if fitness[row] > bar or row <= last:
            place = min(row, last)
            while place and fitness[row] > fitness[ranking[place - 1]]:
                ranking[place] = ranking[place - 1]
                place -= 1
            ranking[place] = row
            if row >= last:
                bar = fitness[ranking[last]]


@inline
def choose_parents(fitness: NDArray[np.float64], rng: Rng) -> tuple[int, int]:
    """Choose two rows by tournament: each is the fitter of two rows drawn at random."""
    word = draw(rng)
    return _tournament(fitness, word >> HALF), _tournament(fitness, word & LOW_HALF)


@inline
def _tournament(fitness: NDArray[np.float64], fraction: np.uint64) -> int:
    """Draw two rows from 32 random bits, and return the fitter one.

    The bits are read as a fraction below 1. Multiplying it by the population's size gives the first
    row as the whole part, and multiplying what is left gives the second.
    """
    size = np.uint64(len(fitness))
    first = fraction * size >> HALF
    second = (fraction * size & LOW_HALF) * size >> HALF
    return int(np.int64(second if fitness[second] > fitness[first] else first))


@inline
def deal_tournament(
    fitness: NDArray[np.float64], deck: NDArray[np.int64], dealt: int, rng: Rng
) -> int:
    """Deal the next two rows from a deck of all rows, and return the fitter one.

    So every row enters equally many tournaments, give or take one. Drawn independently, one in
    fifty would enter none, and good genes would be lost by chance. `dealt` counts the rows so far.
    """
    word = draw(rng)
    first = _deal(deck, dealt % len(deck), word)
    second = _deal(deck, (dealt + 1) % len(deck), word << HALF)
    return second if fitness[second] > fitness[first] else first


@inline
def _deal(deck: NDArray[np.int64], at: int, word: np.uint64) -> int:
    """Take one step of a Fisher–Yates shuffle."""
    other = at + pick(len(deck) - at, word)
    deck[at], deck[other] = deck[other], deck[at]
    return int(deck[at])


@inline
def crosses(crossover: int, word: np.uint64) -> bool:
    """Decide whether a child is made by crossover, using the low 32 bits of a random word."""
    return bool(np.int64(word & LOW_HALF) < crossover)


@inline
def pick(bound: int, word: np.uint64) -> int:
    """Draw a number from 0 to `bound` - 1, using the high 32 bits of a random word."""
    return int(np.int64((word >> HALF) * np.uint64(bound) >> HALF))


@inline
def _copy(source: Genomes, start: int, target: Genomes, at: int, genes: int) -> None:
    for gene in range(0, genes, LANES):
        store(target, at + gene, load(source, start + gene, LANES))
