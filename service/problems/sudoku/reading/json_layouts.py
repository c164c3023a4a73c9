"""Finds the puzzles in JSON. Each is written out as text, and then read like any other."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ....contract.problem import Instance
from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.json_text import json_values, unused_keys_note
from ..grid import BLANK, SIDES
from .findings import Findings
from .layouts import find_puzzles

SOLUTION_KEY = re.compile(r"solution|solved|answer", re.IGNORECASE)
NO_CELL = re.compile("[q-wyz]", re.IGNORECASE)
NAME_KEYS = "name", "title", "id"
SHORTEST_PUZZLE = min(SIDES)


def parse(text: str) -> list[tuple[int | None, Any]] | None:
    """Return the values of JSON or JSON Lines with their lines, or None for any other text."""
    start = text[:1000].lstrip()
    if not start.startswith(("[", "{")):
        return None
    # Without an object, it may be rows as a program prints them.
    has_object = bool(re.match(r'(\[\s*)?\{\s*"', start))
    try:
        return json_values(text, json_lines=has_object)
    except json.JSONDecodeError as error:
        if has_object:
            raise InputError(f"its JSON is damaged: {error}") from None
        return None


def find_json_puzzles(values: list[tuple[int | None, Any]], findings: Findings) -> None:
    unused: dict[str, None] = {}
    for line, value in values:
        for puzzle in _puzzles(value, unused):
            findings.puzzles.append(puzzle._replace(line=line))
    findings.layouts.add("JSON")
    findings.remarks += unused_keys_note(unused)


def _puzzles(value: Any, unused: dict[str, None]) -> Iterator[Instance]:
    if isinstance(value, dict):
        yield from _in_object(value, unused)
    elif isinstance(value, list) and not _is_one_puzzle(value):
        for each in value:
            puzzles = list(_puzzles(each, unused))
            yield from puzzles or [Instance("", error=f"{quoted(json.dumps(each))} is no puzzle")]
    else:
        found = Findings()
        find_puzzles(_as_text(value), found)
        yield from (puzzle._replace(name=None) for puzzle in found.puzzles)


def _in_object(value: dict[str, Any], unused: dict[str, None]) -> Iterator[Instance]:
    """Yield the puzzles in an object. If several keys hold puzzles, the keys name them."""
    name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str | int)), None)
    by_key = {
        key: found
        for key, each in value.items()
        if key != name_key and not SOLUTION_KEY.search(key) and _may_hold_puzzles(each)
        if (found := list(_puzzles(each, unused)))
    }
    unused |= dict.fromkeys(key for key in value if key not in by_key and key != name_key)
    for key, found in by_key.items():
        name = key if len(by_key) > 1 else name_key and str(value[name_key])
        yield from (each._replace(name=each.name or name) for each in found)


def _may_hold_puzzles(value: Any) -> bool:
    """Tell a value that may hold puzzles from a rating, a date or a list of tags."""
    if isinstance(value, list):
        is_long = len(value) >= SHORTEST_PUZZLE
        return is_long or any(map(_may_hold_puzzles, value)) or _is_grid(value)
    return isinstance(value, dict) or (isinstance(value, str) and len(value) >= SHORTEST_PUZZLE)


def _is_one_puzzle(value: list[Any]) -> bool:
    return all(map(_is_cell, value)) or _is_grid(value)


def _is_cell(value: Any) -> bool:
    return len(value) <= 2 if isinstance(value, str) else not isinstance(value, list | dict)


def _is_grid(value: list[Any]) -> bool:
    """Tell whether a list holds rows. `find_puzzles` tells rows of 16 from 4×4 puzzles."""

    def is_row(row: Any) -> bool:
        if not isinstance(row, list | str) or len(row) >= 50:
            return False
        return all(map(_is_cell, row)) if isinstance(row, list) else not NO_CELL.search(row)

    return len(value) >= 4 and all(map(is_row, value))


def _as_text(value: Any) -> str:
    if not isinstance(value, list):
        return BLANK if value is None or value == "" else str(value)
    return (" " if all(map(_is_cell, value)) else "\n").join(map(_as_text, value))
