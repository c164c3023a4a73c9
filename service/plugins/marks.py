"""The hooks of a `Backtracking` that are marked by a decorator, and so may have any name."""

from typing import Any, TypeVar

from ..errors import InputError

Method = TypeVar("Method")

COUNT_BY, COUNT_WEIGHT, MEMO_KEY = MARKS = "@count_by", "@count_weight", "@memo_key"


def count_by(method: Method) -> Method:
    """Mark a method of a solved state that gives an integer, or a tuple of them.

    The solutions are then also counted by that statistic.
    """
    return _marked(method, COUNT_BY)


def count_weight(method: Method) -> Method:
    """Mark a method of a solved state that gives an integer. The count is then their sum."""
    return _marked(method, COUNT_WEIGHT)


def memo_key(method: Method) -> Method:
    """Mark a method of any state that gives an integer, or a tuple of them.

    States with one key must have the same counts below them, weights and statistics included. The
    search then goes below only one of them.
    """
    return _marked(method, MEMO_KEY)


def marks_of(member: Any) -> list[str]:
    function = _function_of(member)
    # Not `getattr`: a user's object may have every attribute.
    return getattr(function, "__dict__", {}).get("vuelta_marks", []) if callable(function) else []


def marked_methods(definition: type) -> dict[str, str]:
    """Return the name of the method that has each mark.

    A method that overrides a marked one takes its mark, and setting it to None drops the mark.
    """
    found: dict[str, str] = {}
    for name, member in (pair for base in definition.__mro__ for pair in vars(base).items()):
        for mark in marks_of(member):
            if getattr(definition, name) is not None and found.setdefault(mark, name) != name:
                raise InputError(
                    f"{definition.__name__} has two methods that are marked {mark}, {found[mark]}"
                    f" and {name}: keep one, which may give a tuple or a product"
                )
    return found


def _marked(method: Method, mark: str) -> Method:
    if not callable(function := _function_of(method)):
        raise InputError(f"{mark} takes no arguments: write it alone, above a method")
    function.vuelta_marks = sorted({*marks_of(function), mark})
    return method


def _function_of(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member
