"""Breeds genomes of real numbers, by Deb's simulated binary crossover and polynomial mutation.

Both need the root r = u^(1 / (η + 1)) of a uniform random u, where η is the distribution index:

    crossover:  child = mean of the parents ± β × half their distance,  where β is r or 1 / r
    mutation:   gene += ± (1 − r) × (high − low)

A gene that leaves its bounds is put on the bound. The roots come from a table with interpolation.
That is several times quicker than `pow`, whose last bit also differs between processors.

    32 random bits:  | 12: cell of the table | 17: place in the cell | cross | invert | sign |
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.decorators import inline, kernel
from ...kernels.random import Rng, draw
from ...kernels.simd.arrays import uncounted
from .loop import (
    HALF,
    LOW_HALF,
    choose_parents,
    crosses,
    deal_tournament,
    should_restart,
    start_generation,
)
from .mutation_gaps import NO_MUTATION, gap_from
from .population import Genomes, Population, RunParameters

Floats = NDArray[np.float64]

SIGN, INVERT, CROSS = 1, 2, 4
FLAG_BITS, PLACE_BITS, CELL_BITS = 3, 17, 12
SMALLEST_DRAW = 2.0**-20
"""The number that stands for u = 0, so that 1 / r is finite."""


class Space(NamedTuple):
    low: Floats
    high: Floats
    crossover_roots: Floats
    mutation_roots: Floats
    draws: NDArray[np.uint32]
    """Scratch space for 32 random bits a gene, of even length."""


@lru_cache(maxsize=64)
def root_table(eta: float) -> Floats:
    """Tabulate the root at each edge of a cell.

    It is a product of repeated square roots, one for each binary digit of the exponent, since those
    are rounded alike on every processor.
    """
    cells = 1 << CELL_BITS
    factor = np.maximum(np.arange(cells + 1) / cells, SMALLEST_DRAW)
    roots, exponent = np.ones(cells + 1), 1 / (eta + 1)
    for _ in range(53):
        if exponent >= 1:
            roots, exponent = roots * factor, exponent - 1
        factor, exponent = np.sqrt(factor), 2 * exponent
    return roots


@kernel
def breed(population: Population, parameters: RunParameters, space: Space) -> int:
    """Make the next generation. Return how many genomes are new: they are the first rows."""
    genomes, parents = uncounted(population.genomes), uncounted(population.parents)
    rng, low, high = uncounted(population.rng), uncounted(space.low), uncounted(space.high)
    if should_restart(population, parameters):
        return _fill_at_random(population, space)
    children, fitness = start_generation(population), uncounted(population.parent_fitness)
    roots, draws = uncounted(space.crossover_roots), uncounted(space.draws)
    for row in range(children):
        mother, father = choose_parents(fitness, rng)
        father = father if crosses(parameters.crossover, draw(rng)) else mother
        _draw_for_each_gene(draws, rng)
        child, hers, his = genomes[row], parents[mother], parents[father]
        for gene in range(len(low)):
            crossed = _cross(hers[gene], his[gene], roots, np.int64(draws[gene]))
            child[gene] = min(max(crossed, low[gene]), high[gene])
    _mutate(population, parameters, children, space)
    return children


@kernel
def breed_twins(population: Population, parameters: RunParameters, space: Space) -> int:
    """Do as `breed` does, but deal the parents from a deck, and give each couple two children.

    The twins lie on either side of their parents' mean, so what one lacks the other inherits. Both
    changes lose fewer good genes by chance, which halves the final fitness on Rastrigin's function.
    """
    genomes, parents = uncounted(population.genomes), uncounted(population.parents)
    rng, low, high = uncounted(population.rng), uncounted(space.low), uncounted(space.high)
    if should_restart(population, parameters):
        return _fill_at_random(population, space)
    children, fitness = start_generation(population), uncounted(population.parent_fitness)
    roots, draws = uncounted(space.crossover_roots), uncounted(space.draws)
    deck = np.arange(len(fitness))
    for row in range(0, children, 2):
        hers = parents[deal_tournament(fitness, deck, 2 * row, rng)]
        his = parents[deal_tournament(fitness, deck, 2 * row + 2, rng)]
        if crosses(parameters.crossover, draw(rng)):
            _draw_for_each_gene(draws, rng)
        else:
            draws[:] = 0
        child, twin = genomes[row], genomes[min(row + 1, children - 1)]  # The last may be single.
        for gene in range(len(low)):
            bits = np.int64(draws[gene])
            crossed = _cross(hers[gene], his[gene], roots, bits)
            mirrored = hers[gene] + (his[gene] - crossed) if bits & CROSS else his[gene]
            twin[gene] = min(max(mirrored, low[gene]), high[gene])
            child[gene] = min(max(crossed, low[gene]), high[gene])
    _mutate(population, parameters, children, space)
    return children


@kernel
def mutate(population: Population, parameters: RunParameters, children: int, space: Space) -> None:
    _mutate(population, parameters, children, space)


@inline
def decode(genome: Genomes, values: None, solution: Floats) -> None:
    for gene in range(len(solution)):
        solution[gene] = genome[gene]


@inline
def _fill_at_random(population: Population, space: Space) -> int:
    genomes, low, high = population.genomes, space.low, space.high
    for row in range(len(population.fitness)):
        for gene in range(len(low)):
            share = (draw(population.rng) >> np.uint64(11)) * 2.0**-53
            genomes[row, gene] = min(low[gene] + share * (high[gene] - low[gene]), high[gene])
    return len(population.fitness)


@inline
def _draw_for_each_gene(draws: NDArray[np.uint32], rng: Rng) -> None:
    for gene in range(0, len(draws), 2):
        word = draw(rng)
        draws[gene], draws[gene + 1] = word >> HALF, word & LOW_HALF


@inline
def _root(roots: Floats, bits: np.int64) -> float:
    cell = np.uint64(bits >> FLAG_BITS + PLACE_BITS)
    place = (bits >> FLAG_BITS & (1 << PLACE_BITS) - 1) * 2.0**-PLACE_BITS
    return float(roots[cell] + place * (roots[cell + np.uint64(1)] - roots[cell]))


@inline
def _cross(hers: float, his: float, roots: Floats, bits: np.int64) -> float:
    """Return a child's gene. Half of the genes cross, and the others stay the mother's."""
    root = _root(roots, bits)
    spread = (1.0 if bits & INVERT else root) / (root if bits & INVERT else 1.0)
    half_way = 0.5 * (his - hers)
    crossed = hers + half_way + (spread if bits & SIGN else -spread) * half_way
    return crossed if bits & CROSS else hers


@inline
def _mutate(population: Population, parameters: RunParameters, children: int, space: Space) -> None:
    """Mutate the children, counting through all their genes as one long row."""
    genomes, rng, genes = uncounted(population.genomes), uncounted(population.rng), parameters.genes
    gaps, roots = uncounted(parameters.gaps), uncounted(space.mutation_roots)
    at = 0
    while True:
        word = draw(rng)
        gap = gap_from(gaps, word)
        at += gap
        if at >= children * genes:
            return
        if gap != NO_MUTATION:
            row, gene = divmod(at, genes)
            low, high, bits = space.low[gene], space.high[gene], np.int64(word >> HALF)
            step = (1 - _root(roots, bits)) * (high - low)
            moved = genomes[row, gene] + (step if bits & SIGN else -step)
            genomes[row, gene] = min(max(moved, low), high)
            at += 1
