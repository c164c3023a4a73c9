"""Reads sets or a matrix from JSON, in any of these shapes.

[[1, 2], [3]]                            sets, or the rows of a matrix
{"A": [1, 2], "B": [3]}                  the same, with names
[{"name": "A", "items": [1, 2]}, …]      likewise
[{"a": 1, "b": 0}, …]                    pandas' records
{"a": {"A": 1, "B": 0}, …}               pandas' columns, or its index
{"items": [1, 2, 3], "sets": …}          any of those, with its items listed
"""

import json
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

from ....algorithms.exact_cover.reader import MOST_ITEMS
from ....errors import InputError
from ....inputs.files import MEGABYTE, quoted
from ....inputs.json_text import json_values, without_wrapping
from ....inputs.rows import Row, skipped_note
from ..options import CoverOptions
from . import bit_table
from .bit_table import bit
from .family import Family, first_repeat

MOST_MEGABYTES = 50
MOST_CONTAINERS = 5_000_000
START = re.compile(r"(?:\s*+(?:#|//|```).*+){0,100}+\s*+(?:\w++ ?= ?)?(?:[\w.]*array\()?[\[{]")
PRINTED_ARRAY = re.compile(
    r"\s*+(?:\w++ ?= ?)?(?:[\w.]*array\()?\[\s*+(?P<rows>(?:\[[^\[\]]*+\][\s,]*+)++)\]"
    r"(?:,\s*+(?:dtype=[\w.']++|shape=\([\d, ]++\)))*+\)?\s*+"
)
ITEM_KEYS = "universe", "items", "elements", "columns", "primary"
SET_KEYS = {
    "sets": "sets",
    "subsets": "sets",
    "matrix": "matrix",
    "options": None,
    "rows": None,
    "data": None,
}
"""The keys that may hold the sets, each with the format that it implies."""
NAME_KEYS = "index", "names"
REMARK_KEYS = "name", "title", "comment", "description", "schema", "$schema"
SAMPLED_CELLS = 10_000


def is_json(text: str) -> bool:
    return START.match(text) is not None


def read(text: str, options: CoverOptions) -> Family:
    if len(text) > MOST_MEGABYTES * MEGABYTE:
        raise InputError(f"JSON has a limit of {MOST_MEGABYTES} MB")
    if text.count("[") + text.count("{") > MOST_CONTAINERS:
        raise InputError(f"JSON has a limit of {MOST_CONTAINERS:,} lists and objects")
    bare, comments = without_wrapping(text)
    family = _family(_parse(bare), options)
    family.notes += skipped_note(comments, "comments")
    return family


def _parse(text: str) -> Any:
    """Return the one value, or a list of the values if there is one on each line."""
    try:
        values = [value for _, value in json_values(text)]
    except json.JSONDecodeError as error:
        if rows := _printed_array(text):
            return rows
        if re.search(r"\s\.\.\.[,\s]", text):
            cause = "it was printed with a part left out: save it with savetxt or json.dump"
        else:
            cause = f"it is not valid JSON: {error.msg}"
        raise InputError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    if len(values) > 1 and any(map(_is_family, values)):
        raise InputError("it has several lists of sets: keep one problem in a file")
    return values[0] if len(values) == 1 else values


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


@dataclass
class _Parts:
    """The contents of a JSON object other than its sets."""

    format: str | None = None
    items: list[Any] | None = None
    secondary: list[Any] = field(default_factory=list)
    names: list[str] | None = None
    remarks: list[str] = field(default_factory=list)


def _is_family(value: Any) -> bool:
    """Tell whether a value is a list or an object that holds only lists or objects."""
    if not isinstance(value, list | dict) or not value:
        return False
    members = value.values() if isinstance(value, dict) else value
    return all(isinstance(each, list | dict) for each in members)


