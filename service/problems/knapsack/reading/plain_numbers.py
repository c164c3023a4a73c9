"""Reads a file of plain numbers: the number of items and the capacity, and the items.

Without those two, it is a table that has no header.
"""

import re
from itertools import compress

from ....errors import InputError
from ....inputs.files import MOST_SKIPPED
from . import spreadsheet
from .raw_instance import (
    MOST_ITEMS,
    NUMBER,
    SEVERAL_CONSTRAINTS,
    Amount,
    FileOptions,
    RawInstance,
    amount,
    in_common_unit,
)
from .rows import PREAMBLE, VALUE_FIRST, Row, Rows, add_item, require_all_items

EITHER_ORDER = "give --columns value,weight or --columns weight,value"
MOST_ROWS = MOST_ITEMS + 2 * MOST_SKIPPED
COMMA_IN_NUMBER = re.compile(r"[0-9],[0-9]+[ \t;]+[0-9]")


def read(text: str, options: FileOptions) -> RawInstance:
    top = Rows(text, most_rows=PREAMBLE)
    if options.first_line in ("item", "header") or len(options.columns or ()) > 2:
        return _headerless(text, top, options)
    if not any(row.numeric for row in top.rows) and (
        cause := spreadsheet.no_header(text) or spreadsheet.with_names(text, options.columns)
    ):
        raise InputError(cause)
    file = Rows(text, most_rows=MOST_ROWS + 1)
    if len(file.rows) > MOST_ROWS:
        raise InputError(f"it has more rows than the limit of {MOST_ITEMS:,} items")
    start = next((at for at, row in enumerate(file.rows) if row.numeric), len(file.rows))
    rows = file.rows[start:]
    if _has_several_constraints(rows):
        raise InputError(f"it has the OR-Library's layout, and {SEVERAL_CONSTRAINTS}")
    may_be_items = bool(rows) and options.capacity is not None and options.first_line != "size"
    is_table = may_be_items and all(len(row.fields) == 2 for row in rows)
    if is_table and _announces(rows[0], len(rows) - 1):
        _refuse_two_readings(text, rows, file, options)
    elif may_be_items and len(rows) == 2 and len(rows[0].fields) == len(rows[1].fields) > 4:
        if mixed := COMMA_IN_NUMBER.search(text):
            raise InputError(
                f"the comma in {mixed[0]!r} may be part of a number: write decimals with a point,"
                " and no thousands separators"
            )
        file.settle_points(options.mark)
        file.skipped += (row.line for row in file.rows[:start])
        return _by_rows(RawInstance(notes=file.notes()), rows, file, options)
    elif is_table or (may_be_items and options.columns and len(rows[0].fields) > 2):
        return _headerless(text, file, options)
    if not rows or len(rows[0].fields) > 2:
        several = f" (if there are several capacities, {SEVERAL_CONSTRAINTS})" if rows else ""
        raise InputError(
            spreadsheet.no_header(text)
            or spreadsheet.with_names(text, options.columns)
            or "expected a first line with the number of items and the capacity, or a header with"
            f" the columns weight and value, or else --columns and --capacity{several}"
        )
    file.skipped += (row.line for row in file.rows[:start])
    file.settle_points(options.mark)
    try:
        raw = _with_size(rows[0], rows[1:], file, options)
    except InputError as error:
        widths = {len(row.fields) for row in rows}
        if widths != {2} or "--columns" in str(error):
            raise
        advice = "If every line is an item, give --columns and --capacity"
        raise InputError(spreadsheet.no_header(text) or f"{error}. {advice}") from None
    raw.notes += file.notes()
    return raw


def _announces(head: Row, items: int) -> bool:
    return str(items) in (field.removesuffix(".0") for field in head.fields)


def _refuse_two_readings(text: str, rows: list[Row], file: Rows, options: FileOptions) -> None:
    """The first line fits as the size and the capacity, but with --capacity it may be an item.

    The first holds for what looks like a published file: it has spaces, needs no --columns, and its
    capacity exceeds every weight.
    """
    head = rows[0]
    seconds = [float(row.fields[1]) for row in rows if NUMBER.fullmatch(row.fields[1])]
    is_published = (
        not (options.columns or file.names_columns() or any(mark in text for mark in ",;\t"))
        and len(seconds) == len(rows)
        and seconds[0] > max(seconds[1:], default=0)
    )
    has_that_capacity = any(
        NUMBER.fullmatch(each) and amount(each, "") == options.capacity for each in head.fields[1:]
    )
    if not (is_published or has_that_capacity):
        raise InputError(
            f"line {head.line} may be the number of items and a capacity, or the first item: give"
            " --first-line size or --first-line item"
        )


def _headerless(text: str, file: Rows, options: FileOptions) -> RawInstance:
    if not (options.columns or file.names_columns()) and (cause := spreadsheet.no_header(text)):
        raise InputError(cause)
    columns = options.columns or file.columns(None, None)[0]
    if not columns:
        raise InputError(f"it has no header, and no line gives the number of items: {EITHER_ORDER}")
    return spreadsheet.read_headerless(text, columns, options)


