"""Reads a part-filled square from a file, typed by hand or saved from a spreadsheet.

Comments, titles and ruled lines are dropped, the other lines are split into fields, and empty
margins are cropped. An empty field could be either an empty cell or margin, so a file is refused
unless the order leaves only one reading.
"""

import csv
import json
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...contract.cells import Cell
from ...errors import InputError
from ...inputs.files import (
    FAILED_FORMULA,
    NUMPY_WRAPPING,
    SkippedRun,
    read_text,
    skipped_note,
    whole_number,
)

MOST_MEGABYTES = 1
DELIMITERS = "|;\t,"
"""The first of these that the rows contain divides their fields. With none, spaces do."""
DECORATION = str.maketrans("│┃║", "|||", "[]")

NUMBER = re.compile(r"([0-9]{1,9})([.,]00?|\.)?")
BLANK = re.compile(r"[._?*·xX–-]{0,2}")
"""An empty cell."""
COMMENT = re.compile(rf"(^|\s)(?!{FAILED_FORMULA.pattern})(#|//).*")
NOTHING = re.compile(r"\b(None|null)\b")
NOT_A_NUMBER = re.compile(r"\b(nan|inf)\b", re.IGNORECASE)
RULE = re.compile(r"(?=.*(---|===|```|\+-|[─━═]))[-=+|:`\s\u2500-\u257f]+")
"""A ruled line of a table, or a Markdown fence."""
TITLE = re.compile(r"^\W*(?![xX]+\b)[^\W\d_]|[^\W\d_]{3}")
"""Text that begins with a letter, other than the x of an empty cell, or that holds a word."""
ADVICE = "write 0 or . in every empty cell"


class Row(NamedTuple):
    line: int
    fields: list[str]


def read_grid(path: str | os.PathLike[str], order: int) -> tuple[list[tuple[Cell, int]], list[str]]:
    """The filled cells of a file, and a note of the lines that are not its rows."""
    text = read_text(path, MOST_MEGABYTES)
    try:
        if (rows := _json_rows(text)) is not None:
            grid = [
                [_number(field, line) for field in row] for line, row in _crop_rows(rows, [], order)
            ]
            return filled_cells(grid, order), []
        rows, titles = _table(text)
        _refuse_list_of_cells(rows, order)
        rows = _crop_columns(_crop_rows(_without_labels(rows, order), titles, order), order)
        grid = [[_number(field, line) for field in row] for line, row in rows]
        written = {number for number, line in enumerate(text.splitlines(), 1) if line.strip()}
        return filled_cells(grid, order), skipped_note(
            written - {row.line for row in rows}, "no row of the square"
        )
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def filled_cells(grid: Sequence[Sequence[int | None]], order: int) -> list[tuple[Cell, int]]:
    if len(grid) != order or any(len(row) != order for row in grid):
        raise InputError(f"the grid must be {order} rows of {order} cells")
    return [((r, c), n) for r, row in enumerate(grid) for c, n in enumerate(row) if n]


