"""`Trial`, and what `Command` shares with it: a run in one piece, and the outcome that it gives."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

from ...contract.problem import Checkpoint, Params, Run, RunTraits
from ...contract.tree import Allowance, Solution
from ..base import Plugin
from ..hooks import require_methods
from .outcomes import run_from


class WholeRuns(Plugin):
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
    """Subclasses give a `name`, `options` and `trial`, and may give `is_solution`."""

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
