"""The base class of a user's genetic algorithm."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from ...errors import InputError
from ..contract.input_file import attach
from ..contract.problem import Checkpoint, Options, Params, Run, RunTraits
from ..contract.tree import Allowance, Solution
from ..evolution.options import ALGORITHMS, MOST_GENES, EvolutionOptions
from . import evolution_hooks as hooks
from . import evolution_settings as settings
from .base import Plugin

MOST_VALUES = 65_536
MINIMIZING, REAL = "-min", "-real"
"""End the name of an algorithm under which lower is better, or the genes are real. So a job keeps
the meaning that it was stored with, and runs of different meanings never pool."""


class Evolution(Plugin):
    """A genetic algorithm. A subclass gives `name`, `size` and `fitness`, and as a rule `options`.

    It may add any of these, with such parameters:

        bounds(config)                       makes the genes real numbers
        mate(config, mother, father, rng)    gives a child
        mutate(config, solution, rng)        changes a child, or gives another
        tables(config)                       data for `fitness`, `mate` and `mutate`, by name
        minimum(config)                      under `minimize`, in place of `maximum`
    """

    options: type[Options] = EvolutionOptions
    permutation: ClassVar[bool] = False
    """Whether a solution holds each of the values exactly once."""
    compiled: ClassVar[bool] = False
    """Whether to compile `fitness`, which then gets a NumPy array and cannot use `self`."""
    default_settings: ClassVar[Params] = {}
    """Other defaults for Vuelta's settings, such as `{"crossover_operator": "order"}`."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        minimizes = cls.minimize is True and not _is_older_helper(cls, "minimize")
        ends = dict.fromkeys([REAL * _is_real(cls) + MINIMIZING * minimizes, ""])
        cls.trees = tuple(f"{each}.{cls.version}{end}" for each in ALGORITHMS for end in ends)
        further = [*settings.FOR_ALL]
        further += settings.FOR_PERMUTATIONS if cls.permutation else ()
        further += settings.FOR_REALS if _is_real(cls) else ()
        cls.options = settings.with_settings(cls.options, further, hooks.default_settings(cls))

    @abstractmethod
    def size(self, config: Params) -> int:
        """The number of genes."""

    def values(self, config: Params) -> Sequence[int]:
        """What a gene can be: by default 0 or 1, and in a permutation 0 to `size` - 1."""
        return range(self.size(config) if self.permutation else 2)

    @abstractmethod
    def fitness(self, config: Params, solution: Solution) -> float:
        """Higher is better, unless `minimize` is True. It depends on the arguments alone."""

    def maximum(self, config: Params) -> float | None:
        """A fitness that ends the run, or None to use up the generations."""
        minimum = hooks.find(self, "minimum") if self.minimize is True else None
        return minimum(config) if minimum else None

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        """Say why the best individual of a run is no solution, or None if it is one."""
        raise NotImplementedError

    def run_traits(self, algorithm: str) -> RunTraits:
        has_checker = type(self).check is not Evolution.check
        return RunTraits(
            algorithm.endswith(MINIMIZING), has_checker, self.tolerate_failures is True
        )

    def rescore_run(self, config: Params, best: Solution) -> float | None:
        solution = np.array(best) if self.compiled is True else list(best)
        fitness: float = hooks.with_tables(self, "fitness", config)(solution)
        return fitness

    def configure(self, options: Any) -> Params:
        config = settings.own_config(options)
        genes = self.size(attach(config))
        if not 1 <= genes <= MOST_GENES:
            raise InputError(f"a genome must have from 1 to {MOST_GENES:,} genes, not {genes:,}")
        if _is_real(type(self)):
            hooks.bounds_of(self, attach(config), genes)
        else:
            _check_values(self, attach(config), genes)
        config |= settings.resolve(options, genes)
        return config

    def review_submission(self, config: Params) -> list[str]:
        if self.compiled is True:  # Now, so that a fault in the code is found at once.
            from .evolution_objective import objective_for

            objective_for(self, self.trees[0], config, is_real=_is_real(type(self)))
        unused = hooks.unused(self, is_real=_is_real(type(self)))
        own = (
            f"{name} is taken for a helper, as fitness uses it: for Vuelta's, fitness must not"
            for name in ("bounds", "minimize")
            if getattr(self, name, False) and _is_older_helper(type(self), name)
        )
        return [*super().review_submission(config), *unused, *own]

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run | Checkpoint:
        from ..evolution.plugin_run import evolve
        from .evolution_objective import objective_for

        is_real = algorithm.removesuffix(MINIMIZING).endswith(REAL)
        objective = objective_for(self, algorithm, config, is_real=is_real)
        return evolve(objective, config, seed, checkpoint, allowance)


def _is_real(definition: type[Evolution]) -> bool:
    has_values = definition.permutation or definition.values is not Evolution.values
    is_hook = hooks.has(definition, "bounds") and not _is_older_helper(definition, "bounds")
    return is_hook and not has_values


def _is_older_helper(definition: type[Evolution], name: str) -> bool:
    """Before `bounds` and `minimize` were Vuelta's, a fitness may have used them to decode bits or
    to turn its own sign. Such a class has a checker, which was then required."""
    return definition.check is not Evolution.check and hooks.fitness_uses(definition, name)


def _check_values(user: Evolution, config: Params, genes: int) -> None:
    values = len(user.values(config)[: MOST_VALUES + 1])
    if not 1 <= values <= MOST_VALUES:
        raise InputError(f"a gene must have from 1 to {MOST_VALUES:,} values")
    if user.permutation and values != genes:
        raise InputError(f"a permutation of {genes:,} genes cannot have {values:,} values")
