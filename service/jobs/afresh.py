"""Working out from a stored solution what its row does not hold, or holds from other code."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from ..errors import InputError

if TYPE_CHECKING:
    from ..problems.contract.problem import Params, Problem
    from ..problems.plugins.solution_hooks import SolutionHooks

OfSolution = Callable[[Any], Any]


def property_test(problem: "Problem", params: "Params", name: str) -> OfSolution:
    return _naming_errors(name, cast("SolutionHooks", problem).on_solution(params, name))


def class_finder(problem: "Problem", params: "Params") -> OfSolution | None:
    """Give a function from a solution to bytes that its images share, if a plug-in knows those."""
    hooks = cast("SolutionHooks", problem)
    if "images" not in hooks.hooks:
        return None
    symmetry = hooks.symmetry(params)
    return _naming_errors(
        "images", lambda each: json.dumps(min(symmetry.class_of(each)), default=int).encode()
    )


def _naming_errors(name: str, method: OfSolution) -> OfSolution:
    def call(solution: Any) -> Any:
        try:
            return method(solution)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{name} raises {error!r:.200} on {solution!s:.80}") from error

    return call
