"""The three types of a plug-in's genome, and breeding them by the user's own operators."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic import integers, orderings, permutations, reals
from ...algorithms.genetic.loop import choose_parents, crosses, start_generation
from ...algorithms.genetic.mutation_gaps import gap_table
from ...algorithms.genetic.population import Genomes, Population, RunParameters
from ...contract.tree import Solution
from ...errors import InputError
from ...kernels.decorators import kernel
from ...kernels.random import Rng, draw

NO_FATHER = -1


class Genome(ABC):
    genes: int
    gene_type: str
    kernels: ModuleType
    """The module with this genome's `breed` and `mutate` kernels."""
    operators: Any
    """The last argument of those two kernels."""
    values: Any
    decode_one: Any
    """The kernel that decodes one genome. It takes that, `values` and an array for the solution."""

    @abstractmethod
    def decode(self, genomes: Genomes) -> Any:
        """Turn one genome, or rows of them, into an array of what the user's code sees."""

    @abstractmethod
    def encode(self, solution: Solution) -> Any:
        """Turn a solution into a genome, or raise `InputError` with a clause that says its
        fault."""


class Integers(Genome):
    """A genome in which each gene is an index into the values."""

    gene_type, kernels = "<u2", integers

    def __init__(self, genes: int, values: Sequence[int]) -> None:
        self.genes, self.values, self.decode_one = genes, np.array(values), integers.decode
        self.operators = np.arange(len(values), dtype=np.uint16)

    def decode(self, genomes: Genomes) -> Any:
        return self.values[genomes[..., : self.genes]]

    def encode(self, solution: Solution) -> Any:
        try:
            return [self._indexes[value] for value in solution]
        except (KeyError, TypeError):
            raise InputError("has a gene that is not one of the values") from None

    @cached_property
    def _indexes(self) -> dict[Any, int]:
        return {value: index for index, value in enumerate(self.values.tolist())}


class Permutation(Integers):
    kernels = orderings

    def __init__(self, values: Sequence[int], *, by_order: bool, by_inversion: bool) -> None:
        super().__init__(len(values), values)
        groups = permutations.make_groups([self.genes])
        scratch = np.empty((2, self.genes + 1), np.uint16)
        self.operators = orderings.Operators(by_order, by_inversion, groups, scratch)

    def encode(self, solution: Solution) -> Any:
        if sorted(solution) != self._in_order:
            raise InputError("is no permutation of the values")
        # The same value may be listed twice, and each copy needs an index of its own.
        genome = np.empty(self.genes, np.uint16)
        genome[np.argsort(solution, kind="stable")] = np.argsort(self.values, kind="stable")
        return genome

    @cached_property
    def _in_order(self) -> Solution:
        return sorted(self.values.tolist())


class Reals(Genome):
    """A genome of real numbers. `bounds` has a row of lows and a row of highs."""

    gene_type, kernels, values = "<f8", reals, None

    def __init__(self, bounds: reals.Floats, crossover_eta: float, mutation_eta: float) -> None:
        self.genes, self.decode_one = bounds.shape[1], reals.decode
        tables = reals.root_table(crossover_eta), reals.root_table(mutation_eta)
        draws = np.empty(self.genes + self.genes % 2, np.uint32)
        self.operators = reals.Space(bounds[0].copy(), bounds[1].copy(), *tables, draws)

    def decode(self, genomes: Genomes) -> Any:
        return genomes[..., : self.genes].copy()

    def encode(self, solution: Solution) -> Any:
        genome = np.array(solution, float)
        if np.isnan(genome).any():
            raise InputError("has a gene that is not a number")
        return np.minimum(np.maximum(genome, self.operators.low), self.operators.high)


class OwnOperators(NamedTuple):
    """A user's own `mate`, `mutate` or both. The built-in one stands in for a missing one."""

    genome: Genome
    mate: Callable[[Solution, Solution, random.Random], Any] | None
    mutate: Callable[[Solution, random.Random], Any] | None

    def breed(self, population: Population, parameters: RunParameters) -> int:
        genome, kernels = self.genome, self.genome.kernels
        if population.progress[0]["generation"] < 0:
            return int(kernels.breed(population, parameters, genome.operators))
        rng = random.Random(_next_seed(population.rng))  # So no checkpoint need hold its state.
        if self.mate:
            parents = genome.decode(population.genomes).tolist()
            children = [
                list(parents[mother])
                if father == NO_FATHER
                else self._checked("mate", self.mate(parents[mother][:], parents[father][:], rng))
                for mother, father in _choose_couples(population, parameters).tolist()
            ]
        else:
            unmutated = parameters._replace(gaps=gap_table(0.0))
            count = kernels.breed(population, unmutated, genome.operators)
            children = genome.decode(population.genomes[:count]).tolist()
        for row, child in enumerate(children):
            if self.mutate:
                returned = self.mutate(child, rng)
                child = self._checked("mutate", child if returned is None else returned)
            population.genomes[row, : genome.genes] = self._encode(child)
        if not self.mutate:
            kernels.mutate(population, parameters, len(children), genome.operators)
        return len(children)

    def _checked(self, name: str, child: Any) -> Solution:
        genes = list(child) if isinstance(child, list | tuple | np.ndarray) else []
        if len(genes) != self.genome.genes or isinstance(genes[0], list | tuple | np.ndarray):
            wanted = f"one child, as a list of {self.genome.genes} genes"
            raise InputError(f"{name} must give {wanted}, not {child!r:.200}")
        return genes

    def _encode(self, child: Solution) -> Any:
        try:
            return self.genome.encode(child)
        except InputError as fault:
            makers = " or ".join(name for name in ("mate", "mutate") if getattr(self, name))
            raise InputError(f"{makers} gave {child!r:.200}, which {fault}") from None


@kernel
def _next_seed(rng: Rng) -> int:
    return int(np.int64(draw(rng) >> np.uint64(1)))


@kernel
def _choose_couples(population: Population, parameters: RunParameters) -> NDArray[np.int64]:
    """Start a generation, and return the rows of each child's mother and father."""
    couples = np.empty((start_generation(population), 2), np.int64)
    for couple in couples:
        mother, father = choose_parents(population.parent_fitness, population.rng)
        couple[0] = mother
        couple[1] = father if crosses(parameters.crossover, draw(population.rng)) else NO_FATHER
    return couples
