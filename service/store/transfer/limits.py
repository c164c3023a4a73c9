"""The limits of an imported file, which may be hostile: on its lines, and on its values.

No one length tells a true line from a hostile one. A cover's 250 MB make a line of 333 MB, and
version 1 of the file has up to 5,000 input files on a line; yet 300 MB of `[],` would take
`json.loads` 22 times as much memory. A true line is long only through its texts, so `outline`
limits those and the rest apart, in little memory and before the line is parsed.

Values are checked because the database would take any text, and readers would then fail on it.
"""

import json
import re
from collections.abc import Sequence
from io import BufferedIOBase
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Column, Table

from ...jobs.spec import Spec
from ..audit.digests import INPUTS
from ..columns import ExactInteger, Json, JsonPath, stored_type

MEGABYTE = 10**6
CHUNK_BYTES = 2**20
LONG_LINE = 8 * MEGABYTE
"""A longer line is outlined before it is parsed. Outside its texts, a true block has under half of
this: 5,000 rows of 25 numbers of 25 characters."""
MOST_TEXTS = 250_000
LONGEST_INPUT = 1_432 * MEGABYTE
"""The largest value that either database stores, 1 GiB, in Base64."""
LONGEST_OTHER_TEXT = 200 * MEGABYTE
LONGEST_KEPT = 64
"""An outline keeps the texts up to this length, which the names of tables and columns are under."""
INTEGER = re.compile(r"-?[0-9]+")
DEEPEST = 100
MOST_CONTAINERS = 10_000_000
OBJECTS = {"params", "plan", "result", "digest", "code_history", "details", "metrics"}
"""The JSON columns that hold an object. Readers look keys up in them."""


class Outline(NamedTuple):
    text: bytes
    """The line, with each long text left empty."""
    longest_text: int


def outline(file: BufferedIOBase) -> Outline:
    """Read to the end of a line, keeping little of it. Raise ValueError once it is past a limit."""
    # The line is split at its quotes, so the parts at odd places are the insides of texts.
    parts, sizes, outside, backslash = [b""], [0], 0, b""
    while chunk := file.readline(CHUNK_BYTES):
        plain = (backslash + chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        backslash = b"\\" if plain.endswith(b"\\") else b""
        for at, part in enumerate(plain.removesuffix(backslash).split(b'"')):
            if at:
                parts.append(b"")
                sizes.append(0)
            sizes[-1] += len(part)
            is_text = len(parts) % 2 == 0
            parts[-1] = b"" if is_text and sizes[-1] > LONGEST_KEPT else parts[-1] + part
            if not is_text:
                outside += len(part)
        if outside > LONG_LINE:
            limit = f"the limit of {LONG_LINE // MEGABYTE} MB"
            raise ValueError(f"a line is over {limit}, apart from its texts")
        if len(parts) > 2 * MOST_TEXTS:
            raise ValueError(f"a line is over the limit of {MOST_TEXTS:,} texts")
        if sizes[-1] > LONGEST_INPUT:
            raise ValueError(f"a text is over the limit of {LONGEST_INPUT // MEGABYTE:,} MB")
        if chunk.endswith(b"\n"):
            break
    return Outline(b'"'.join(parts), max(sizes[1::2], default=0))


def require_within_limit(table: Table, longest_text: int) -> None:
    most = LONGEST_INPUT if table in INPUTS else LONGEST_OTHER_TEXT
    if longest_text > most:
        raise ValueError(f"a text of {table.name} is over the limit of {most // MEGABYTE:,} MB")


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
