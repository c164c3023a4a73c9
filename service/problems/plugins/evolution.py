"""The base class of a user's genetic algorithm."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from pydantic import create_model

from ...errors import InputError
from ..contract.input_file import attach
from ..contract.problem import Checkpoint, Experiment, Options, Params, Run
from ..contract.tree import Allowance, Solution
from ..evolution.options import ALGORITHMS, MOST_GENES, Defaults, EvolutionOptions, resolve_settings
from .base import Plugin

MOST_VALUES = 65_536


class Evolution(Plugin, Experiment):
    """A genetic algorithm for a fitness function in plain Python.

    A subclass gives `name`, `size`, `fitness` and `check`, and as a rule `options`, `values` and
    `maximum`. Its options gain the settings `population`, `elites`, `generations`, `mutation` and
    `crossover`. A solution is a flat list of integers.
    """

    options: type[Options] = EvolutionOptions
    permutation: ClassVar[bool] = False
    """Whether a solution holds each of the values exactly once."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.trees = tuple(f"{each}.{cls.version}" for each in ALGORITHMS)
        if not issubclass(cls.options, EvolutionOptions):
            cls.options = create_model(
                cls.options.__name__, __base__=(cls.options, EvolutionOptions)
            )

    @abstractmethod
    def size(self, config: Params) -> int:
        """The number of genes."""

    def values(self, config: Params) -> Sequence[int]:
        """What a gene can be: by default 0 or 1, and in a permutation 0 to `size` - 1."""
        return range(self.size(config) if self.permutation else 2)

    @abstractmethod
    def fitness(self, config: Params, solution: Solution) -> float:
        """Higher is better. It depends on the arguments alone."""

    def maximum(self, config: Params) -> float | None:
        """A fitness that ends the run, or None to use up the generations."""
        return None

    @abstractmethod
    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        """Say why the best individual of a run is no solution, or None if it is one."""

    def configure(self, options: Any) -> Params:
        config: Params = options.model_dump(mode="json", exclude=set(EvolutionOptions.model_fields))
        with_files = attach(config)
        genes = self.size(with_files)
        if not 1 <= genes <= MOST_GENES:
            raise InputError(f"a genome must have from 1 to {MOST_GENES:,} genes, not {genes:,}")
        values = len(self.values(with_files)[: MOST_VALUES + 1])
        if not 1 <= values <= MOST_VALUES:
            raise InputError(f"a gene must have from 1 to {MOST_VALUES:,} values")
        if self.permutation and values != genes:
            raise InputError(f"a permutation of {genes:,} genes cannot have {values:,} values")
        return config | resolve_settings(options, Defaults(), genes)

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run | Checkpoint:
        from ..evolution.python_fitness import Objective, evolve

        objective = Objective(
            name=self.name,
            genes=self.size(config),
            values=self.values(config),
            permutation=self.permutation,
            fitness=partial(self.fitness, config),
            maximum=self.maximum(config),
        )
        return evolve(objective, config, seed, checkpoint, allowance)
