"""The three types of a plug-in's genome, and turning each into a solution and back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic import integers, orderings, permutations, reals
from ...algorithms.genetic.population import Genomes
from ...contract.tree import Solution
from ...errors import InputError
from ...kernels.decorators import borrowing


class Genome(ABC):
    genes: int
    gene_type: str
    breed: Any
    mutate: Any
    operators: Any
    """The last argument of the kernels `breed` and `mutate`."""
    values: Any
    decode_one: Any
    """The kernel that decodes one genome. It takes that, `values` and an array for the solution."""
    encoder: Any
    encode_one: Any
    """The kernel that encodes one solution, and tells whether it could. It takes that, `encoder`
    and an array for the genome."""

    @abstractmethod
    def decode(self, genomes: Genomes) -> Any:
        """Turn one genome, or rows of them, into an array of what the user's code sees."""

    @abstractmethod
    def encode(self, solution: Solution) -> Any:
        """Turn a solution into a genome, or raise `InputError` with a clause that says its
        fault."""


class Integers(Genome):
    """A genome in which each gene is an index into the values."""

    gene_type = "<u2"

    def __init__(self, genes: int, values: Sequence[int]) -> None:
        self.genes, self.values, self.decode_one = genes, np.array(values), integers.decode
        self.breed, self.mutate = integers.breed, integers.mutate
        self.operators = np.arange(len(values), dtype=np.uint16)
        order = np.argsort(self.values, kind="stable")
        self.encoder = Encoder(self.values[order], order, np.empty(len(values), bool))
        self.encode_one = _encode_integers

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
    def __init__(self, values: Sequence[int], *, by_order: bool, by_inversion: bool) -> None:
        super().__init__(len(values), values)
        self.breed, self.mutate = orderings.breed, orderings.mutate
        self.encode_one = _encode_permutation
        groups = permutations.make_groups([self.genes])
        scratch = np.empty((2, self.genes + 1), np.uint16)
        self.operators = orderings.Operators(by_order, by_inversion, groups, scratch)

    def encode(self, solution: Solution) -> Any:
        if sorted(solution) != self._in_order:
            raise InputError("is no permutation of the values")
        # The same value may be listed twice, and each copy needs an index of its own.
        genome = np.empty(self.genes, np.uint16)
        genome[np.argsort(solution, kind="stable")] = self.encoder.indexes
        return genome

    @cached_property
    def _in_order(self) -> Solution:
        return sorted(self.values.tolist())


class Reals(Genome):
    """A genome of real numbers. `bounds` has a row of lows and a row of highs."""

    gene_type, values = "<f8", None

    def __init__(
        self, bounds: reals.Floats, crossover_eta: float, mutation_eta: float, *, as_twins: bool
    ) -> None:
        self.breed, self.mutate = reals.breed_twins if as_twins else reals.breed, reals.mutate
        self.genes, self.decode_one = bounds.shape[1], reals.decode
        tables = reals.root_table(crossover_eta), reals.root_table(mutation_eta)
        draws = np.empty(self.genes + self.genes % 2, np.uint32)
        self.operators = reals.Space(bounds[0].copy(), bounds[1].copy(), *tables, draws)
        self.encoder, self.encode_one = self.operators, _encode_reals

    def decode(self, genomes: Genomes) -> Any:
        return genomes[..., : self.genes].copy()

    def encode(self, solution: Solution) -> Any:
        genome = np.array(solution, float)
        if np.isnan(genome).any():
            raise InputError("has a gene that is not a number")
        return np.minimum(np.maximum(genome, self.operators.low), self.operators.high)


class Encoder(NamedTuple):
    """The tables by which compiled code turns integers into genes."""

    ascending: NDArray[Any]
    indexes: NDArray[np.int64]
    """The index among the values of each entry of `ascending`."""
    taken: NDArray[np.bool_]
    """Scratch space, with a flag for each entry of `ascending`."""


@borrowing
def _encode_integers(solution: Any, encoder: Encoder, genome: Genomes) -> bool:
    for gene in range(len(solution)):
        place = _place_of(solution[gene], encoder.ascending)
        if place < 0:
            return False
        genome[gene] = encoder.indexes[place]
    return True


@borrowing
def _encode_permutation(solution: Any, encoder: Encoder, genome: Genomes) -> bool:
    ascending, taken = encoder.ascending, encoder.taken
    taken[:] = False
    for gene in range(len(solution)):
        place = _place_of(solution[gene], ascending)
        if place < 0:
            return False
        while taken[place]:  # The same value may be listed twice.
            place += 1
            if place == len(ascending) or ascending[place] != solution[gene]:
                return False
        genome[gene], taken[place] = encoder.indexes[place], True
    return True


@borrowing
def _place_of(value: Any, ascending: NDArray[Any]) -> int:
    """Find a value's first place, or give -1. Where the values are a range, no search is needed."""
    place = int(value - ascending[0])
    is_there = 0 <= place < len(ascending) and ascending[place] == value
    if is_there and (place == 0 or ascending[place - 1] != value):
        return place
    place = int(np.searchsorted(ascending, value))
    return place if place < len(ascending) and ascending[place] == value else -1


@borrowing
def _encode_reals(solution: Any, space: reals.Space, genome: Genomes) -> bool:
    for gene in range(len(solution)):
        genome[gene] = min(max(solution[gene], space.low[gene]), space.high[gene])
    return True
