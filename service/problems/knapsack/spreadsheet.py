"""Reads a spreadsheet's CSV: one item a row, below a header or in the order of `--columns`."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

from ...errors import InputError
from ..files import quoted, skipped_note
from .headings import find_columns, is_capacity, units_in
from .numbers import CELL, plain_numbers
from .raw_instance import MOST_ITEMS, NUMBER, Amount, FileOptions, RawInstance, amount
from .table import Table, TableRow, to_instance

TITLE_ROWS = 50
"""How many rows may come above the header."""
DELIMITERS = "\t;|, "
COMMENT = re.compile(r"\s*(#|//)\s*\w")
REMARKED_NUMBERS = re.compile(r"[-+.,;\d\s]*\d[,;\s]*(#|//)")
SIZE_LINE = re.compile(r"\s*([0-9]{1,9})[,;\s]+([0-9.]+)[,;\s]*")
RULE = re.compile(r"[-:=+`]*")
"""A cell of a line that Markdown draws, below a header or around a block."""


class Header(NamedTuple):
    line: int
    """With no header in the file, the line above the first item."""
    cells: list[str]
    delimiter: str
    columns: dict[str, int]


def read(text: str, options: FileOptions) -> RawInstance | None:
    """The items below a header, or None if there is no header."""
    top = _top(text)
    if header := _header(top, options):
        return _read_below(header, text, options, titles=top[: header.line - 1])
    if options.named:
        wanted = ", ".join(map(quoted, options.named.values()))
        raise InputError(no_header(text) or f"it has no header with {wanted}")
    return None


def read_headerless(text: str, columns: list[str], options: FileOptions) -> RawInstance:
    """The items start at the first line that has a cell for each column, and the two numbers."""
    top = _top(text)
    for line, content in enumerate(top):
        for delimiter in DELIMITERS if not COMMENT.match(content) else "":
            cells = _cells(content, delimiter)
            fits = len(cells) >= len(columns) and not any(cells[len(columns) :])
            is_numbering = cells[-2:] == [str(len(columns) - 2), str(len(columns) - 1)]
            if fits and is_numbering and cells[0] in ("", "0") and options.first_line != "item":
                if options.first_line != "header":
                    raise InputError(
                        f"line {line + 1} may number the columns, as pandas does: give --first-line"
                        " header or --first-line item"
                    )
            elif fits and all(
                _is_number(cells[columns.index(each)]) for each in ("weight", "value")
            ):
                roles = {role: at for at, role in enumerate(columns) if role != "-"}
                names = [f"column {at}" for at in range(1, len(columns) + 1)]
                return _read_below(Header(line, names, delimiter, roles), text, options, top[:line])
    raise InputError(f"no line has the {len(columns)} columns {','.join(columns)}")


def no_header(text: str) -> str | None:
    """What to say of a table whose headings are not known. None if it has no headings."""
    top = [line for line in _top(text) if line.strip() and not COMMENT.match(line)]
    for above, below in pairwise(top):
        for delimiter in DELIMITERS:
            headings, cells = _cells(above, delimiter), _cells(below, delimiter)
            is_table = len(headings) == len(cells) and sum(map(_is_number, cells)) >= 2
            if is_table and sum(map(bool, headings)) >= 2 and not any(map(_is_number, headings)):
                return (
                    f"its headings are {', '.join(map(quoted, filter(None, headings)))}: say which"
                    " to take with --weight-column and --value-column"
                )
    return None


def _read_below(header: Header, text: str, options: FileOptions, titles: list[str]) -> RawInstance:
    skipped = [line for line, content in enumerate(titles, 1) if content.strip(DELIMITERS + "\n")]
    rows = list(islice(_item_rows(text, header, skipped), MOST_ITEMS + TITLE_ROWS))
    raw = to_instance(Table(header.cells, header.columns, rows, header.delimiter == ";"), options)
    for line, content in enumerate(titles, 1):
        capacity = _stated_capacity(content, header, line, rows)
        if capacity and not raw.capacity:
            raw.capacity = capacity
            raw.notes.append(f"The capacity is read from line {line}.")
            skipped.remove(line)
        elif capacity and capacity != raw.capacity:
            raise InputError(f"line {line} has another capacity, and only one is supported")
    raw.notes += skipped_note(skipped, "titles or comments")
    return raw


def _top(text: str) -> list[str]:
    top = islice(io.StringIO(text, newline=None), TITLE_ROWS)
    return [line if len(line) <= csv.field_size_limit() else "a long line" for line in top]


def _header(lines: list[str], options: FileOptions) -> Header | None:
    """The last line before the items that names the columns. An earlier one may be a title."""
    header = None
    for line, content in enumerate(lines, 1):
        if COMMENT.match(content) or (not header and REMARKED_NUMBERS.match(content)):
            continue
        if header and any(map(_is_number, _cells(content, header.delimiter))):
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


def _stated_capacity(
    content: str, header: Header, line: int, rows: list[TableRow]
) -> Amount | None:
    """From a title such as `Capacity: 10` or `Capacity,10`, or the number of items and then it."""
    if (sized := SIZE_LINE.fullmatch(content)) and int(sized[1]) == len(rows):
        return amount(sized[2], f"line {line}: the capacity")
    content, delimiter = content.lstrip("#/ "), header.delimiter
    cells = [cell for cell in _cells(content, delimiter) if cell] if delimiter != " " else []
    if len(cells) != 2:
        cells = re.split(r"\s*[:=]\s*|\s+(?=[0-9])", content.strip(DELIMITERS + '\n"'), maxsplit=1)
    if len(cells) != 2 or not is_capacity(cells[0]) or not _is_number(cells[1]):
        return None
    if (match := CELL.fullmatch(cells[1])) and match[3]:
        at = header.columns["weight"]
        about_weights = " ".join([header.cells[at], *(row.cells[at] for row in rows[:1])])
        if units_in(about_weights) - units_in(match[3]):  # Nothing here converts them.
            return None
    ((text,),) = plain_numbers(
        {"weight": [(f"line {line}", cells[1])]}, points_may_group=delimiter == ";"
    )
    return amount(text, f"line {line}: the capacity")


def _is_number(cell: str) -> bool:
    return bool(CELL.fullmatch(cell) or NUMBER.fullmatch(cell.removeprefix("-")))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line], delimiter, strict=False))]


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Any:
    unpadded = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _item_rows(text: str, header: Header, skipped: list[int]) -> Iterator[TableRow]:
    """The rows below the header, padded to its width. Comments and repeated headers are skipped."""
    lines = islice(io.StringIO(text, newline=None), header.line, None)
    reader = _reader(lines, header.delimiter, strict=True)
    width, line = len(header.cells), header.line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * (width - len(row))
            if COMMENT.match(cells[0]):  # Or an item that is called such as `#1 fan`.
                figures = (cells[header.columns[role]] for role in ("weight", "value"))
                is_item = all(map(_is_number, figures)) and not any(cells[width:])
            else:
                is_item = cells[:width] != header.cells and not all(map(RULE.fullmatch, cells))
            if is_item and any(cells[width:]):
                raise InputError(
                    f"line {line} has more cells than the {width} columns: give every column a"
                    f" heading, and quote any cell that holds {header.delimiter!r}"
                )
            if is_item:
                yield TableRow(f"line {line}", line, cells[:width])
            elif any(cells):
                skipped.append(line)
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line}: a quotation mark is misplaced or never closed") from None
