"""Checks that imported values can be read back. The database takes any text in their columns."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from sqlalchemy import Column

from ...jobs.spec import Spec
from ..columns import ExactInteger, Json, JsonPath, stored_type

INTEGER = re.compile(r"-?[0-9]+")
DEEPEST = 100
MOST_CONTAINERS = 10_000_000
OBJECTS = {"params", "plan", "result", "digest", "code_history", "details", "metrics"}
"""The JSON columns that hold an object. Readers look keys up in them."""


def require_readable(column: Column[Any], values: Sequence[Any]) -> None:
    """Raise ValueError, which names the column, if a value is not of the kind that it holds."""
    if isinstance(column.type, ExactInteger):
        is_sound = all(map(INTEGER.fullmatch, set(values) - {None}))
    elif isinstance(column.type, Json):
        is_sound = all(_is_sound_json(column, each) for each in set(values) - {None})
    elif stored_type(column) is int:
        numbers = set(values) - {None}
        is_sound = min(numbers, default=0) >= -(2**63) and max(numbers, default=0) < 2**63
    else:
        return
    if not is_sound:
        raise ValueError(f"{column.table.name}.{column.name} has a value that it cannot hold")


def require_sound_spec(spec: Spec) -> None:
    from pydantic import TypeAdapter, ValidationError

    try:
        TypeAdapter(Spec).validate_python(vars(spec))
    except ValidationError as errors:
        key = errors.errors()[0]["loc"][0]
        raise ValueError(f"a job's plan has a value of the wrong type for {key}") from None


def _is_sound_json(column: Column[Any], text: str) -> bool:
    containers = text.count("[") + text.count("{")
    if containers > MOST_CONTAINERS:
        return False
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return False
    if isinstance(column.type, JsonPath):
        return isinstance(value, list) and set(map(type, value)) <= {int}
    if column.name == "versions":
        pairs = value if isinstance(value, list) else [value]
        return all(isinstance(each, list) and [*map(type, each)] == [str, str] for each in pairs)
    if column.name in OBJECTS and not isinstance(value, dict):
        return False
    return containers <= DEEPEST or not _is_too_deep(value)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        members = chain.from_iterable(
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, list | dict)
        )
        if not (level := [each for each in members if isinstance(each, list | dict)]):
            return False
    return True