def _family(value: Any, options: CoverOptions) -> Family:
    value, parts = _unwrapped(value)
    parts.format = options.format or parts.format
    if options.header or options.row_names:
        parts.format = parts.format or "matrix"
    is_keyed = isinstance(value, dict)
    if is_keyed:
        parts.names, value = list(value), list(value.values())
    if not value:
        raise InputError("it has no sets")
    if parts.names is not None and len(parts.names) != len(value):
        raise InputError(f"it has {len(parts.names):,} names for {len(value):,} sets or rows")
    if all(isinstance(each, dict) for each in value):
        value = _from_objects(value, parts)
    for at, each in enumerate(value):
        if not isinstance(each, list):
            raise InputError(
                f"{_place(parts, at)} is {_shown(each)}, and not a list. Write sets as"
                ' [[1, 2], [3]], {"A": [1, 2]} or {"items": [1, 2], "sets": [[1], [2]]}'
            )
    if max(map(len, value)) > MOST_ITEMS:
        raise InputError(f"a list is over the limit of {MOST_ITEMS:,} items")
    if (parts.format or _format_of(value, parts, options)) == "sets":
        family = _sets(value, parts, options)
    elif is_keyed and not options.rows:
        raise InputError(
            "the keys of this matrix may name its options, or its items as the columns of pandas"
            " do: say which with --rows options or --rows items"
        )
    else:
        family = _matrix(value, parts, options)
    if parts.remarks:
        family.notes.append(f"Skipped as remarks: the keys {', '.join(parts.remarks)}.")
    return family


def _unwrapped(value: Any) -> tuple[Any, _Parts]:
    parts = _Parts()
    if not isinstance(value, dict):
        return value, parts
    rest = dict(value)
    key = next((key for key in rest if key.lower() in SET_KEYS and _is_family(rest[key])), None)
    if key is None and len(rest) == 1 and _is_family(*rest.values()):
        (key,) = rest
    listed = [each for each in rest if each.lower() in ITEM_KEYS and each != key]
    if listed and isinstance(rest[listed[0]], list):
        parts.items = rest.pop(listed[0])
    if key is None:
        if other := next((each for each in rest if each.lower() in SET_KEYS), None):
            raise InputError(f"{quoted(other)} must be a list of lists, or an object of them")
        return rest, parts
    sets, parts.format = rest.pop(key), SET_KEYS.get(key.lower())
    for other, each in rest.items():
        if other.lower() == "secondary" and isinstance(each, list):
            if not parts.items:
                raise InputError(f"beside {quoted(other)}, list the primary items under 'items'")
            parts.secondary = each
        elif other.lower() in NAME_KEYS and isinstance(each, list):
            parts.names = list(map(_cell, each))
        elif other.lower() in REMARK_KEYS:
            parts.remarks.append(other)
        else:
            known = "items, secondary and names, which are lists"
            raise InputError(f"the key {quoted(other)} is not read: beside {key} there are {known}")
    return sets, parts


def _from_objects(objects: list[dict[str, Any]], parts: _Parts) -> list[list[Any]]:
    """Make a list of each object, which is a named set or a row with a key for each column."""
    keys = list(objects[0])
    for at, each in enumerate(objects):
        if odd := each.keys() ^ objects[0].keys():
            places = f"{_place(parts, 0)} and {_place(parts, at)}"
            raise InputError(f"only one of {places} has the key {quoted(min(odd))}")
    lists = [key for key in keys if isinstance(objects[0][key], list)]
    labels = [key for key in keys if key not in lists]
    if not lists:
        labels = [
            key
            for key in keys
            if key in ("index", "id") or all(_is_text(each[key]) for each in objects)
        ]
    if len(lists) > 1 or len(labels) > 1:
        shown = ", ".join(map(quoted, keys[:5]))
        raise InputError(f"a set has a name and a list, or 0 or 1 for each item; not {shown}")
    if labels:
        parts.names = [_cell(each[labels[0]]) for each in objects]
    if lists:
        return [each[lists[0]] for each in objects]
    if parts.format == "sets" or parts.items is not None:
        raise InputError("each set must be a list of its items, and not an object")
    parts.format, parts.items = "matrix", [key for key in keys if key not in labels]
    return [[each[key] for key in parts.items] for each in objects]


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not bit_table.is_entry(value)


def _format_of(lists: list[list[Any]], parts: _Parts, options: CoverOptions) -> str:
    """Tell sets from a matrix. No set repeats a member, so only a narrow matrix is in doubt."""
    sample = list(islice(chain.from_iterable(lists), SAMPLED_CELLS))
    bits = [each for each in sample if _is_bit(each)]
    if any(isinstance(each, bool) for each in bits):
        return "matrix"
    repeats = (first_repeat(_cell(cell) for cell in each if _is_bit(cell)) for each in lists)
    if 3 * len(bits) > len(sample) and any(repeats):
        return "matrix"
    is_like_a_matrix = bits and all(_is_bit(each) or isinstance(each, str) for each in sample)
    if is_like_a_matrix and bit_table.can_read(partial(_matrix, lists, parts), options):
        raise InputError(
            "its lists may be sets of the items 0 and 1, or the rows of a matrix: say which with"
            " --format sets or --format matrix"
        )
    return "sets"