def _json_rows(text: str) -> list[Row] | None:
    """Of a list of rows or of cells, which may be the only list in an object."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list)]
        if len(lists) != 1:
            raise InputError(f"its JSON has {len(lists)} lists: keep just the one with the square")
        (value,) = lists
    if not isinstance(value, list):
        return None
    rows = value if all(isinstance(each, list) for each in value) else [value]
    return [Row(1, [str(0 if cell in (None, "") else cell) for cell in row]) for row in rows]


def _table(text: str) -> tuple[list[Row], list[int]]:
    """The rows of fields, and the numbers of the lines that were titles."""
    lines, titles, run = {}, [], SkippedRun()
    for number, whole in enumerate(text.splitlines(), start=1):
        if not whole:
            continue
        line = NUMPY_WRAPPING.sub("", COMMENT.sub("", whole))
        line = NOTHING.sub("0", line).translate(DECORATION).strip(" ")
        if TITLE.search(NOT_A_NUMBER.sub("0", line)):
            titles.append(number)
        elif line and not RULE.fullmatch(line):
            lines[number] = line
        if number in lines:
            run.end()
        elif whole.strip():
            run.add(number)
    body = "".join(lines.values())
    delimiter = next((mark for mark in DELIMITERS if mark in body), None)
    return [Row(number, _fields(line, delimiter)) for number, line in lines.items()], titles


def _fields(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split()
    if delimiter == "|" and line[0] == line[-1] == "|":
        line = line[1:-1]
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [word for field in fields for word in field.split() or [""]]


def _refuse_list_of_cells(rows: list[Row], order: int) -> None:
    """Some files have a row, a column and a number on each line, perhaps below their sizes."""
    rows = [row for row in rows if any(row.fields)]
    triples = [row.fields for row in (rows[1:] if rows and len(rows[0].fields) < 3 else rows)]
    places = {str(at) for at in range(order + 1)}
    if not triples or not all(
        len(each) == 3 and {*each[:2]} <= places and each[2].isdecimal() for each in triples
    ):
        return
    numbers = [field for each in triples for field in each if field != "0"]
    if order == len(rows) == len(triples) == 3 and len(set(numbers)) == len(numbers):
        return
    first = 0 if any("0" in each[:2] for each in triples) else 1
    given = " ".join(
        f"--given r{int(row) + 1 - first}c{int(column) + 1 - first}={number[:9]}"
        for row, column, number in triples[: order * order]
    )
    raise InputError(
        f"it is no grid of order {order}, but may list a row, a column and a number on each line:"
        f" if so, write {given}"
    )


def _without_labels(rows: list[Row], order: int) -> list[Row]:
    """Without the numbers of the columns and of the rows, as pandas writes them. From order 3 on,
    no line of a magic square can be such."""
    counts = [[str(first + at) for at in range(order)] for first in (0, 1)]
    if order < 3 or len(rows) < order:
        return rows
    if len(rows) > order and [field for field in rows[0].fields if field] in counts:
        rows = rows[1:]
    is_wide = all(len(row.fields) == order + 1 for row in rows)
    if is_wide and [row.fields[0] for row in rows] in counts:
        return [Row(line, fields[1:]) for line, fields in rows]
    return rows


def _without_margins(written: Sequence[bool], order: int) -> Sequence[int] | None:
    """The indices of the rows, or columns, that belong to the square, or None if that is in doubt.

    `written` says which of them have anything in them.
    """
    used = [index for index, has_writing in enumerate(written) if has_writing]
    if len(used) == order:
        return used
    if used and used[-1] - used[0] + 1 == order:
        return range(used[0], used[-1] + 1)
    return None


def _crop_rows(rows: list[Row], titles: list[int], order: int) -> list[Row]:
    if len(rows) == 1 and len(rows[0].fields) == order * order:
        line, fields = rows[0]
        return [Row(line, fields[at : at + order]) for at in range(0, len(fields), order)]
    if kept := _without_margins([any(row.fields) for row in rows], order):
        return [rows[index] for index in kept]
    # With a title this is unsafe: the title may be a mistyped row, and an empty row just a gap.
    if len(rows) == order and not titles:
        return rows
    aside = f" (line {titles[0]} is not numbers)" if titles else ""
    found = sum(any(row.fields) for row in rows)
    raise InputError(f"order {order} needs {order} rows, but {found} have cells{aside}; {ADVICE}")


def _crop_columns(rows: list[Row], order: int) -> list[Row]:
    if all(len(row.fields) == order for row in rows):
        return rows
    width = max(len(row.fields) for row in rows)
    written = [any(any(row.fields[at : at + 1]) for row in rows) for at in range(width)]
    kept = _without_margins(written, order)
    for line, fields in rows:
        if len(fields) <= kept[-1] if kept else len(fields) != order:
            raise InputError(f"line {line} has {len(fields)} cells, not {order}; {ADVICE}")
    return [Row(line, [fields[at] for at in kept or ()]) for line, fields in rows]


def _number(field: str, line: int) -> int:
    """A cell's number, or 0 if it is empty."""
    if match := NUMBER.fullmatch(field):
        return int(match[1])
    if (number := whole_number(field)) is not None and number >= -1 and "e" in field.lower():
        return max(number, 0)
    if BLANK.fullmatch(field) or field == "-1":
        return 0
    raise InputError(f"line {line}: {field[:20]!r} is not a whole number; {ADVICE}")
