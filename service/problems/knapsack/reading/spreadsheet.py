"""Reads a spreadsheet's CSV: one item a row, below a header or in the order of `--columns`."""

import re
from itertools import pairwise, takewhile
from statistics import multimode
from typing import NamedTuple

from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.rows import NumberedLine, Row, SkippedLines, numbered_lines, split_cells, split_rows
from .headings import find_columns, is_capacity
from .numbers import is_number
from .raw_instance import MOST_COLUMNS, MOST_ITEMS, FileOptions, RawInstance, require_small_table
from .table import FIGURES, Capacity, Table, numbered_heading, stated_capacity, to_instance
from .units import LONGEST_HEADING, is_unit

TITLE_ROWS = 50
"""The number of lines at the top of a file in which the header is sought."""
LONGEST_TITLE = 2**17
SKIPPED = "titles or comments"
DELIMITERS = "\t;|, "
COMMENT = re.compile(r"\s*(#|//)\s*\w")
NUMBERED = re.compile(r"#[0-9]")
"""The start of a name such as `#1 fan`, rather than of a comment."""
REMARKED_NUMBERS = re.compile(r"[-+.,;\d\s]*\d[,;\s]*(#|//)")
SIZE_LINE = re.compile(r"\s*([0-9]{1,9})[,;\s]+([0-9.]+)[,;\s]*")
AFTER_LABEL = re.compile(r"\s*[:=]\s*|\s+(?=[$€£¥]?[0-9][^)]*$)")
RULE = re.compile(r"[-:=+`]*")
"""A cell of a line that Markdown draws, below a header or around a block."""


class Header(NamedTuple):
    line: int
    """The header's line or, if the file has no header, the line above the first item."""
    cells: list[str]
    delimiter: str
    columns: dict[str, int]
    is_written: bool = True


def read(text: str, options: FileOptions) -> RawInstance | None:
    """Read the items below a header, or return None if there is no header."""
    if header := _header(text, options):
        return _read_below(header, text, options)
    if options.named:
        wanted = ", ".join(map(quoted, options.named.values()))
        raise InputError(advice_on_headings(text) or f"it has no header with {wanted}")
    return None


def read_headerless(text: str, columns: list[str], options: FileOptions) -> RawInstance:
    """Read the items from the first line that has a cell for each column, and both numbers."""
    for line, content in _top_without_comments(text):
        for delimiter in DELIMITERS:
            cells = _cells(content, delimiter)
            fits = len(cells) >= len(columns) and not any(cells[len(columns) :])
            if fits and _is_numbering(cells) and options.first_line != "item":
                if options.first_line != "header":
                    raise InputError(
                        f"line {line} may number the columns, as pandas does: give --first-line"
                        " header or --first-line item"
                    )
            elif fits and all(is_number(cells[columns.index(role)]) for role in FIGURES):
                roles = {role: at for at, role in enumerate(columns) if role != "-"}
                names = list(map(numbered_heading, range(len(columns))))
                header = Header(line - 1, names, delimiter, roles, is_written=False)
                return _read_below(header, text, options)
    raise InputError(
        _advice_on_names(text, columns)
        or f"no line has the {len(columns)} columns {','.join(columns)}"
    )


def advice(text: str, columns: list[str] | None) -> str | None:
    """Say which options would make the text readable as a table, if it looks like one."""
    return advice_on_headings(text) or _advice_on_names(text, columns)


def _advice_on_names(text: str, columns: list[str] | None) -> str | None:
    """Suggest --columns for a table with no header, whose rows hold text beside two numbers."""
    top = _top_without_comments(text)[:3]
    for delimiter in DELIMITERS:
        rows = [_cells(content, delimiter) for _, content in top]
        shapes = {tuple(map(is_number, row)) for row in rows}
        shape = shapes.pop() if len(shapes) == 1 else ()
        if sum(shape) != 2 or all(shape):
            continue
        order = iter([each for each in columns or () if each in FIGURES] or FIGURES)
        roles = [next(order) if is_figure else "-" for is_figure in shape]
        roles[roles.index("-")] = "name"
        other = "" if columns else ", or with the value first, and give --capacity"
        return (
            f"its rows have {len(roles)} cells: name each, as in --columns {','.join(roles)}{other}"
        )
    return None


