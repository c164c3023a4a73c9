"""Which of a user's methods are hooks, and what is said of one that has the wrong shape.

A hook is known by its name. A new job that would use a hook is refused if the member of that name
has another shape. A stored job goes on without it, as it began.
"""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..errors import InputError

Signatures = Mapping[str, Sequence[str]]
"""The parameters of each hook, after `self`."""

UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):  # An annotation may then name what is never imported.
    from annotationlib import Format

    UNEVALUATED = {"annotation_format": Format.FORWARDREF}


def parameters(method: Callable[..., Any]) -> list[str]:
    """Return the names of the parameters that a call must give."""
    found = _signature(method).parameters.values()
    variable = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    return [each.name for each in found if each.default is each.empty and each.kind not in variable]


def hooks_of(user: object, signatures: Signatures, *, may_have_tables: bool = False) -> list[str]:
    """Return the names of the hooks that are methods with their documented parameters.

    A leading underscore, as for a parameter that is not used, makes no difference.
    """
    found = []
    for name, documented in signatures.items():
        method = getattr(user, name, None)
        if callable(method) and not isinstance(method, type):
            given = [each.lstrip("_") for each in parameters(method)]
            if (given[: len(documented)] if may_have_tables else given) == list(documented):
                found.append(name)
    return found


def misfits(user: object, signatures: Signatures, hooks: Sequence[str]) -> dict[str, str]:
    """Return the refusal for each member that has a hook's name but is not among `hooks`."""
    return {
        name: wrong_shape(user, name, documented)
        for name, documented in signatures.items()
        if name not in hooks and getattr(user, name, None) is not None
    }


def wrong_shape(user: object, name: str, documented: Sequence[str]) -> str:
    is_static = isinstance(inspect.getattr_static(user, name), staticmethod)
    shape = ", ".join(documented if is_static else ["self", *documented])
    return (
        f"{type(user).__name__}.{name} must be written `def {name}({shape})`."
        " If it is not meant for Vuelta, rename it"
    )


def takes(method: Any, arguments: int) -> bool:
    """Tell whether a method can be called with so many arguments, whatever their names."""
    try:
        _signature(method).bind(*range(arguments))
    except TypeError:
        return False
    return True


def require_methods(user: object, signatures: Signatures) -> None:
    """Refuse a member that cannot be called with its documented arguments."""
    for name, documented in signatures.items():
        if not takes(getattr(user, name), len(documented)):
            raise InputError(wrong_shape(user, name, documented))


def tables_wanted(user: object, name: str, documented: Sequence[str]) -> list[str]:
    """Return the tables that a method asks for: its parameters after the documented ones."""
    method = getattr(user, name)
    wanted = parameters(method)[len(documented) :] if callable(method) else []
    if not wanted:
        require_methods(user, {name: documented})
    elif not hasattr(user, "tables"):
        raise InputError(
            f"{name} asks for a table {wanted[0]}, and there is no `tables`. Without one, "
            + wrong_shape(user, name, documented)
        )
    return wanted


def tables_of(user: Any, parameter: str, argument: Any) -> dict[str, Any]:
    require_methods(user, {"tables": [parameter]})
    if not isinstance(tables := user.tables(argument), dict):
        raise InputError(f"`tables` must give a dictionary, not {tables!r:.60}")
    return tables


def pick_tables(hook: str, wanted: Sequence[str], tables: Mapping[str, Any]) -> dict[str, Any]:
    if missing := [each for each in wanted if each not in tables]:
        known = ", ".join(tables) or "none"
        raise InputError(f"{hook} asks for a table {missing[0]}, and `tables` gives {known}")
    return {each: tables[each] for each in wanted}


def _signature(method: Any) -> inspect.Signature:
    return inspect.signature(getattr(method, "py_func", method), **UNEVALUATED)
