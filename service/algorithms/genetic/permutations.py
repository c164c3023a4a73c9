"""Breeds genomes that are permutations of 0, 1, 2, and so on.

The genes are divided into consecutive groups, and a number never leaves the group in which it
starts. `ga-sudoku` has a group for each box, and a plain permutation is a single group.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...kernels.decorators import inline, kernel
from ...kernels.random import Rng, below, draw
from .loop import choose_parents, crosses, pick, should_restart, start_generation
from .mutation_gaps import NO_MUTATION, gap_from
from .population import Genomes, Population, RunParameters

Groups = NDArray[np.int64]
"""For each gene, the index of its group's first gene, and the index just past its last."""

UNSET = 2**16 - 1


def make_groups(sizes: Sequence[int]) -> Groups:
    """Make consecutive groups of these sizes."""
    ends = np.cumsum(sizes, dtype=np.int64)
    return np.repeat(np.column_stack([ends - sizes, ends]), sizes, axis=0)


@kernel
def breed(population: Population, parameters: RunParameters, groups: Groups) -> int:
    """Make the next generation. Return how many genomes are new: they are the first rows.

    `orderings.breed` can do the same, but with it `ga-sudoku` takes 1.3 times as long to compile.
    """
    genomes, parents, rng = population.genomes, population.parents, population.rng
    if should_restart(population, parameters):
        for row in range(len(population.fitness)):
            shuffle(genomes[row], groups, rng)
        return len(population.fitness)
    children = start_generation(population)
    places = np.empty(parameters.genes, np.uint16)
    for child in range(children):
        mother, father = choose_parents(population.parent_fitness, rng)
        father = father if crosses(parameters.crossover, draw(rng)) else mother
        cross_by_cycles(genomes[child], parents[mother], parents[father], places, rng)
        mutate_genome(genomes[child], False, groups, parameters.gaps, rng)
    return children


@inline
def shuffle(genome: Genomes, groups: Groups, rng: Rng) -> None:
    """Fill each group with a random permutation, by the inside-out Fisher–Yates shuffle."""
    for gene in range(len(groups)):
        start = groups[gene, 0]
        other = start + below(rng, gene - start + 1)
        genome[gene] = genome[other]
        genome[other] = gene


@inline
def cross_by_cycles(
    child: Genomes, mother: Genomes, father: Genomes, places: Genomes, rng: Rng
) -> None:
    """Cross by cycles, so that each number keeps the position that it has in one of the parents.

    The positions fall into cycles, on each of which both parents hold the same set of numbers. Each
    cycle is copied from a parent chosen at random. `places` is scratch space.
    """
    for gene in range(len(places)):
        places[mother[gene]] = gene
        child[gene] = UNSET
    for start in range(len(places)):
        if child[start] == UNSET:
            gene, hers = start, below(rng, 2)
            while child[gene] == UNSET:
                child[gene] = mother[gene] if hers else father[gene]
                gene = places[father[gene]]


@inline
def mutate_genome(
    genome: Genomes, by_inversion: bool, groups: Groups, gaps: NDArray[np.uint32], rng: Rng
) -> None:
    """Pair each gene that mutates with a random gene of its group, which may be itself.

    A swap exchanges the two, and an inversion reverses the stretch from one to the other.
    """
    gene = 0
    while True:
        word = draw(rng)
        gap = gap_from(gaps, word)
        gene += gap
        if gene >= len(groups):
            return
        if gap != NO_MUTATION:
            start, end = groups[gene, 0], groups[gene, 1]
            other = start + pick(end - start, word)
            if by_inversion:
                left, right = min(gene, other), max(gene, other)
                while left < right:
                    genome[left], genome[right] = genome[right], genome[left]
                    left, right = left + 1, right - 1
            else:
                genome[gene], genome[other] = genome[other], genome[gene]
            gene += 1
