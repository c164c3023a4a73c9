"""Which optional methods a user's class has.

An older plug-in may have a helper of its own with the name of a newer hook. So a method counts as a
hook only if it has the documented parameters.
"""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...errors import InputError

Signatures = Mapping[str, Sequence[str]]
"""The parameters of each hook, after `self`."""

UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):  # An annotation may then name what is never imported.
    from annotationlib import Format

    UNEVALUATED = {"annotation_format": Format.FORWARDREF}


def parameters(method: Callable[..., Any]) -> list[str]:
    """Those that a call must give."""
    found = inspect.signature(getattr(method, "py_func", method), **UNEVALUATED).parameters.values()
    variable = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    return [each.name for each in found if each.default is each.empty and each.kind not in variable]


def is_hook(method: Any, documented: Sequence[str], *, may_have_more: bool = False) -> bool:
    """A leading underscore, as for a parameter that is not used, makes no difference."""
    if not callable(method) or isinstance(method, type):
        return False
    names = [name.lstrip("_") for name in parameters(method)]
    return (names[: len(documented)] if may_have_more else names) == list(documented)


def pick_tables(hook: str, wanted: Sequence[str], tables: Mapping[str, Any]) -> dict[str, Any]:
    if missing := [each for each in wanted if each not in tables]:
        known = ", ".join(tables) or "none"
        raise InputError(f"{hook} asks for a table {missing[0]}, and `tables` gives {known}")
    return {each: tables[each] for each in wanted}


def near_misses(user: object, signatures: Signatures, found: Sequence[str]) -> list[str]:
    """A sentence for each method that has a hook's name, but is not taken for it."""
    return [
        f"{name} is not used, as its parameters are not ({', '.join(documented)})"
        for name, documented in signatures.items()
        if name not in found and callable(getattr(user, name, None))
    ]


def doubt_about_direction(user: object) -> str | None:
    """Only `minimize = True` counts, and anything like it would silently give the maximum."""
    if getattr(user, "minimize", False) is True:
        return None
    for name in ("minimize", "minimise"):
        if (flag := getattr(user, name, False)) and not callable(flag):
            return f"it has {name} = {flag!r:.20}, and only `minimize = True` makes lower better"
    return None