def _is_bit(value: Any) -> bool:
    return isinstance(value, int | float | str) and bit(str(value)) is not None


def _matrix(lists: list[list[Any]], parts: _Parts, options: CoverOptions) -> Family:
    if parts.secondary:
        raise InputError("a matrix has no secondary items: list the sets")
    rows = [Row(0, _cells(each), _place(parts, at)) for at, each in enumerate(lists)]
    header = None if parts.items is None else Row(0, _cells(parts.items), "the list of items")
    # No program writes a row's number into its JSON list, nor the columns' numbers above them.
    told = {}
    if not options.header and not any(map(_is_text, lists[0][1:SAMPLED_CELLS] or lists[0])):
        told["header"] = "no"
    if not options.row_names and (parts.names or not any(map(_is_text, lists[-1][:1]))):
        told["row_names"] = "no"
    family = bit_table.read(rows, options.model_copy(update=told), header)
    family.names = parts.names or family.names
    return family


def _sets(lists: list[list[Any]], parts: _Parts, options: CoverOptions) -> Family:
    places: dict[Any, int] = {}
    listed = [*(parts.items or ()), *parts.secondary]
    for item in _members(listed, "the list of items"):
        places[item] = len(places)
    sets = []
    for at, each in enumerate(lists):
        members = _members(each, _place(parts, at))
        for member in members:
            if member not in places:
                if parts.items is not None:
                    item = quoted(_name(member))
                    raise InputError(f"{_place(parts, at)}: {item} is not one of the listed items")
                places[member] = len(places)
        sets.append([places[member] for member in members])
        if len(places) > MOST_ITEMS:
            raise InputError(f"it is over the limit of {MOST_ITEMS:,} items")
    if len({isinstance(each, tuple) for each in places}) > 1 and not _are_tagged(sets, places):
        raise InputError(
            'some sets hold lists and others do not. If one lists the items, write {"items": […],'
            ' "sets": […]}'
        )
    items = list(map(_name, places))
    if (name := first_repeat(items)) is not None:
        raise InputError(f"{quoted(name)} is written both as text and without quotes: use one way")
    how = "Read as sets: each is an option, and the items are all their members."
    if options.rows == "items":
        how = "Read as sets: each is an item, and its members are the options that cover it."
    elif parts.items is not None:
        how = "Read as sets: each is an option, and the items are those listed."
    return Family(items, sets, parts.names, len(parts.secondary), [how])


def _are_tagged(sets: list[list[int]], places: dict[Any, int]) -> bool:
    """Tell whether a set holds both lists and plain items, like a piece's squares and its name."""
    is_list = [isinstance(each, tuple) for each in places]
    return any(len({is_list[member] for member in each}) > 1 for each in sets)


def _members(values: Iterable[Any], place: str) -> list[Any]:
    """Return the items of a set, with a tuple for a list such as a square's [row, column]."""
    members: dict[Any, None] = {}
    for value in values:
        if isinstance(value, list) and value and all(map(_is_plain, value)):
            value = tuple(value)
        elif not _is_plain(value):
            rule = "an item is text, a number, or a list of those"
            raise InputError(f"{place} has {_shown(value)}: {rule}")
        if value in members:
            raise InputError(f"{place} has {quoted(_name(value))} twice")
        members[value] = None
    return list(members)


def _is_plain(value: Any) -> bool:
    return type(value) in (str, int) or (type(value) is float and abs(value) < 2**53)


def _name(member: Any) -> str:
    if isinstance(member, tuple):
        return ",".join(map(_name, member))
    return str(int(member) if isinstance(member, float) and member.is_integer() else member)


def _cells(values: list[Any]) -> list[str]:
    if set(map(type, values)) <= {int, float, bool}:  # The usual row is read 1.7 times as fast.
        return list(map(sys.intern, map(str, values)))
    return list(map(_cell, values))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return _shown(value) if isinstance(value, list | dict) else str(value).strip()


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a nested list" if isinstance(value, list) else "an object"
    return quoted(value) if isinstance(value, str) else json.dumps(value)[:40]


def _place(parts: _Parts, at: int) -> str:
    return quoted(parts.names[at]) if parts.names else f"list {at + 1}"
