"""Refusing a flag of a user's class, such as `minimize`, that would not do what it says.

A flag is True or False. A misspelt one is refused only if it says the opposite of the real one.
"""

import inspect
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import numpy as np

from ..errors import InputError

LIKENESS = 0.85
"""The similarity from which a name counts as a misspelt flag. `minimise` reaches it for `minimize`,
and `completed` does not for `compiled`."""
LOWER = re.compile(r"minimi[sz]|^(lower|smaller|less)_is_better$")
HIGHER = re.compile(r"maximi[sz]|^(higher|greater|larger)_is_better$")
HOLDS_A_DIRECTION = ("direction", "sense", "objective", "goal")
"""The names under which other libraries take a direction, as in `direction = "minimize"`."""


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
