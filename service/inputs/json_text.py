"""Parses the JSON or JSON Lines that users save. What its values mean is for each problem."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from ..errors import InputError
from .files import quoted
from .rows import MOST_SKIPPED, with_plain_line_ends

COMMENTS_AT_THE_TOP = re.compile(r"(?:\s*+(?:```|//|#).*+\n)++")
SPACE = re.compile(r"\s*")
TOO_DEEP = "its JSON is nested too deeply"


def without_wrapping(text: str) -> tuple[str, list[int]]:
    """Blank out the comments above JSON and Markdown's fences, and return their lines' numbers."""
    above = COMMENTS_AT_THE_TOP.match(text)
    if not above or above[0].count("\n") > MOST_SKIPPED:  # The reader of rows refuses so many.
        return text, []
    start, end = above.end(), len(text.rstrip())
    skipped = [at for at, line in enumerate(above[0].split("\n"), 1) if line.strip()]
    if end > start and text.endswith("\n```", 0, end):
        end -= len("```")
        skipped.append(text.count("\n", 0, end) + 1)
    return "\n" * above[0].count("\n") + text[start:end], skipped


def json_values(
    text: str, *, json_lines: bool = True, **hooks: Any
) -> list[tuple[int | None, Any]]:
    """Parse one value, or one on each line. Give each with its line, unless it spans several.

    `hooks` go to `json.JSONDecoder`. Faulty syntax raises `json.JSONDecodeError`, since a caller
    may then have another way to read the text.
    """
    text = with_plain_line_ends(text)
    decoder = json.JSONDecoder(object_pairs_hook=_object, **hooks)
    values: list[tuple[int | None, Any]] = []
    line, end = 1, 0
    while (space := SPACE.match(text, end)) and (start := space.end()) < len(text):
        if values and not (json_lines and "\n" in space[0] and text[start] in "[{"):
            raise json.JSONDecodeError("Extra data", text, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, InputError):
            raise
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        except ValueError:
            raise InputError("it has a number of thousands of digits") from None
        line += space[0].count("\n")
        line_ends = text.count("\n", start, end)
        if values and line_ends:
            raise json.JSONDecodeError("Extra data", text, start)
        values.append((None if line_ends else line, value))
        line += line_ends
    return values


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key, of which `json` would silently keep only the last value."""
    if len(value := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"its JSON has the key {quoted(key)} twice in one object: rename one")
    return value


def unused_keys_note(keys: Iterable[str]) -> list[str]:
    shown = ", ".join(map(quoted, islice(keys, 20)))
    return [f"Keys not used: {shown}."] if shown else []
