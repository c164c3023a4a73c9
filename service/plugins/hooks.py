"""Which members of a user's class mean something to Vuelta, and when is one refused?

A *hook* is an optional method, known by its name. A new job that would use a hook is refused if the
member of that name has another shape. A job that is stored already ignores such a member.

A *flag*, such as `minimize`, is True or False. A misspelt one is refused only if it says the
opposite of the real one.
"""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..errors import InputError

Signatures = Mapping[str, Sequence[str]]
"""The parameters of each hook, after `self`."""
LIKENESS = 0.85
"""The similarity from which a name counts as a misspelt flag. `minimise` reaches it for `minimize`,
and `completed` does not for `compiled`."""
LOWER = re.compile(r"minimi[sz]|^(lower|smaller|less)_is_better$")
HIGHER = re.compile(r"maximi[sz]|^(higher|greater|larger)_is_better$")
HOLDS_A_DIRECTION = ("direction", "sense", "objective", "goal")
"""The names under which other libraries take a direction, as in `direction = "minimize"`."""

UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):  # An annotation may then name what is never imported.
    from annotationlib import Format

    UNEVALUATED = {"annotation_format": Format.FORWARDREF}


def arguments_of(definition: Any) -> tuple[str, ...]:
    """Return the options that go by position: the class's `arguments`, else the required ones."""
    named, fields = getattr(definition, "arguments", ()), definition.options.model_fields
    if named and isinstance(named, tuple | list) and set(named) <= set(fields):
        return tuple(named)
    return tuple(name for name, field in fields.items() if field.is_required())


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


def require_flags(user: Any, *flags: str) -> None:
    """Refuse a flag that is not True or False, or that a misspelt twin contradicts.

    `user` is a user's class, or an instance of it.
    """
    owner = user.__name__ if isinstance(user, type) else type(user).__name__
    for flag in flags:
        if not isinstance(is_set := getattr(user, flag), bool):
            found = "a method" if callable(is_set) else f"{is_set!r:.40}"
            raise InputError(
                f"{owner}.{flag} must be written `{flag} = True` or `{flag} = False`, and is"
                f" {found}. If it is not meant for Vuelta, rename it"
            )
        for name, value in _plain_members(user):
            if name != flag and _what_it_says(name, value, flag) not in (None, is_set):
                raise InputError(
                    f"{owner} has `{name} = {value!r:.40}`, but Vuelta reads only `{flag}`: write"
                    f" `{flag} = {not is_set}`. If {name} is not meant for Vuelta, call it _{name}"
                )


def _signature(method: Any) -> inspect.Signature:
    return inspect.signature(getattr(method, "py_func", method), **UNEVALUATED)


def _plain_members(user: Any) -> Iterator[tuple[str, Any]]:
    for name, value in inspect.getmembers_static(user):
        if not name.startswith("_") and isinstance(value, int | str | np.bool_):
            yield name, value


def _what_it_says(name: str, value: Any, flag: str) -> bool | None:
    """Return the value that a member would give this flag, or None if it is unrelated."""
    name = name.lower()
    if flag == "minimize" and name in HOLDS_A_DIRECTION and isinstance(value, str):
        direction = re.fullmatch(r"(min|max)(imum|imi[sz]\w+)?", value.lower())
        return direction[1] == "min" if direction else None
    if value not in (True, False):
        return None
    if flag != "minimize":
        return True if value and _is_like(name, flag) else None
    if LOWER.search(name) or _is_like(name, "minimize"):
        return bool(value)
    if HIGHER.search(name) or _is_like(name, "maximize"):
        return not value
    return None


def _is_like(name: str, flag: str) -> bool:
    return bool(get_close_matches(name, [flag], cutoff=LIKENESS))
