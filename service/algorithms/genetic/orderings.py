"""Breeds a plug-in's permutations, with a choice of operators.

Cycle crossover and swaps, from `permutations.py`, keep each number's position. Order crossover and
inversion keep its neighbours, which is what matters in a tour.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.decorators import inline, kernel
from ...kernels.random import Rng, below, draw
from ...kernels.simd.arrays import uncounted
from .loop import choose_parents, crosses, should_restart, start_generation
from .permutations import Groups, cross_by_cycles, mutate_genome, shuffle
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
        mutate_genome(child, operators.by_inversion, groups, gaps, rng)
    return children


@kernel
def mutate(
    population: Population, parameters: RunParameters, children: int, operators: Operators
) -> None:
    for child in population.genomes[:children]:
        mutate_genome(
            child, operators.by_inversion, operators.groups, parameters.gaps, population.rng
        )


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
