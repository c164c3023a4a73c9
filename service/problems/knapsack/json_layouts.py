"""Reads JSON: an object with a list for each column or a list of items; or a list of those."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ...errors import InputError
from ..files import quoted
from .headings import find_columns, is_capacity
from .raw_instance import SEVERAL_CONSTRAINTS, FileOptions, RawInstance, amount, copies_of
from .table import Table, TableRow, to_instance

NUMPY = re.compile(r"\s*\[\[\s*[-+.\w]+ +[-+.\w]")
CAPACITY_KEYS = {"c", "cap", "capacities", "W", "budget", "limit"}
"""Beside those that a heading may have."""


def is_json(text: str) -> bool:
    """As opposed to a title in brackets, or an array as NumPy prints it."""
    start = "".join(text[:200].split())
    return start.startswith(('{"', "[{")) or (start.startswith("[[") and not NUMPY.match(text))


def read(text: str, options: FileOptions) -> Iterator[RawInstance]:
    value = _parse(text)
    if not (isinstance(value, list) and value and all(map(_has_lists, value))):
        yield _instance(value, options)
        return
    for each in value:
        try:
            yield _instance(each, options)
        except InputError as error:
            yield RawInstance(error=str(error))


def _parse(text: str) -> Any:
    """JSON, or JSON Lines as a list. Numbers stay text, so that decimals stay exact."""
    load = partial(json.loads, parse_float=str, parse_int=str, parse_constant=str)
    try:
        return load(text)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            return [load(line) for line in text.splitlines() if line.strip()]
        raise InputError(f"its JSON cannot be read: {error}") from None


def _unwrapped(value: dict[str, Any]) -> dict[str, Any]:
    """Without an object that only groups the capacity or the items, and with pandas' `split`."""
    if {"columns", "data"} <= set(value) and isinstance(value["data"], list):
        rows, names = value["data"], _flat(value["columns"])
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return {"items": [dict(zip(map(str, names), row, strict=True)) for row in rows]}
    flat: dict[str, Any] = {}
    for key, each in value.items():
        groups = isinstance(each, dict) and any(
            is_capacity(inner) or inner == "items" for inner in each
        )
        flat |= each if groups and not set(each) & {*value, *flat} else {key: each}
    return flat


def _has_lists(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(each, list | dict) for each in value.values())


def _instance(value: Any, options: FileOptions) -> RawInstance:
    if not isinstance(value, dict):
        return to_instance(_table(_by_item(value, options), options), options)
    value = _unwrapped(value)
    keys = [key for key in value if is_capacity(key) or key in CAPACITY_KEYS]
    lists = {
        key: each
        for key, each in value.items()
        if isinstance(each, list | dict) and key not in keys
    }
    if not lists:
        raise InputError("its JSON has no list of items, or of weights and values")
    copies = value.get("copies") if "copies" not in lists else None
    unused = [key for key in value if key not in {*lists, *keys, "copies"}]
    if len(lists) == 1:
        columns = _by_item(next(iter(lists.values())), options)
    elif all(isinstance(each, dict) for each in lists.values()) and not find_columns(
        list(lists), options.named
    ):
        columns = _by_item(lists, options)
    else:
        columns = _by_column(lists)
    raw = to_instance(_table(columns, options), options)
    capacities = [each for key in keys for each in _flat(value[key])]
    if len(capacities) > 1:
        raise InputError(f"it has {len(capacities)} capacities, and {SEVERAL_CONSTRAINTS}")
    if capacities:
        raw.capacity = amount(str(capacities[0]), "the capacity")
    if copies is not None:
        raw.copies = raw.copies or [copies_of(str(copies), "the copies")]
    raw.title = value["name"] if isinstance(value.get("name"), str) else None
    raw.notes += [f"Keys not used: {', '.join(map(quoted, unused))}."] * bool(unused)
    return raw


def _flat(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _by_column(lists: dict[str, Any]) -> dict[str, list[Any]]:
    """A column may also be an object by the items' names, as pandas writes it."""
    names = next((list(each) for each in lists.values() if isinstance(each, dict)), None)
    columns = {}
    for key, each in lists.items():
        if isinstance(each, dict):
            each = [each.get(name) for name in names or ()] + [None] * (
                len(each) - len(names or ())
            )
        elif each and all(isinstance(part, list) for part in each):  # A list for each constraint.
            if len(each) > 1 and "weight" in key.lower():
                raise InputError(f"{quoted(key)} has several lists, and {SEVERAL_CONSTRAINTS}")
            each = each[0] if len(each) == 1 else each
        columns[key] = each
    return columns | ({"object": names} if names and not all(map(str.isdigit, names)) else {})


def _by_item(items: Any, options: FileOptions) -> dict[str, list[Any]]:
    names = list(items) if isinstance(items, dict) else None
    items = list(items.values()) if names else items
    if items and all(isinstance(each, list) for each in items):
        if not options.columns:
            raise InputError("its items are lists: give their order, as in --columns weight,value")
        if odd := [each for each in items if len(each) != len(options.columns)]:
            raise InputError(
                f"the item {quoted(str(odd[0]))} has not {len(options.columns)} columns"
            )
        items = [dict(zip(options.columns, each, strict=True)) for each in items]
    if not all(isinstance(each, dict) for each in items):
        raise InputError("its items must all be objects, or all be lists")
    keys = dict.fromkeys(key for each in items for key in each)
    return {key: [each.get(key) for each in items] for key in keys} | (
        {"object": names} if names else {}
    )


def _table(lists: dict[str, list[Any]], options: FileOptions) -> Table:
    headings = list(lists)
    if not (columns := find_columns(headings, options.named)):
        raise InputError(
            f"its keys are {', '.join(map(quoted, headings)) or 'none'}: say which to take with"
            " --weight-column and --value-column"
        )
    used = {at: lists[headings[at]] for at in columns.values()}
    if len(set(map(len, used.values()))) > 1:
        raise InputError(
            ", ".join(f"{quoted(headings[at])} has {len(used[at])}" for at in used)
            + ": they must be equally long"
        )
    if any(isinstance(each, list) for each in used[columns["weight"]]):
        raise InputError(f"an item has several weights, and {SEVERAL_CONSTRAINTS}")
    rows = [
        TableRow(
            f"item {number + 1}",
            None,
            [_text(used[at][number]) if at in used else "" for at in range(len(headings))],
        )
        for number in range(len(used[columns["weight"]]))
    ]
    return Table(headings, columns, rows)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)
