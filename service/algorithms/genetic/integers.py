"""Breeds genomes in which each gene is any one of a list of values, called the alleles.

Crossover cuts the parents at one point, and a mutation replaces a gene with a random allele.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernels.decorators import inline, kernel
from ...kernels.random import below, draw
from ...kernels.simd.vectors import load, select, store
from .loop import choose_parents, crosses, pick, should_restart, start_generation
from .mutation_gaps import NO_MUTATION, gap_from
from .population import LANES, Genomes, Population, RunParameters

LANE_NUMBERS = np.arange(LANES, dtype=np.uint16)


@kernel
def breed(population: Population, parameters: RunParameters, alleles: NDArray[np.uint16]) -> int:
    """Make the next generation. Return how many genomes are new: they are the first rows."""
    if should_restart(population, parameters):
        for row in range(len(population.fitness)):
            for gene in range(parameters.genes):
                population.genomes[row, gene] = alleles[below(population.rng, len(alleles))]
        return len(population.fitness)
    children = start_generation(population)
    _cross(population, parameters, children)
    _mutate(population, parameters, children, alleles)
    return children


@inline
def _cross(population: Population, parameters: RunParameters, children: int) -> None:
    """Cross at one point: take the mother's genes before a cut, and the father's from there on."""
    genomes, parents, rng = population.genomes, population.parents, population.rng
    fitness, width = population.parent_fitness, genomes.shape[1]
    cuts = max(parameters.genes - 1, 0)
    for child in range(children):
        mother, father = choose_parents(fitness, rng)
        word = draw(rng)
        cut = 1 + pick(cuts, word)
        father = father if crosses(parameters.crossover, word) else mother
        numbers = load(LANE_NUMBERS, 0, LANES)
        for gene in range(0, width, LANES):
            hers = load(parents, mother * width + gene, LANES)
            his = load(parents, father * width + gene, LANES)
            store(genomes, child * width + gene, select(numbers < cut, hers, his))
            numbers += LANES


@inline
def _mutate(
    population: Population, parameters: RunParameters, children: int, alleles: NDArray[np.uint16]
) -> None:
    """Replace some genes with random alleles.

    All the children are treated as one long array. Mutations that land in the padding do no harm.
    """
    genomes, rng, gaps = population.genomes, population.rng, parameters.gaps
    at, end = 0, children * genomes.shape[1]
    while True:
        word = draw(rng)
        gap = gap_from(gaps, word)
        at += gap
        if at >= end:
            return
        if gap != NO_MUTATION:
            genomes.flat[at] = alleles[pick(len(alleles), word)]
            at += 1


@kernel
def mutate(
    population: Population, parameters: RunParameters, children: int, alleles: NDArray[np.uint16]
) -> None:
    _mutate(population, parameters, children, alleles)


@inline
def decode(genome: Genomes, values: NDArray[np.int64], solution: NDArray[np.int64]) -> None:
    """Write a genome as a solution. Each gene is an index into `values`."""
    for gene in range(len(solution)):
        solution[gene] = values[genome[gene]]
