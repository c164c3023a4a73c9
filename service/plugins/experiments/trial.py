"""`Trial`, and what `Command` shares with it: a run in one piece, and the outcome that it gives."""

import json
import math
from abc import abstractmethod
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...contract.fitness import as_fitness, int_if_whole
from ...contract.problem import Checkpoint, Params, Run, RunTraits
from ...contract.tree import Allowance, Solution
from ...errors import InputError
from ..base import PluginExperiment
from ..hooks import require_methods

KEYS = {"fitness", "solution", "evaluations", "generations", "history", "metrics"}
MOST_METRICS = 100


class WholeRuns(PluginExperiment):
    """The base of `Trial` and `Command`: a run has no checkpoint, and its checker is optional."""

    def is_solution(self, options: Any, solution: Solution) -> bool:
        """Tell whether a run that ends with this solution has succeeded."""
        raise NotImplementedError

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return None if self.is_solution(self.typed(params), solution) else "is_solution rejects it"

    def review_definition(self) -> None:
        super().review_definition()
        require_methods(self, {"is_solution": ("options", "solution")})

    def run_traits(self, algorithm: str) -> RunTraits:
        has_checker = type(self).is_solution is not WholeRuns.is_solution
        return RunTraits(self.minimize is True, has_checker, self.tolerate_failures is True)


class Trial(WholeRuns):
    """A seeded function. A subclass gives `name`, `options`, `trial` and perhaps `is_solution`."""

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
        return run_from(self.trial(self.typed(config), seed), "trial returned")


def run_from(outcome: Any, source: str) -> Run:
    """Turn what a trial returns, or a program prints, into a run.

    `source` begins each refusal, as "trial returned" does.
    """
    # The plain types come first in these tests, since an abstract one takes longer than some runs.
    if not isinstance(outcome, (dict, bool)) and isinstance(outcome, (int, float, Real)):
        outcome = {"fitness": outcome}
    if not isinstance(outcome, (dict, Mapping)) or outcome.get("fitness") is None:
        raise InputError(f"{source} {outcome!r:.200}, which is no number and has no fitness")
    if unknown := set(outcome) - KEYS:
        raise InputError(
            f"{source} {sorted(unknown)}; it may give {sorted(KEYS)}, with further numbers inside"
            " metrics"
        )
    fitness = as_fitness(outcome["fitness"])
    if not math.isfinite(fitness):
        raise InputError(f"{source} the fitness {fitness}")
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


def _metrics(given: Any, source: str) -> dict[str, float | None]:
    """Check a run's metrics. One that is not finite counts as unknown."""
    if not isinstance(given, Mapping) or len(given) > MOST_METRICS:
        raise InputError(f"{source} metrics that are not up to {MOST_METRICS} numbers by name")
    metrics: dict[str, float | None] = {}
    for name, value in given.items():
        is_named = isinstance(name, str) and name.isprintable()
        if not (is_named and isinstance(value, Real | np.bool_ | None)):
            raise InputError(f"{source} the metric {name!r:.60}: {value!r:.60}, not a named number")
        is_known = value is not None and math.isfinite(value)
        metrics[name] = int_if_whole(as_fitness(value)) if is_known else None
    return metrics
