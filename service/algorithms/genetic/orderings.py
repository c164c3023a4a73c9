"""Breeds a plug-in's permutations, with a choice of operators.

Cycle crossover and swaps, from `permutations.py`, keep each number's position. Order crossover and
inversion keep its neighbours, which is what matters in a tour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.decorators import inline, kernel
from ...kernels.random import Rng, below, draw
from ...kernels.simd.arrays import uncounted
from .loop import choose_parents, crosses, pick, should_restart, start_generation
from .mutation_gaps import NO_MUTATION, gap_from
from .permutations import Groups, cross_by_cycles, mutate_by_swaps, shuffle
from .population import Genomes, Population, RunParameters


class Operators(NamedTuple):
    by_order: bool
    by_inversion: bool
    groups: Groups
    """The groups of `permutations.py`, of which there is just one here."""
    scratch: Genomes
    """Two rows, each one gene longer than a genome."""


@kernel
def breed(population: Population, parameters: RunParameters, operators: Operators) -> int:
    """Make the next generation. Return how many genomes are new: they are the first rows."""
    genomes, parents = uncounted(population.genomes), uncounted(population.parents)
    rng, groups = uncounted(population.rng), uncounted(operators.groups)
    if should_restart(population, parameters):
        for row in range(len(population.fitness)):
            shuffle(genomes[row], groups, rng)
        return len(population.fitness)
    children, genes = start_generation(population), parameters.genes
    scratch, gaps = uncounted(operators.scratch), uncounted(parameters.gaps)
    fitness = uncounted(population.parent_fitness)
    for row in range(children):
        mother, father = choose_parents(fitness, rng)
        father = father if crosses(parameters.crossover, draw(rng)) else mother
        child, hers, his = genomes[row], parents[mother], parents[father]
        if not operators.by_order:
            cross_by_cycles(child, hers, his, scratch[0, :genes], rng)
        elif father != mother:
            _cross_by_order(child[:genes], hers, his, scratch, rng)
        else:
            _copy(hers, child[:genes])
        _mutate(child, operators.by_inversion, groups, gaps, rng)
    return children


@kernel
def mutate(
    population: Population, parameters: RunParameters, children: int, operators: Operators
) -> None:
    for child in population.genomes[:children]:
        _mutate(child, operators.by_inversion, operators.groups, parameters.gaps, population.rng)


@inline
def _cross_by_order(
    child: Genomes, mother: Genomes, father: Genomes, scratch: Genomes, rng: Rng
) -> None:
    """Keep a stretch of the mother in place, and fill the rest in the father's order."""
    genes, is_free, rest = len(child), scratch[0], scratch[1]
    one, other = below(rng, genes), below(rng, genes)
    start, end = min(one, other), max(one, other) + 1
    is_free[:] = 1
    for number in mother[start:end]:
        is_free[number] = 0
    # Each number is written, and kept by moving on only if it is free. That needs no branch.
    found = np.uint64(0)
    for number in father[:genes]:
        rest[found] = number
        found += is_free[number]
    _copy(rest, child[:start])
    _copy(rest[start:], child[end:])
    _copy(mother[start:], child[start:end])


@inline
def _copy(source: Genomes, target: Genomes) -> None:
    for gene in range(len(target)):
        target[gene] = source[gene]


@inline
def _mutate(
    genome: Genomes, by_inversion: bool, groups: Groups, gaps: NDArray[np.uint32], rng: Rng
) -> None:
    """Mutate by swaps or by inversion, which reverses the stretch up to a random gene."""
    if not by_inversion:
        mutate_by_swaps(genome, groups, gaps, rng)
        return
    gene = 0
    while True:
        word = draw(rng)
        gap = gap_from(gaps, word)
        gene += gap
        if gene >= len(groups):
            return
        if gap != NO_MUTATION:
            other = pick(len(groups), word)
            left, right = min(gene, other), max(gene, other)
            while left < right:
                genome[left], genome[right] = genome[right], genome[left]
                left, right = left + 1, right - 1
            gene += 1
