"""What a `Trial` returns or a `Command` prints, as a run."""

import json
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...contract.fitness import exact, int_if_whole
from ...contract.problem import Run
from ...errors import InputError

KEYS = {"fitness", "solution", "evaluations", "generations", "history", "metrics"}
MOST_METRICS = 100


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
    fitness = exact(outcome["fitness"])
    if not math.isfinite(fitness):
        raise InputError(f"{source} the fitness {fitness}")
    evaluations = _count(outcome.get("evaluations", 1), source, "evaluations")
    generations = _count(outcome.get("generations", 0), source, "generations")
    solution, metrics = outcome.get("solution"), outcome.get("metrics")
    steps = outcome.get("history", [(generations, evaluations, fitness)])
    history = [[int(at), int(spent), exact(reached)] for at, spent, reached in steps]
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
        metrics[name] = int_if_whole(exact(value)) if is_known else None
    return metrics