def advice_on_headings(text: str) -> str | None:
    """List the headings of a table in which none is known. Return None if it has no headings."""
    for (_, above), (_, below) in pairwise(_top_without_comments(text)):
        for delimiter in DELIMITERS:
            headings, cells = _cells(above, delimiter), _cells(below, delimiter)
            is_table = len(headings) == len(cells) and sum(map(is_number, cells)) >= 2
            if is_table and sum(map(bool, headings)) >= 2 and not any(map(is_number, headings)):
                return (
                    f"its headings are {', '.join(map(quoted, filter(None, headings)))}: say which"
                    " to take with --weight-column and --value-column"
                )
    return None


def _read_below(header: Header, text: str, options: FileOptions) -> RawInstance:
    skipped = SkippedLines()
    rows = _item_rows(text, header, skipped)
    last_title = header.line - 1 if header.is_written else header.line
    capacities = []
    for line, content in _top(text, last_title):
        if stated := _stated_capacity(content, header, line, len(rows)):
            capacities.append(stated)
        elif content.strip(DELIMITERS):
            _refuse_item_as_title(content, header, line)
            skipped.add([line], SKIPPED)
    raw = to_instance(Table(header.cells, header.columns, rows, tuple(capacities)), options)
    raw.notes += [f"The capacity is read from {each.place}." for each in capacities]
    raw.notes += skipped.notes()
    return raw


def _refuse_split_numbers(rows: list[Row], header: Header) -> None:
    """Refuse a row that is longer than most, and has a number in the column after its figures.

    An unquoted `1,200` or `1,5` makes two cells, which pushes the last figure into that column.
    """
    usual = min(multimode(len(row.cells) for row in rows), default=0)
    spare = 1 + max(at for role, at in header.columns.items() if role != "name")
    for row in rows:
        if len(row.cells) > max(usual, spare) and is_number(row.cells[spare]):
            raise InputError(
                f"{row.place} has more cells than other rows, so a comma may have split a number:"
                " put such a number in quotation marks, or give every row as many commas"
            )


def _refuse_item_as_title(content: str, header: Header, line: int) -> None:
    """Refuse an item that sorting has put above the header, or a mistyped first item."""
    cells = _cells(content, header.delimiter)
    if COMMENT.match(content) or len(cells) != len(header.cells) or _is_numbering(cells):
        return
    figures = sum(is_number(cells[header.columns[role]]) for role in FIGURES)
    if figures == 2 or (figures and not header.is_written and header.delimiter != " "):
        fault = "is above the header" if header.is_written else "lacks its weight or value"
        raise InputError(
            f"line {line} looks like an item, but {fault}: mend it, or begin it with # to skip it"
        )


def _is_numbering(cells: list[str]) -> bool:
    """Tell whether a row may number the columns, as pandas does."""
    return cells[0] in ("", "0") and cells[-2:] == [str(len(cells) - 2), str(len(cells) - 1)]


def _top(text: str, last: int = TITLE_ROWS) -> list[NumberedLine]:
    top = takewhile(lambda each: each[0] <= last, numbered_lines(text))
    return [(at, line if len(line) < LONGEST_TITLE else "a long line") for at, line in top]


def _top_without_comments(text: str) -> list[NumberedLine]:
    return [(at, line) for at, line in _top(text) if line.strip() and not COMMENT.match(line)]