def _with_size(head: Row, body: list[Row], file: Rows, options: FileOptions) -> RawInstance:
    """The capacity is beside the number of items, on the line below it, or after the items."""
    if len(head.fields) == 2:
        size_at, stated = Row(head.line, head.fields[:1]), Row(head.line, head.fields[1:])
        is_published = True
    else:
        lone = next((row for row in (*body[:1], *body[::-1]) if len(row.fields) == 1), None)
        if lone is None:
            raise InputError("no line holds the capacity alone: the file may be cut short")
        is_published = lone is not body[0] and len(body[0].fields) == 3
        body.remove(lone)
        size_at, stated = head, lone
    items = len(body[0].fields) if _is_by_rows(body) else len(body)
    if stated.text == str(items) != size_at.text:
        size_at, stated, is_published = stated, size_at, False
    raw, size = RawInstance(), size_at.size(size_at.text)
    raw.capacity = amount(stated.text, f"line {stated.line}: the capacity")
    if size_at.line > 1 or head.fields[0] != size_at.text:
        raw.notes.append(f"Line {size_at.line} gives {size} items. The capacity is {stated.text}.")
    flags: list[str] = []
    if len(body) in (size + 1, 3) and _is_flags(body[-1], size) and (len(body) > size or size > 3):
        line, flags = body.pop()
        raw.notes.append(f"The flags on line {line} are not used.")
    if _is_by_rows(body) and len(body[0].fields) == size:
        return _by_rows(raw, body, file, options)
    has_ids = len(head.fields) == 1 and bool(body) and len(body[0].fields) == 3
    columns, note = file.columns(options.columns, VALUE_FIRST if is_published else None)
    if not columns:
        raise InputError(f"this layout occurs with either column first: {EITHER_ORDER}")
    for row in body[:size]:
        if len(row.fields) != 2 + has_ids:
            raise row.unexpected(",".join(["id"] * has_ids + columns))
        add_item(raw, row.fields[-2:], columns, row.line)
    if has_ids:
        _check_ids(body[:size])
    if len(body) > size:
        raise body[size].unexpected(f"the end after the {size} items announced")
    require_all_items(raw, size)
    if not options.columns and not file.names_columns():
        _refuse_other_order(raw, raw.capacity, flags)
    raw.notes.append(note)
    return raw


def _refuse_other_order(raw: RawInstance, capacity: Amount, flags: list[str]) -> None:
    """Only a convention puts the value first. It does not hold against the file's own numbers."""
    (room, *numbers), _ = in_common_unit([capacity, *raw.weights, *raw.values])
    weights, values = numbers[: len(raw.weights)], numbers[len(raw.weights) :]
    if "1" in flags:
        taken = [flag == "1" for flag in flags]
        if sum(compress(weights, taken)) > room >= sum(compress(values, taken)):
            raise InputError(
                f"the flagged items fit only if the weight comes first: {EITHER_ORDER}"
            )
    elif weights and max(weights) > room >= max(values):
        raise InputError(f"some items fit only if the weight comes first: {EITHER_ORDER}")
    elif weights and sum(weights) <= room < sum(values) and len(weights) > 2:
        raise InputError(f"all items fit together unless the weight comes first: {EITHER_ORDER}")


def _is_by_rows(body: list[Row]) -> bool:
    """Whether one row has all the values, and another all the weights."""
    return len(body) == 2 and len(body[0].fields) == len(body[1].fields) > 2


def _by_rows(raw: RawInstance, body: list[Row], file: Rows, options: FileOptions) -> RawInstance:
    columns, note = file.columns(options.columns, None)
    if not columns:
        raise InputError(f"either of its two rows may be the weights: {EITHER_ORDER}")
    for pair in zip(body[0].fields, body[1].fields, strict=True):
        add_item(raw, list(pair), columns, body[0].line)
    raw.notes.append(note.replace("Columns", f"Lines {body[0].line} and {body[1].line}"))
    return raw


def _is_flags(row: Row, size: int) -> bool:
    """Whether a row is a 0 or 1 for each item, which is how some files append their solution."""
    return len(row.fields) == size and set(row.fields) <= {"0", "1"}


def _check_ids(rows: list[Row]) -> None:
    """Three columns might also be value, weight and copies, so the first must number the rows."""
    ids = {row.fields[0] for row in rows}
    if not any(ids == set(map(str, range(first, first + len(rows)))) for first in (0, 1)):
        raise InputError("the first of three columns must number the items, from 0 or from 1")


def _has_several_constraints(rows: list[Row]) -> bool:
    """Perhaps a count of problems; then `n m optimum`, n values, m × n weights, m capacities."""
    count, *rest = rows if rows and len(rows[0].fields) == 1 else [Row(0, ["1"]), *rows]
    numbers = [field for row in rest for field in row.fields]
    if not (
        rest and len(rest[0].fields) == 3 and all(map(str.isdecimal, [*count.fields, *numbers[:2]]))
    ):
        return False
    if max(map(len, [*count.fields, *numbers[:2]])) > 9:
        return False
    items, constraints = map(int, numbers[:2])
    needed = 3 + items + constraints * items + constraints
    is_ragged = len({len(row.fields) for row in rest}) > 1
    return (
        constraints > 1
        and is_ragged
        and (len(numbers) == needed or (count.text != "1" and len(numbers) > needed))
    )
