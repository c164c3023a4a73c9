"""The steps of the evolutionary loop, for any kind of genome. A caller joins them like this:

    while not finished(population, plan):
        children = breed(population, plan, ...)  # From integers.py or permutations.py.
        ...  # Set the fitness of that many first rows.
        if end_generation(population, evaluations):
            ...  # Add a row to the history.

The caller is a kernel or plain Python, and may stop for a checkpoint between generations.
"""

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline, kernel
from ..kernels.random import Rng, draw
from ..kernels.simd.vectors import load, store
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
    """Close a generation that took so many evaluations. Say whether it set a record."""
    progress, fitness = population.progress[0], population.fitness
    progress["generation"] += 1
    progress["evaluations"] += evaluations
    progress["stalled"] += 1
    peak, risen = progress["peak"], False
    for row in range(len(fitness)):
        risen |= fitness[row] > peak
    if not risen:
        return False
    leader = 0
    for row in range(len(fitness)):
        if fitness[row] > fitness[leader]:
            leader = row
    progress["peak"], progress["stalled"] = fitness[leader], 0
    if fitness[leader] <= progress["best_fitness"]:
        return False
    progress["best_fitness"] = fitness[leader]
    width = len(population.best)
    _copy(population.genomes, leader * width, population.best, 0, width)
    return True


@inline
def should_restart(population: Population, parameters: RunParameters) -> bool:
    """Whether the coming generation is to be all random, as the first is."""
    progress = population.progress[0]
    if progress["stalled"] < parameters.restart_after:
        return False
    progress["peak"] = -np.inf
    return True


@inline
def start_generation(population: Population) -> int:
    """Turn a generation into parents, keeping its elites. Give the number of children wanted."""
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
    """Insertion sort that keeps only the top.

    A tie goes to the earlier row, so to a child over an old elite. The population can then drift
    across a plateau, where otherwise the same elites would hold it in place.
    """
    last, bar = len(ranking) - 1, -np.inf
    for row in range(len(fitness)):
        if fitness[row] > bar:
            place = min(row, last)
            while place and fitness[row] > fitness[ranking[place - 1]]:
                ranking[place] = ranking[place - 1]
                place -= 1
            ranking[place] = row
            if row >= last:
                bar = fitness[ranking[last]]


@inline
def choose_parents(fitness: NDArray[np.float64], rng: Rng) -> tuple[int, int]:
    """The winners of two tournaments of two."""
    word = draw(rng)
    return _tournament(fitness, word >> HALF), _tournament(fitness, word & LOW_HALF)


@inline
def _tournament(fitness: NDArray[np.float64], fraction: np.uint64) -> int:
    """The entrants are the first two digits of a 32-bit fraction, in base `len(fitness)`."""
    size = np.uint64(len(fitness))
    first = fraction * size >> HALF
    second = (fraction * size & LOW_HALF) * size >> HALF
    return int(np.int64(second if fitness[second] > fitness[first] else first))


@inline
def crosses(crossover: int, word: np.uint64) -> bool:
    """Whether a child has a father, by the low half of a random word."""
    return bool(np.int64(word & LOW_HALF) < crossover)


@inline
def pick(bound: int, word: np.uint64) -> int:
    """A number below the bound, by the high half of a random word."""
    return int(np.int64((word >> HALF) * np.uint64(bound) >> HALF))


@inline
def _copy(source: Genomes, start: int, target: Genomes, at: int, genes: int) -> None:
    for gene in range(0, genes, LANES):
        store(target, at + gene, load(source, start + gene, LANES))
