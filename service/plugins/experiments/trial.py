"""`Trial`, and what `Command` shares with it: a run in one piece, and the outcome that it gives."""

import json
import math
from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from ...contract.fitness import as_fitness, int_if_whole, require_usable
from ...contract.problem import (
    LONGEST_METRIC,
    MOST_METRICS,
    Checkpoint,
    Metrics,
    Params,
    Run,
    RunTraits,
)
from ...contract.tree import Allowance, Solution
from ...errors import InputError
from ...inputs.texts import storable
from ..base import PluginExperiment
from ..hooks import require_methods
from ..outside.words import timeout_of
from . import time_limit

KEYS = {"fitness", "solution", "evaluations", "generations", "history", "metrics"}
FITNESS_TYPES = int, float, tuple, list, np.ndarray, Real
TIMED = "-timed"
"""The ending of an algorithm's name under which `timeout` holds. Jobs of format 2 lack it, and may
have a `timeout` that means something else."""


class WholeRuns(PluginExperiment):
    """The base of `Trial` and `Command`: a run has no checkpoint, and its checker is optional."""

    timeout: ClassVar[Any] = None
    """The most seconds that a run may take, or a method that gives them for the options."""

    def is_solution(self, options: Any, solution: Solution) -> bool:
        """Tell whether a run that ends with this solution has succeeded."""
        raise NotImplementedError

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return None if self.is_solution(self.typed(params), solution) else "is_solution rejects it"

    def review_definition(self) -> None:
        super().review_definition()
        require_methods(self, {"is_solution": ("options", "solution")})
        if callable(self.timeout):
            require_methods(self, {"timeout": ("options",)})

    def configure(self, options: Any) -> Params:
        timeout_of(self, options)
        return super().configure(options)

    def run_traits(self, algorithm: str) -> RunTraits:
        has_checker = type(self).is_solution is not WholeRuns.is_solution
        return RunTraits(self.minimize is True, has_checker, self.tolerate_failures is True)


class Trial(WholeRuns):
    """A seeded function. A subclass gives `name`, `options`, `trial` and perhaps `is_solution`."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        plain, timed = cls.trees[0], cls.trees[0] + TIMED
        cls.trees = (plain, timed) if cls.timeout is None else (timed, plain)

    @abstractmethod
    def trial(self, options: Any, seed: int) -> Mapping[str, Any] | float:
        """Make one whole run, taking all randomness from the seed.

        Return its `fitness`, and if you like its `solution`, `evaluations`, `generations`, further
        `metrics`, and a `history` of (generation, evaluations, fitness).
        """

    def review_definition(self) -> None:
        super().review_definition()
        require_methods(self, {"trial": ("options", "seed")})

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run:
        options = self.typed(config)
        trial = partial(self.trial, options, seed)
        seconds = timeout_of(self, options) if algorithm.endswith(TIMED) else None
        outcome = time_limit.call_within(seconds, trial) if seconds else trial()
        return run_from(outcome, "trial returned", minimize=self.minimize is True)


def run_from(outcome: Any, source: str, *, minimize: bool) -> Run:
    """Turn what a trial returns, or a program prints, into a run.

    `source` begins each refusal, as "trial returned" does.
    """
    # The plain types come first in these tests, since an abstract one takes longer than some runs.
    if not isinstance(outcome, (dict, bool)) and isinstance(outcome, FITNESS_TYPES):
        outcome = {"fitness": outcome}
    if not isinstance(outcome, (dict, Mapping)) or outcome.get("fitness") is None:
        raise InputError(f"{source} {outcome!r:.200}, which is no number and has no fitness")
    if unknown := set(outcome) - KEYS:
        raise InputError(
            f"{source} {sorted(unknown)}; it may give {sorted(KEYS)}, with further numbers inside"
            " metrics"
        )
    fitness = as_fitness(outcome["fitness"])
    require_usable(fitness, source, minimize=minimize)
    evaluations = _count(outcome.get("evaluations", 1), source, "evaluations")
    generations = _count(outcome.get("generations", 0), source, "generations")
    solution, metrics = outcome.get("solution"), outcome.get("metrics")
    steps = outcome.get("history", [(generations, evaluations, fitness)])
    history = [[int(at), int(spent), as_fitness(reached)] for at, spent, reached in steps]
    return Run(
        best=[] if solution is None else _plain(solution, source),
        best_fitness=fitness,
        evaluations=evaluations,
        generations=generations,
        history=[step for step in history if math.isfinite(step[2])],
        metrics=_metrics(metrics, source) if metrics else {},
    )


def _count(value: Any, source: str, key: str) -> int:
    if not 0 <= (count := int(value)) < 2**63:
        raise InputError(f"{source} the {key} {count}, which is not from 0 to 2^63 - 1")
    return count


def _as_list(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else list(value)


_ENCODER = json.JSONEncoder(default=_as_list, allow_nan=False)


def _plain(solution: Any, source: str) -> Any:
    """Return a solution as it will be read back from the database."""
    try:
        return json.loads(_ENCODER.encode(solution))
    except (TypeError, ValueError):
        message = f"{source} the solution {solution!r:.200}, which is not finite numbers or rows"
        raise InputError(message) from None


def _metrics(given: Any, source: str) -> Metrics:
    """Check a run's metrics. A number that is not finite counts as unknown."""
    if not isinstance(given, Mapping) or len(given) > MOST_METRICS:
        raise InputError(f"{source} metrics that are not up to {MOST_METRICS} values by name")
    metrics: Metrics = {}
    for name, value in given.items():
        if not (isinstance(name, str) and name.isprintable()):
            raise InputError(
                f"{source} a metric with the name {name!r:.60}, which is no plain text"
            )
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, str):
            metrics[name] = storable(value[:LONGEST_METRIC])
        elif isinstance(value, Real | np.bool_ | None):
            is_known = value is not None and math.isfinite(value)
            metrics[name] = int_if_whole(as_fitness(value)) if is_known else None
        else:
            raise InputError(f"{source} the metric {name}: {value!r:.60}, not a number or a text")
    return metrics
