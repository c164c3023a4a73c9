"""The class that users subclass for a genetic algorithm, and the refusals of a faulty one."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from ...algorithms.genetic.options import ALGORITHMS, MOST_GENES, EvolutionOptions
from ...contract.input_file import attach
from ...contract.problem import Checkpoint, Options, Params, Run, RunTraits
from ...contract.tree import Allowance, Solution
from ...errors import InputError
from ..base import PluginExperiment
from ..hooks import misfits, require_flags, require_methods, tables_wanted, takes
from . import hooks, settings

METHODS = {
    "size": ("config",),
    "values": ("config",),
    "maximum": ("config",),
    "check": ("params", "instance", "solution"),
}
MOST_VALUES = 65_536
MINIMIZING, REAL = "-min", "-real"
"""The endings of an algorithm's name under which lower is better, or the genes are real. So a job
keeps the meaning that it was stored with, and runs of different meanings never pool."""


class Evolution(PluginExperiment):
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
    """Whether to compile `fitness`, `mate` and `mutate`, which then cannot use `self`."""
    default_settings: ClassVar[Params] = {}
    """Other defaults for Vuelta's settings, such as `{"crossover_operator": "order"}`."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # New jobs take the first. A job of format 1 ignores both `bounds` and `minimize`.
        genes = [REAL, ""] if hooks.is_real(cls) else [""]
        directions = [MINIMIZING, ""] if cls.minimize is True else [""]
        has_compiled_operators = cls.compiled is True and hooks.own_operators(cls)
        versions = ALGORITHMS[::-1] if REAL in genes or has_compiled_operators else ALGORITHMS
        cls.trees = tuple(
            f"{algorithm}.{cls.version}{kind}{direction}"
            for algorithm, kind, direction in product(versions, genes, directions)
        )

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """Add Vuelta's settings to the instance's options, whatever a user's `__init__` does.

        The class keeps just the user's own options, so that its pickle holds no model of ours.
        """
        self = super().__new__(cls)
        vars(self)["options"] = settings.all_options(cls)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what `__new__` makes, which a user's pool of processes could not pickle."""
        return {name: value for name, value in vars(self).items() if name != "options"}

    @abstractmethod
    def size(self, config: Params) -> int:
        """Return the number of genes."""

    def values(self, config: Params) -> Sequence[int]:
        """Return what a gene can be: by default 0 or 1, and in a permutation 0 to `size` - 1."""
        return range(self.size(config) if self.permutation else 2)

    @abstractmethod
    def fitness(self, config: Params, solution: Solution) -> float:
        """Score a solution by the arguments alone. Higher is better, unless `minimize` is True."""

    def maximum(self, config: Params) -> float | None:
        """Return a fitness that ends the run, or None to use up the generations."""
        if self.minimize is True and hooks.has(type(self), "minimum"):
            return self.minimum(config)  # type: ignore[attr-defined, no-any-return]
        return None

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        """Say why the best individual of a run is no solution, or return None if it is one."""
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
        config = settings.own_config(type(self), options)
        genes = self.size(attach(config))
        if not 1 <= genes <= MOST_GENES:
            raise InputError(f"a genome must have from 1 to {MOST_GENES:,} genes, not {genes:,}")
        if hooks.is_real(type(self)):
            hooks.bounds_of(self, attach(config), genes)
        else:
            _check_values(self, attach(config), genes)
        config |= settings.resolve(type(self), options, genes)
        return config

    def review_definition(self) -> None:
        super().review_definition()
        definition, flags = type(self), ("minimize", "permutation", "compiled")
        require_flags(definition, *flags)
        for flag in flags:
            if getattr(self, flag) is not getattr(definition, flag):
                raise InputError(f"set {flag} in the body of {definition.__name__}, not on `self`")
        require_methods(self, METHODS)
        tables_wanted(self, "fitness", hooks.SIGNATURES["fitness"])
        _refuse_misfits(self)
        _refuse_contradictions(self)
        settings.require_defaults(definition)
        _refuse_misnamed(self)

    def review_submission(self, config: Params) -> list[str]:
        warnings = [
            f"its own option {name} is not Vuelta's setting, which is {option}"
            for name, option in settings.extra_options(type(self)).items()
            if option != name
        ]
        if self.compiled is True:  # Now, so that a fault in the code is found at once.
            from .objective import objective_for

            is_real = hooks.is_real(type(self))
            if why := objective_for(self, self.trees[0], config, is_real=is_real).why_in_python:
                warnings.append(f"its own operators stay in Python, which is slower. {why}")
        return warnings

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run | Checkpoint:
        from .objective import objective_for
        from .runner import evolve

        is_real = algorithm.removesuffix(MINIMIZING).endswith(REAL)
        objective = objective_for(self, algorithm, config, is_real=is_real)
        return evolve(objective, config, seed, checkpoint, allowance)


def _refuse_misfits(user: Evolution) -> None:
    used = [*hooks.OPERATORS]
    if not hooks.has_integers(type(user)):
        used.append("bounds")
    if user.minimize:
        used.append("minimum")
    found = [name for name in used if hooks.has(type(user), name)]
    if refusals := misfits(user, {name: hooks.SIGNATURES[name] for name in used}, found):
        raise InputError(next(iter(refusals.values())))


def _refuse_misnamed(user: Evolution) -> None:
    """Refuse what is surely meant as a hook or a setting, since it would be passed over."""
    definition, owner = type(user), type(user).__name__
    for name, hook in hooks.OTHER_NAMES.items():
        if hook == "bounds" and hooks.has_integers(definition):  # Its genes are stated already.
            continue
        if hooks.has(definition, hook, called=name) and not hooks.has(definition, hook):
            raise InputError(
                f"{owner}.{name} has the shape of the hook `{hook}`: call it that. If it is not"
                f" meant for Vuelta, call it _{name}"
            )
    for name in EvolutionOptions.model_fields:
        value = getattr(definition, name, None)
        if isinstance(value, int | float) and name not in definition.default_settings:
            raise InputError(
                f"{owner} has `{name} = {value}`, which Vuelta does not read: write"
                f" `default_settings = {{{name!r}: {value}}}`. If it is not meant for Vuelta, call"
                f" it _{name}"
            )


def _refuse_contradictions(user: Evolution) -> None:
    definition, owner = type(user), type(user).__name__
    if hooks.has_integers(definition) and takes(getattr(user, "bounds", None), 1):
        other = "`permutation = True`" if user.permutation else "`values`"
        raise InputError(
            f"{owner} has `bounds`, which makes the genes real, and {other}, which makes them"
            " integers: remove or rename one"
        )
    if user.minimize and definition.maximum is not Evolution.maximum:
        raise InputError(
            f"{owner} minimizes, so the fitness that ends a run is `def minimum(self, config)`:"
            " rename its `maximum`"
        )
    if not user.minimize and takes(getattr(user, "minimum", None), 1):
        raise InputError(
            f"{owner} has `minimum`, but would maximize: write `minimize = True`, or rename it"
        )


def _check_values(user: Evolution, config: Params, genes: int) -> None:
    values = len(user.values(config)[: MOST_VALUES + 1])
    if not 1 <= values <= MOST_VALUES:
        raise InputError(f"a gene must have from 1 to {MOST_VALUES:,} values")
    if user.permutation and values != genes:
        raise InputError(f"a permutation of {genes:,} genes cannot have {values:,} values")
