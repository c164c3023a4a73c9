"""Reads a spreadsheet's CSV: one item a row, below a header or in the order of `--columns`."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from statistics import multimode
from typing import Any, NamedTuple

from ....errors import InputError
from ....inputs.files import SkippedRun, quoted, skipped_note
from .headings import find_columns, is_capacity
from .numbers import is_number
from .raw_instance import MOST_COLUMNS, MOST_ITEMS, FileOptions, RawInstance, require_small_table
from .table import (
    FIGURES,
    Capacity,
    Table,
    TableRow,
    numbered_heading,
    stated_capacity,
    to_instance,
)
from .units import LONGEST_HEADING, is_unit

TITLE_ROWS = 50
"""How many rows may come above the header."""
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
    """With no header in the file, the line above the first item."""
    cells: list[str]
    delimiter: str
    columns: dict[str, int]
    is_written: bool = True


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
            if fits and _is_numbering(cells) and options.first_line != "item":
                if options.first_line != "header":
                    raise InputError(
                        f"line {line + 1} may number the columns, as pandas does: give --first-line"
                        " header or --first-line item"
                    )
            elif fits and all(
                is_number(cells[columns.index(each)]) for each in ("weight", "value")
            ):
                roles = {role: at for at, role in enumerate(columns) if role != "-"}
                names = list(map(numbered_heading, range(len(columns))))
                header = Header(line, names, delimiter, roles, is_written=False)
                return _read_below(header, text, options, top[:line])
    raise InputError(
        with_names(text, columns) or f"no line has the {len(columns)} columns {','.join(columns)}"
    )


def with_names(text: str, columns: list[str] | None) -> str | None:
    """What to say of a table without a header, whose rows hold text beside their two numbers."""
    top = [line for line in _top(text) if line.strip() and not COMMENT.match(line)]
    for delimiter in DELIMITERS:
        rows = [_cells(line, delimiter) for line in top[:3]]
        shapes = {tuple(map(is_number, row)) for row in rows}
        if len(shapes) != 1 or sum(shape := shapes.pop()) != 2 or all(shape):
            continue
        order = iter([each for each in columns or () if each in FIGURES] or FIGURES)
        roles = [next(order) if is_figure else "-" for is_figure in shape]
        roles[roles.index("-")] = "name"
        other = "" if columns else ", or with the value first, and give --capacity"
        return (
            f"its rows have {len(roles)} cells: name each, as in --columns {','.join(roles)}{other}"
        )
    return None


def no_header(text: str) -> str | None:
    """What to say of a table whose headings are not known. None if it has no headings."""
    top = [line for line in _top(text) if line.strip() and not COMMENT.match(line)]
    for above, below in pairwise(top):
        for delimiter in DELIMITERS:
            headings, cells = _cells(above, delimiter), _cells(below, delimiter)
            is_table = len(headings) == len(cells) and sum(map(is_number, cells)) >= 2
            if is_table and sum(map(bool, headings)) >= 2 and not any(map(is_number, headings)):
                return (
                    f"its headings are {', '.join(map(quoted, filter(None, headings)))}: say which"
                    " to take with --weight-column and --value-column"
                )
    return None


def _read_below(header: Header, text: str, options: FileOptions, titles: list[str]) -> RawInstance:
    skipped = [line for line, content in enumerate(titles, 1) if content.strip(DELIMITERS + "\n")]
    lengths: list[int] = []
    rows = list(_item_rows(text, header, skipped, lengths))
    if header.delimiter == ",":
        _refuse_split_numbers(rows, lengths, header)
    capacities = {}
    for line in skipped[:]:
        if line > len(titles):
            break
        if stated := _stated_capacity(titles[line - 1], header, line, len(rows)):
            capacities[line] = stated
            skipped.remove(line)
        else:
            _refuse_item_as_title(titles[line - 1], header, line)
    raw = to_instance(
        Table(header.cells, header.columns, rows, tuple(capacities.values())), options
    )
    raw.notes += [f"The capacity is read from line {line}." for line in capacities]
    raw.notes += skipped_note(skipped, "titles or comments")
    return raw


def _refuse_split_numbers(rows: list[TableRow], lengths: list[int], header: Header) -> None:
    """Refuse a row that is longer than most, and has a number in the column after its figures.

    An unquoted `1,200` or `1,5` makes two cells, which pushes the last figure into that column.
    """
    usual = min(multimode(lengths), default=0)
    spare = 1 + max(at for role, at in header.columns.items() if role != "name")
    for row, length in zip(rows, lengths, strict=True):
        if length > usual and spare < len(row.cells) and is_number(row.cells[spare]):
            raise InputError(
                f"{row.place} has more cells than other rows, so a comma may have split a number:"
                " put such a number in quotation marks, or give every row as many commas"
            )


def _refuse_item_as_title(content: str, header: Header, line: int) -> None:
    """Sorting a sheet can put items above its header. With no header, the first may be mistyped."""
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
    """Whether a row may number the columns, as pandas does."""
    return cells[0] in ("", "0") and cells[-2:] == [str(len(cells) - 2), str(len(cells) - 1)]


def _top(text: str) -> list[str]:
    top = islice(io.StringIO(text, newline=None), TITLE_ROWS)
    return [line if len(line) <= csv.field_size_limit() else "a long line" for line in top]


def _header(lines: list[str], options: FileOptions) -> Header | None:
    """The last line before the items that names the columns. An earlier one may be a title."""
    header = None
    for line, content in enumerate(lines, 1):
        if COMMENT.match(content) or (not header and REMARKED_NUMBERS.match(content)):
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
    """From a title such as `Capacity: 10` or `Capacity,10`, or the number of items and then it."""
    place, delimiter = f"line {line}", header.delimiter
    content = content.lstrip("#/ ").rstrip(DELIMITERS + "\n")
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
    """A line of too many cells is cut short, since it is only examined as a possible header."""
    cells = next(_reader([line], delimiter, strict=False))
    return [cell.strip() for cell in cells[: MOST_COLUMNS + 1]]


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Any:
    unpadded = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _item_rows(
    text: str, header: Header, skipped: list[int], lengths: list[int]
) -> Iterator[TableRow]:
    """The rows below the header, padded to its width, while `lengths` gets their own widths.

    The lines of comments and repeated headers are added to `skipped`.
    """
    lines = islice(io.StringIO(text, newline=None), header.line, None)
    reader = _reader(lines, header.delimiter, strict=True)
    width, line = len(header.cells), header.line + 1
    items, run = 0, SkippedRun()
    try:
        for row in reader:
            if not any(row):
                line = header.line + reader.line_num + 1
                continue
            cells = [cell.strip() for cell in row] + [""] * (width - len(row))
            if COMMENT.match(cells[0]):
                is_item = _is_numbered_item(cells, header, line)
            else:
                is_item = cells[:width] != header.cells and not all(map(RULE.fullmatch, cells))
            if is_item and any(cells[width:]):
                raise InputError(
                    f"line {line} has more cells than the {width} columns: give every column a"
                    f" heading, and quote any cell that holds {header.delimiter!r}"
                )
            if is_item:
                items += 1
                if items > MOST_ITEMS + TITLE_ROWS:
                    raise InputError(f"line {line}: more than the limit of {MOST_ITEMS:,} items")
                require_small_table(items, width)
                run.end()
                lengths.append(len(row))
                yield TableRow(f"line {line}", line, cells[:width])
            elif any(cells):
                skipped.append(line)
                run.add(line)
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line}: a quotation mark is misplaced or never closed") from None


def _is_numbered_item(cells: list[str], header: Header, line: int) -> bool:
    """Whether a row that begins like a comment is an item called such as `#1 fan`."""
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
