"""Reads JSON: an object with a list for each column or a list of items; or a list of those."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.json_text import json_values, unused_keys_note
from ....inputs.rows import Row
from .headings import doubtful_copies, find_columns, is_capacity, role_of_units
from .numbers import DOUBTFUL
from .raw_instance import (
    SEVERAL_CONSTRAINTS,
    FileOptions,
    RawInstance,
    copies_of,
    require_small_table,
)
from .table import Capacity, Table, to_instance
from .units import is_unit, unit_of_heading

NUMPY = re.compile(r"\s*\[\[\s*[-+.\w]+ +[-+.\w]")
CAPACITY_KEYS = {"c", "cap", "capacities", "W", "budget", "limit"}
"""The keys that give the capacity, beside those that would also do so as headings."""
ROLES_WITH_UNITS = {"capacity", "weight", "weights", "value", "values"}


class _Decimal(str):
    """A number of JSON's own, whose point is a decimal point for sure."""


def is_json(text: str) -> bool:
    """Tell JSON from other text, such as a title in brackets or an array that NumPy printed."""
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
    """Parse JSON, or JSON Lines as a list. Numbers stay text, so that decimals stay exact."""
    try:
        values = json_values(text, parse_float=_Decimal, parse_int=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise InputError(f"its JSON cannot be read: {error}") from None
    return values[0][1] if len(values) == 1 else [value for _, value in values]


def _unwrapped(value: dict[str, Any]) -> dict[str, Any]:
    """Flatten objects that only group the capacity, items or units, and pandas' `split` form."""
    if {"columns", "data"} <= set(value) and isinstance(value["data"], list):
        rows, names = value["data"], _as_list(value["columns"])
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return {"items": [dict(zip(map(str, names), row, strict=True)) for row in rows]}
    flat: dict[str, Any] = {}
    for key, each in value.items():
        if key.lower() == "units" and isinstance(each, dict) and each.keys() <= ROLES_WITH_UNITS:
            flat |= {f"{role} unit": unit for role, unit in each.items()}
            continue
        is_group = isinstance(each, dict) and ("items" in each or any(map(is_capacity, each)))
        if is_group and not any(inner in value or inner in flat for inner in each):
            flat |= each
        else:
            flat[key] = each
    return flat


def _has_lists(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(each, list | dict) for each in value.values())


def _instance(value: Any, options: FileOptions) -> RawInstance:
    if not isinstance(value, dict):
        return to_instance(_table(_by_item(value, options), options), options)
    value = _unwrapped(value)
    units = {
        key: each
        for key, each in value.items()
        if isinstance(each, str) and role_of_units(key) and is_unit(each)
    }
    keys = {
        key: None for key in value if is_capacity(key) or key in CAPACITY_KEYS if key not in units
    }
    lists = {
        key: each
        for key, each in value.items()
        if isinstance(each, list | dict) and key not in keys
    }
    if not lists:
        raise InputError("its JSON has no list of items, or of weights and values")
    copies = value.get("copies") if "copies" not in lists else None
    used = {*lists, *keys, *units, "copies"}
    unused = [key for key in value if key not in used]
    stating = [key for key in unused if value[key] not in (None, False, "1")]
    if not options.has_copies and (key := doubtful_copies(stating, {})) and key != "count":
        raise InputError(f"the key {quoted(key)} may say how many copies there are: give --copies")
    if len(lists) == 1:
        columns = _by_item(next(iter(lists.values())), options)
    elif all(isinstance(each, dict) for each in lists.values()) and not find_columns(
        list(lists), options.named
    ):
        columns = _by_item(lists, options)
    else:
        columns = _by_column(lists)
    capacities = [
        Capacity(quoted(key), key, _figure(it)) for key in keys for it in _as_list(value[key])
    ]
    if len(capacities) > 1:
        raise InputError(f"it has {len(capacities)} capacities, and {SEVERAL_CONSTRAINTS}")
    raw = to_instance(_table(columns, options)._replace(capacities=tuple(capacities)), options)
    for key, unit in units.items():
        if (role := role_of_units(key)) in ("capacity", "weight"):
            raw.assume_unit(role, unit_of_heading(unit))
    if copies is not None:
        raw.copies = raw.copies or [copies_of(str(copies), "the copies")]
    raw.title = value["name"] if isinstance(value.get("name"), str) else None
    raw.notes += unused_keys_note(unused)
    return raw


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _by_column(lists: dict[str, Any]) -> dict[str, list[Any]]:
    """Return the columns as lists. pandas writes each as an object, with the items' names."""
    names = next((list(each) for each in lists.values() if isinstance(each, dict)), [])
    require_small_table(len(names), len(lists))
    columns = {}
    for key, each in lists.items():
        if isinstance(each, dict):
            each = [each.get(name) for name in names] + [None] * (len(each) - len(names))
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
    require_small_table(len(items), len(keys))
    columns = {key: [each.get(key) for each in items] for key in keys}
    return columns | {"object": names} if names else columns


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
    size = len(used[columns["weight"]])
    require_small_table(size, len(headings))
    cells = [[""] * size] * len(headings)
    for at, heading in enumerate(headings):
        column = lists[heading]
        may_be_units = role_of_units(heading) or all(isinstance(each, str) for each in column)
        if at in used or (may_be_units and len(column) == size):
            cells[at] = list(map(_text if at == columns.get("name") else _figure, column))
    rows = [Row(0, list(row), f"item {at}") for at, row in enumerate(zip(*cells, strict=True), 1)]
    return Table(headings, columns, rows)


def _figure(cell: Any) -> str:
    """Write a cell as text. A fourth place keeps JSON's 1.125 from being taken for thousands."""
    return f"{cell}0" if isinstance(cell, _Decimal) and DOUBTFUL.fullmatch(cell) else _text(cell)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)