def _header(text: str, options: FileOptions) -> Header | None:
    """Find the last line above the items that names the columns. An earlier one is a title."""
    header = None
    for line, content in _top_without_comments(text):
        if not header and REMARKED_NUMBERS.match(content):
            continue
        if header and any(map(is_number, _cells(content, header.delimiter))):
            break
        for delimiter in DELIMITERS:
            cells = _cells(content, delimiter)
            try:
                columns = find_columns(cells, options.named)
            except InputError as error:
                if delimiter == " ":  # It is more likely a sentence.
                    continue
                raise InputError(f"line {line}: {error}") from None
            if columns and (delimiter != " " or len(columns) == len(cells) or options.named):
                header = Header(line, cells, delimiter, columns)
                break
    return header


def _stated_capacity(content: str, header: Header, line: int, items: int) -> Capacity | None:
    """Read a title such as `Capacity: 10`, or one with the number of items and the capacity."""
    place, delimiter = f"line {line}", header.delimiter
    content = content.lstrip("#/ ").rstrip(DELIMITERS)
    if len(content) > LONGEST_HEADING:
        return None
    if (sized := SIZE_LINE.fullmatch(content)) and int(sized[1]) == items:
        return Capacity(place, "", sized[2])
    cells = [cell for cell in _cells(content, delimiter) if cell] if delimiter != " " else []
    if not _is_capacity_line(cells):
        cells = AFTER_LABEL.split(content.strip(DELIMITERS + '"'), maxsplit=1)
    return stated_capacity(place, cells)[0] if _is_capacity_line(cells) else None


def _is_capacity_line(cells: list[str]) -> bool:
    if len(cells) < 2:
        return False
    return is_capacity(cells[0]) and is_number(cells[1]) and all(map(is_unit, cells[2:]))


def _cells(line: str, delimiter: str) -> list[str]:
    """Split a line that may be the header. One cell past the limit shows that it is too wide."""
    return split_cells(line, delimiter)[: MOST_COLUMNS + 1]


def _item_rows(text: str, header: Header, skipped: SkippedLines) -> list[Row]:
    """Return the rows of the items below the header, padded or cut to its width."""
    below = (each for each in numbered_lines(text) if each[0] > header.line)
    rows, width = [], len(header.cells)
    for row in split_rows(below, header.delimiter, strict=True):
        is_item = _is_item(row, header)
        skipped.count(row.line, is_data=is_item)
        if not is_item:
            skipped.add([row.line], SKIPPED)
            continue
        rows.append(row)
        if len(rows) > MOST_ITEMS + TITLE_ROWS:
            raise InputError(f"{row.place}: more than the limit of {MOST_ITEMS:,} items")
        require_small_table(len(rows), width)
    if header.delimiter == ",":
        _refuse_split_numbers(rows, header)
    for row in rows:
        if len(row.cells) != width:
            row.cells[:] = (row.cells + [""] * width)[:width]
    return rows


def _is_item(row: Row, header: Header) -> bool:
    """Tell an item from a comment, a ruled line or the header repeated."""
    width = len(header.cells)
    cells = row.cells + [""] * (width - len(row.cells))
    if COMMENT.match(cells[0]):
        return _is_numbered_item(cells, header, row.line)
    if cells[:width] == header.cells or all(map(RULE.fullmatch, cells)):
        return False
    if any(cells[width:]):
        raise InputError(
            f"{row.place} has more cells than the {width} columns: give every column a heading,"
            f" and quote any cell that holds {header.delimiter!r}"
        )
    return True


def _is_numbered_item(cells: list[str], header: Header, line: int) -> bool:
    """Tell whether a row that begins like a comment is an item with a name like `#1 fan`."""
    figures = [is_number(cells[header.columns[role]]) for role in FIGURES]
    if any(cells[len(header.cells) :]):
        return False
    if NUMBERED.match(cells[0]) and 0 not in (header.columns[role] for role in FIGURES):
        return any(figures)
    if all(figures):
        raise InputError(
            f"line {line} may be a comment or an item: delete the line, or the mark at its start"
        )
    return False
