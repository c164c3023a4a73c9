"""A seeded experiment as one function of settings and a seed."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..contract.problem import Checkpoint, Experiment, Params, Run
from ..contract.tree import Allowance, Solution
from .base import Plugin

KEYS = {"solution", "fitness", "evaluations", "generations", "history"}


class Trial(Plugin, Experiment):
    """Subclasses give a `name`, `options`, `trial` and `is_solution`."""

    @abstractmethod
    def trial(self, options: Any, seed: int) -> Mapping[str, Any]:
        """Make one whole run, taking all randomness from the seed.

        Return its `solution` (integers, or rows of them), `fitness` and `evaluations`; and if you
        like `generations`, and a `history` of (generation, evaluations, fitness).
        """

    @abstractmethod
    def is_solution(self, options: Any, solution: Solution) -> bool:
        """Whether a run that ends with this has succeeded."""

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run:
        outcome = self.trial(self.typed(config), seed)
        if unknown := set(outcome) - KEYS:
            raise ValueError(f"trial returned {sorted(unknown)}; it may return {sorted(KEYS)}")
        fitness, evaluations = float(outcome["fitness"]), int(outcome["evaluations"])
        if not math.isfinite(fitness):
            raise ValueError(f"trial returned the fitness {fitness}")
        generations = int(outcome.get("generations", 0))
        history = outcome.get("history", [(generations, evaluations, fitness)])
        steps = [[int(at), int(spent), float(reached)] for at, spent, reached in history]
        best = np.asarray(outcome["solution"]).tolist()
        return Run(best, fitness, evaluations, generations, history=steps)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return None if self.is_solution(self.typed(params), solution) else "is_solution rejects it"
