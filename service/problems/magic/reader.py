"""Reads a part-filled square from a file, typed by hand or saved from a spreadsheet.

Comments, titles and ruled lines are skipped, the other lines are split into cells, and empty
margins are cropped. An empty cell could belong to the square or to its margin, so a file is refused
unless the order leaves only one reading.
"""

import json
import os
import re
from collections.abc import Sequence

from ...contract.cells import Cell
from ...errors import InputError
from ...inputs.files import read_text
from ...inputs.json_text import json_values
from ...inputs.rows import (
    SPACES,
    Row,
    SkippedLines,
    are_counted,
    bare_cells,
    numbered_lines,
    split_cells,
    whole_number,
)

MOST_MEGABYTES = 1
DELIMITERS = "|;\t,"
"""The delimiters in order of preference. If the rows have none, spaces divide the cells."""
DECORATION = str.maketrans("│┃║", "|||", "[]")

BLANK = re.compile(r"[._?*·xX–-]{0,2}")
"""An empty cell."""
NULL = re.compile(r"\b(None|null)\b")
NOT_A_NUMBER = re.compile(r"\b(nan|inf)\b", re.IGNORECASE)
RULE = re.compile(r"(?=.*(---|===|```|\+-|[─━═]))[-=+|:`\s\u2500-\u257f]+")
"""A ruled line of a table, or a Markdown fence."""
TITLE = re.compile(r"^\W*(?![xX]+\b)[^\W\d_]|[^\W\d_]{3}")
"""Text that begins with a letter, other than the x of an empty cell, or that holds a word."""
ADVICE = "write 0 or . in every empty cell"


def read_grid(path: str | os.PathLike[str], order: int) -> tuple[list[tuple[Cell, int]], list[str]]:
    """Return the filled cells of a file, and a note of the lines that are not its rows."""
    text, skipped = read_text(path, MOST_MEGABYTES), SkippedLines()
    try:
        if (rows := _json_rows(text)) is not None:
            rows = _crop_rows(rows, [], order)
        else:
            rows = _text_rows(text, order, skipped)
        grid = [[_number(cell, row.line) for cell in row.cells] for row in rows]
        return filled_cells(grid, order), skipped.notes()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def filled_cells(grid: Sequence[Sequence[int | None]], order: int) -> list[tuple[Cell, int]]:
    if len(grid) != order or any(len(row) != order for row in grid):
        raise InputError(f"the grid must be {order} rows of {order} cells")
    return [((r, c), n) for r, row in enumerate(grid) for c, n in enumerate(row) if n]


def _json_rows(text: str) -> list[Row] | None:
    """Read JSON with a list of rows or of cells, perhaps in an object. Other text gives None."""
    try:
        values = json_values(text, json_lines=False)
    except json.JSONDecodeError:
        return None
    value = values[0][1] if values else None
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list)]
        if len(lists) != 1:
            raise InputError(f"its JSON has {len(lists)} lists: keep just the one with the square")
        (value,) = lists
    if not isinstance(value, list):
        return None
    rows = value if all(isinstance(each, list) for each in value) else [value]
    return [Row(1, [str(0 if cell in (None, "") else cell) for cell in row]) for row in rows]


def _text_rows(text: str, order: int, skipped: SkippedLines) -> list[Row]:
    """Return the rows of the square, and add every other line to `skipped`."""
    lines, titles = {}, []
    for number, whole in numbered_lines(text):
        line = NULL.sub("0", bare_cells(whole)).translate(DECORATION).strip(" ")
        if TITLE.search(NOT_A_NUMBER.sub("0", line)):
            titles.append(number)
        elif line and not RULE.fullmatch(line):
            lines[number] = line
        skipped.count(number, is_data=number in lines)
    body = "".join(lines.values())
    delimiter = next((mark for mark in DELIMITERS if mark in body), SPACES)
    rows = [Row(number, _cells(line, delimiter)) for number, line in lines.items()]
    _refuse_list_of_cells(rows, order)
    rows = _crop_columns(_crop_rows(_without_labels(rows, order), titles, order), order)
    written = {number for number, line in numbered_lines(text) if not line.isspace()}
    skipped.add(written - {row.line for row in rows}, "no row of the square")
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == "|" and line[0] == line[-1] == "|":
        line = line[1:-1]
    return [word for cell in split_cells(line, delimiter) for word in cell.split() or [""]]


def _refuse_list_of_cells(rows: list[Row], order: int) -> None:
    """Refuse a file with a row, a column and a number on each line, perhaps below its sizes."""
    rows = [row for row in rows if any(row.cells)]
    triples = [row.cells for row in (rows[1:] if rows and len(rows[0].cells) < 3 else rows)]
    places = {str(at) for at in range(order + 1)}
    fits = [len(each) == 3 and {*each[:2]} <= places and each[2].isdecimal() for each in triples]
    if not fits or not all(fits):
        return
    numbers = [cell for each in triples for cell in each if cell != "0"]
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
    """Drop the numbers of the columns and of the rows, as pandas writes them."""
    if order < 3 or len(rows) < order:  # From order 3 on, no line of a magic square counts up.
        return rows
    top = [cell for cell in rows[0].cells if cell]
    if len(rows) > order == len(top) and are_counted(top):
        rows = rows[1:]
    is_wide = len(rows) == order and all(len(row.cells) == order + 1 for row in rows)
    if is_wide and are_counted([row.cells[0] for row in rows]):
        return [Row(row.line, row.cells[1:]) for row in rows]
    return rows


def _without_margins(written: Sequence[bool], order: int) -> Sequence[int] | None:
    """Return the indices of the rows, or columns, of the square, or None if they are in doubt.

    `written` says which of them have anything in them.
    """
    used = [index for index, has_writing in enumerate(written) if has_writing]
    if len(used) == order:
        return used
    if used and used[-1] - used[0] + 1 == order:
        return range(used[0], used[-1] + 1)
    return None


def _crop_rows(rows: list[Row], titles: list[int], order: int) -> list[Row]:
    if len(rows) == 1 and len(rows[0].cells) == order * order:
        line, cells, _ = rows[0]
        return [Row(line, cells[at : at + order]) for at in range(0, len(cells), order)]
    if kept := _without_margins([any(row.cells) for row in rows], order):
        return [rows[index] for index in kept]
    # With a title this is unsafe: the title may be a mistyped row, and an empty row just a gap.
    if len(rows) == order and not titles:
        return rows
    aside = f" (line {titles[0]} is not numbers)" if titles else ""
    found = sum(any(row.cells) for row in rows)
    raise InputError(f"order {order} needs {order} rows, but {found} have cells{aside}; {ADVICE}")


def _crop_columns(rows: list[Row], order: int) -> list[Row]:
    if all(len(row.cells) == order for row in rows):
        return rows
    width = max(len(row.cells) for row in rows)
    written = [any(any(row.cells[at : at + 1]) for row in rows) for at in range(width)]
    kept = _without_margins(written, order)
    for row in rows:
        fits = len(row.cells) > kept[-1] if kept else len(row.cells) == order
        if not fits:
            raise InputError(f"{row.place} has {len(row.cells)} cells, not {order}; {ADVICE}")
    return [Row(row.line, [row.cells[at] for at in kept or ()]) for row in rows]


def _number(cell: str, line: int) -> int:
    """Return a cell's number, or 0 if it is empty."""
    number = whole_number(cell.replace(",", "."))
    if number == -1 or BLANK.fullmatch(cell):
        return 0
    if number is not None and number >= 0:
        return number
    raise InputError(f"line {line}: {cell[:20]!r} is not a whole number; {ADVICE}")
