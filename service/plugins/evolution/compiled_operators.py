"""Breeding by a user's own `mate` and `mutate`, in a kernel.

It does just what `operators.py` does, with the same lists and the same random numbers. So where a
child is faulty it need only raise `NeedsPython`, and Python then finds the words.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from ...algorithms.genetic.mutation_gaps import gap_table
from ...algorithms.genetic.population import Population, RunParameters
from ...kernels.decorators import inline
from ...kernels.simd.arrays import uncounted
from ..compiled import python_random
from .genomes import Genome
from .operators import NO_FATHER, choose_couples, next_seed
from .runner import NeedsPython


class Workspace(NamedTuple):
    """The last argument of the `breed` that `build_breed` makes."""

    operators: Any
    values: Any
    encoder: Any
    no_mutations: NDArray[np.uint32]
    parents: NDArray[Any]
    children: NDArray[Any]
    """A row for each solution of a generation. `parents` has one for each of the last."""
    random_state: NDArray[Any]
    of_mate: tuple[Any, Any]
    of_mutate: tuple[Any, Any]
    """The arguments that come before an operator's solutions, and the tables that come after."""


def make_workspace(genome: Genome, population: int, of_mate: Any, of_mutate: Any) -> Workspace:
    rows = genome.decode(np.zeros((population, genome.genes), genome.gene_type))
    fixed = genome.operators, genome.values, genome.encoder, gap_table(0.0)
    return Workspace(*fixed, rows, rows.copy(), python_random.new_state(), of_mate, of_mutate)


def build_breed(genome: Genome, mate: Any, mutate: Any) -> Any:
    """Return a step like a genome's own `breed`, around compiled operators. One may be None."""
    built_in, encode = genome.breed, genome.encode_one
    cross = _crossing_by(mate, genome) if mate else _built_in_crossing(genome)
    change = _mutating_by(mutate) if mutate else _unchanged
    finish = _nothing_more if mutate else genome.mutate

    def breed(population: Population, parameters: RunParameters, space: Workspace) -> int:
        if population.progress[0]["generation"] < 0:
            return int(built_in(population, parameters, space.operators))
        rng = python_random.seeded(uncounted(space.random_state), next_seed(population.rng))
        count: int = cross(population, parameters, space, rng)
        children, genomes = uncounted(space.children), uncounted(population.genomes)
        change(children[:count], rng, space.of_mutate)
        for row in range(count):
            if not encode(children[row], space.encoder, genomes[row]):
                raise NeedsPython
        finish(population, parameters, count, space.operators)
        return count

    return inline(breed)


def _crossing_by(mate: Any, genome: Genome) -> Any:
    decode = genome.decode_one

    def cross(population: Any, parameters: Any, space: Any, rng: Any) -> int:
        parents, children = uncounted(space.parents), uncounted(space.children)
        genomes, (first, tables) = uncounted(population.genomes), space.of_mate
        for row in range(len(parents)):
            decode(genomes[row], space.values, parents[row])
        couples = choose_couples(population, parameters)
        hers, his = _new_list(parents), _new_list(parents)
        for row in range(len(couples)):
            mother, father = couples[row, 0], couples[row, 1]
            if father == NO_FATHER:
                _write(parents[mother], children[row])
            else:
                _fill(hers, parents[mother])
                _fill(his, parents[father])
                couple = hers, his, rng
                _write(mate(*(first + couple + tables)), children[row])
        return len(couples)

    return inline(cross)


def _built_in_crossing(genome: Genome) -> Any:
    breed, decode = genome.breed, genome.decode_one

    def cross(population: Any, parameters: Any, space: Any, rng: Any) -> int:
        genes, elites, generations, crossover, _, maximum, restart_after = parameters
        unmutated = RunParameters(
            genes, elites, generations, crossover, space.no_mutations, maximum, restart_after
        )
        count: int = breed(population, unmutated, space.operators)
        genomes, children = uncounted(population.genomes), uncounted(space.children)
        for row in range(count):
            decode(genomes[row], space.values, children[row])
        return count

    return inline(cross)


def _mutating_by(mutate: Any) -> Any:
    def change(children: Any, rng: Any, arguments: Any) -> None:
        first, tables = arguments
        child = _new_list(children)
        for row in range(len(children)):
            _fill(child, children[row])
            own = child, rng
            _write_either(mutate(*(first + own + tables)), child, children[row])

    return inline(change)


@inline
def _unchanged(children: Any, rng: Any, arguments: Any) -> None:
    """Stand in for the user's `mutate`, where there is none."""


@inline
def _nothing_more(population: Any, parameters: Any, count: int, operators: Any) -> None:
    """Stand in for the built-in mutation, where the user's has taken its place."""


@inline
def _new_list(rows: Any) -> Any:
    """Make a list for a row. Given an array, `mother[:cut] + father[cut:]` would add genes up."""
    return [rows.dtype.type(0)] * rows.shape[1]


@inline
def _fill(genes: Any, row: Any) -> None:
    """Copy a row into a list, which is used again as that is quicker than making another."""
    if len(genes) != len(row):  # An operator has shortened or lengthened it.
        genes.clear()
        genes.extend(row)
    entries = _entries(genes)
    for gene in range(len(row)):
        entries[gene] = row[gene]


def _entries(genes: Any) -> Any:
    """View a list, which the caller must keep, as an array. Loops over that use vectors."""
    raise NotImplementedError


@overload(_entries, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _entries_of(genes: Any) -> Any:
    def of_list(genes: Any) -> Any:
        return carray(_address_of(genes), len(genes))

    def as_it_is(genes: Any) -> Any:
        return genes

    is_list = isinstance(genes, types.List) and isinstance(genes.dtype, types.Number)
    return of_list if is_list else as_it_is


@intrinsic  # type: ignore[untyped-decorator]
def _address_of(typing_context: Any, genes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ListInstance(context, builder, genes, values[0]).data

    return types.CPointer(genes.dtype)(genes), build


@inline
def _write_either(returned: Any, changed: Any, row: Any) -> None:
    if returned is None:
        _write(changed, row)
    else:
        _write(returned, row)


@inline
def _write(child: Any, row: Any) -> None:
    if len(child) != len(row):
        raise NeedsPython
    entries, is_whole = _entries(child), True
    for gene in range(len(row)):
        row[gene] = entries[gene]
        is_whole &= row[gene] == entries[gene]  # It is not if that was NaN, or has lost a fraction.
    if not is_whole:
        raise NeedsPython
