"""Breeding by a user's own `mate` and `mutate`, in Python. `compiled_operators.py` is its twin."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...algorithms.genetic.loop import choose_parents, crosses, start_generation
from ...algorithms.genetic.mutation_gaps import gap_table
from ...algorithms.genetic.population import Population, RunParameters
from ...contract.tree import Solution
from ...errors import InputError
from ...kernels.decorators import kernel
from ...kernels.random import Rng, draw
from .genomes import Genome

NO_FATHER = -1


class OwnOperators(NamedTuple):
    """A user's own `mate`, `mutate` or both. The built-in one stands in for a missing one."""

    genome: Genome
    mate: Callable[[Solution, Solution, random.Random], Any] | None
    mutate: Callable[[Solution, random.Random], Any] | None

    def breed(self, population: Population, parameters: RunParameters) -> int:
        genome = self.genome
        if population.progress[0]["generation"] < 0:
            return int(genome.breed(population, parameters, genome.operators))
        rng = random.Random(next_seed(population.rng))  # So no checkpoint need hold its state.
        if self.mate:
            parents = genome.decode(population.genomes).tolist()
            children = [
                list(parents[mother])
                if father == NO_FATHER
                else self._checked("mate", self.mate(parents[mother][:], parents[father][:], rng))
                for mother, father in choose_couples(population, parameters).tolist()
            ]
        else:
            unmutated = parameters._replace(gaps=gap_table(0.0))
            count = genome.breed(population, unmutated, genome.operators)
            children = genome.decode(population.genomes[:count]).tolist()
        for row, child in enumerate(children):
            if self.mutate:
                returned = self.mutate(child, rng)
                child = self._checked("mutate", child if returned is None else returned)
            population.genomes[row, : genome.genes] = self._encode(child)
        if not self.mutate:
            genome.mutate(population, parameters, len(children), genome.operators)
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
def next_seed(rng: Rng) -> int:
    return int(np.int64(draw(rng) >> np.uint64(1)))


@kernel
def choose_couples(population: Population, parameters: RunParameters) -> NDArray[np.int64]:
    """Start a generation, and return the rows of each child's mother and father."""
    couples = np.empty((start_generation(population), 2), np.int64)
    for couple in couples:
        mother, father = choose_parents(population.parent_fitness, population.rng)
        couple[0] = mother
        couple[1] = father if crosses(parameters.crossover, draw(population.rng)) else NO_FATHER
    return couples
