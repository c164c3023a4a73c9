"""Working out from a stored solution what its row does not hold, or holds from other code.

These functions are for `Handle.map`, so a plug-in runs them in its own process.
"""

import json
from typing import TYPE_CHECKING, Any, cast

from ..errors import InputError
from ..jobs.kinds.base import Context

if TYPE_CHECKING:
    from ..catalogue.registry import Found
    from ..contract.pictures import Picture
    from ..contract.problem import Params
    from ..plugins.solution_hooks import SolutionHooks


def property_of(found: "Found", text: str, params: "Params", name: str) -> tuple[bool, Any]:
    """Return a property's truth and its value, as they would be stored."""
    from ..jobs.results.encoding import property_value

    method = cast("SolutionHooks", found.problem).on_solution(params, name)
    answer = _naming_errors(name, method, text)
    return bool(answer), property_value(answer)


def class_key(found: "Found", numbered: tuple[int, str], params: "Params") -> bytes:
    """Return bytes that a solution shares with its images. The first few are checked closely."""
    from ..plugins.symmetry import CAREFUL_SOLUTIONS

    at, text = numbered
    symmetry = cast("SolutionHooks", found.problem).symmetry(params, careful=at < CAREFUL_SOLUTIONS)
    return json.dumps(min(_naming_errors("images", symmetry.class_of, text)), default=int).encode()


def picture(found: "Found", solution: list[Any], context: Context) -> "Picture | None":
    return found.problem.picture(*context, solution)


def _naming_errors(name: str, method: Any, text: str) -> Any:
    """Call a plug-in's method on a solution, and name both in any error that it raises."""
    solution = json.loads(text)
    try:
        return method(solution)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} raises {error!r:.200} on {solution!s:.80}") from error
