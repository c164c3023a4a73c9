"""The three types of a plug-in's genome: how each is bred, and how it stands for a solution."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from ...algorithms.genetic import integers, orderings, permutations, reals
from ...algorithms.genetic.population import Genomes
from ...contract.tree import Solution
from ...errors import InputError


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
