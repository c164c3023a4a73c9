"""Parses a JSON file within limits. `json_shapes.py` says what its values mean."""

import json
import re
from typing import Any

from ....errors import InputError
from ....inputs.files import MEGABYTE, quoted, skipped_note, without_wrapping
from ..options import CoverOptions
from . import json_shapes
from .bit_table import bit
from .family import Family, first_repeat

MOST_MEGABYTES = 50
MOST_CONTAINERS = 5_000_000
START = re.compile(r"(?:\s*+(?:#|//|```).*+){0,100}+\s*+(?:\w++ ?= ?)?(?:[\w.]*array\()?[\[{]")
SPACE = re.compile(r"\s*")
PRINTED_ARRAY = re.compile(
    r"\s*+(?:\w++ ?= ?)?(?:[\w.]*array\()?\[\s*+(?P<rows>(?:\[[^\[\]]*+\][\s,]*+)++)\]"
    r"(?:,\s*+(?:dtype=[\w.']++|shape=\([\d, ]++\)))*+\)?\s*+"
)


def is_json(text: str) -> bool:
    return START.match(text) is not None


def read(text: str, options: CoverOptions) -> Family:
    if len(text) > MOST_MEGABYTES * MEGABYTE:
        raise InputError(f"JSON has a limit of {MOST_MEGABYTES} MB")
    if text.count("[") + text.count("{") > MOST_CONTAINERS:
        raise InputError(f"JSON has a limit of {MOST_CONTAINERS:,} lists and objects")
    bare, comments = without_wrapping(text)
    family = json_shapes.read(_parse(bare), options)
    family.notes += skipped_note(comments, "comments")
    return family


def _parse(text: str) -> Any:
    try:
        return _values(text)
    except RecursionError:
        raise InputError("its JSON is nested too deeply to be sets or a matrix") from None
    except json.JSONDecodeError as error:
        if rows := _printed_array(text):
            return rows
        if re.search(r"\s\.\.\.[,\s]", text):
            cause = "it was printed with a part left out: save it with savetxt or json.dump"
        else:
            cause = f"it is not valid JSON: {error.msg}"
        raise InputError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("it has a number of thousands of digits") from None


def _values(text: str) -> Any:
    """Give the one value, or a list of them if there is one on each line."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    values, end = list[Any](), 0
    while (space := SPACE.match(text, end)) and space.end() < len(text):
        if values and ("\n" not in space[0] or text[space.end()] not in "[{"):
            raise json.JSONDecodeError("Extra data", text, space.end())
        start = space.end()
        value, end = decoder.raw_decode(text, start)
        if values and "\n" in text[start:end]:
            raise json.JSONDecodeError("Extra data", text, start)
        values.append(value)
    if len(values) > 1 and any(map(json_shapes.is_family, values)):
        raise InputError("it has several lists of sets: keep one problem in a file")
    return values[0] if len(values) == 1 else values


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = first_repeat(key for key, _ in pairs)
        raise InputError(f"the key {quoted(str(key))} is in one object twice")
    return found


def _printed_array(text: str) -> list[list[int]] | None:
    """Read a matrix of 0s and 1s as NumPy or Python prints it."""
    if not (match := PRINTED_ARRAY.fullmatch(text)):
        return None
    rows = []
    for row in re.finditer(r"\[(.*?)\]", match["rows"], re.DOTALL):
        bits = [bit(word[0]) for word in re.finditer(r"[^\s,]+", row[1])]
        if None in bits:
            return None
        rows.append([1 if each else 0 for each in bits])
    return rows
