"""Reads items from a spreadsheet's CSV: a header that names the columns, then one item a row.

The delimiter, the meaning of each column and the decimal mark are all inferred. Where a wrong guess
would silently change the answer, the file is refused instead.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice, product
from typing import Any, NamedTuple

from ...errors import InputError
from .raw_instance import MOST_ITEMS, Amount, RawInstance, copies_of, quoted

TITLE_ROWS = 50
"""How many rows may come above the header."""
DELIMITERS = "\t;|, "
HEADINGS = {
    "weight": ("weight", "wt", "mass", "size", "w"),
    "value": ("value", "profit", "val", "worth", "benefit", "price", "v", "p"),
    "copies": ("copies", "quantity", "qty", "count", "pieces", "stock", "available"),
    "name": ("name", "item", "object", "product", "description", "label"),
}
"""The headings by which each column is recognised, in order of preference."""

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
COMMENT = re.compile(r"\s*(#|//)\s*\w")
TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum):?", re.IGNORECASE)
CELL = re.compile(r"([$€£¥]?)\s*([0-9.,][0-9.,'\u2019\s]{0,60}?)\s*([$€£¥%]|[A-Za-z]{0,6})")
"""A number with its unit, in three groups: a currency sign, the digits and a suffix."""
WRITTEN_WITH = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,'\u2019\s][0-9]{3})+)(\.[0-9]*)?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.'\u2019\s][0-9]{3})+)(,[0-9]+)?"),
}
"""For each decimal mark, the numbers that can be written with it."""


class CsvRow(NamedTuple):
    line: int
    cells: list[str]


class Header(NamedTuple):
    line: int
    cells: list[str]
    delimiter: str
    columns: dict[str, int]
    """For each key of `HEADINGS` that was found, the index of its column."""

    def note(self) -> str:
        used = [f"{role} from {quoted(self.cells[at])}" for role, at in self.columns.items()]
        rest = [cell for at, cell in enumerate(self.cells) if at not in self.columns.values()]
        unused = ", ".join(quoted(cell) for cell in rest if cell)
        return f"Columns read: {', '.join(used)}{unused and f'; not used: {unused}'}."


def read(text: str) -> RawInstance | None:
    """The items below a header, or None if there is no header."""
    lines = io.StringIO(text, newline=None)
    header = _header(list(islice(lines, TITLE_ROWS)))
    if header is None:
        return None
    lines.seek(0)
    rows = list(islice(_item_rows(lines, header), MOST_ITEMS + 2))
    raw = RawInstance(notes=[header.note()])
    foot = rows.pop() if len(rows) > 1 and _is_total(rows[-1]) else None
    weights, values = (_numbers(rows, header, role) for role in ("weight", "value"))
    for (line, cells), weight, value in zip(rows, weights, values, strict=True):
        raw.add(weight, value, line)
        if "name" in header.columns:
            raw.names.append(" ".join(cells[header.columns["name"]].split()))
        if "copies" in header.columns:
            copies = cells[header.columns["copies"]]
            raw.copies.append(copies_of(copies, f"line {line}: the copies"))
    if foot:
        raw.notes.append(f"Line {foot.line} is read as totals, not as an item.")
    _refuse_totals(rows, raw)
    return raw


def _header(lines: list[str]) -> Header | None:
    """The last line before the items that names the columns. An earlier one may be a title."""
    header = None
    for line, content in enumerate(lines, 1):
        if COMMENT.match(content) or len(content) > csv.field_size_limit():
            continue
        if header and any(map(CELL.fullmatch, _cells(content, header.delimiter))):
            break
        for delimiter in DELIMITERS:
            cells = _cells(content, delimiter)
            columns = _columns(CsvRow(line, cells))
            if columns and (delimiter != " " or len(columns) == len(cells)):
                header = Header(line, cells, delimiter, columns)
                break
    return header


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line], delimiter, strict=False))]


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Any:
    unpadded = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _item_rows(lines: Iterable[str], header: Header) -> Iterator[CsvRow]:
    """The rows below the header, padded to its width, without comments or repeated headers."""
    reader = _reader(islice(lines, header.line, None), header.delimiter, strict=True)
    width, line = len(header.cells), header.line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * (width - len(row))
            remark = not cells[0] or COMMENT.match(cells[0])
            if any(cells[width:]) and not COMMENT.match(cells[0]):
                raise InputError(
                    f"line {line} has more cells than the header:"
                    f" quote any cell that holds {header.delimiter!r}"
                )
            if (any(cells[1:]) or not remark) and cells[:width] != header.cells:
                yield CsvRow(line, cells[:width])
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line}: a quotation mark is misplaced or never closed") from None


def _columns(header: CsvRow) -> dict[str, int] | None:
    """The index of each recognised column, or None if this row is not a header."""
    words = [
        [word.lower().removesuffix("s") for word in WORD.findall(cell)] for cell in header.cells
    ]
    columns: dict[str, int] = {}
    rivals = None
    for role, headings in HEADINGS.items():
        for heading in (heading.removesuffix("s") for heading in headings):
            free = [at for at in range(len(words)) if at not in columns.values()]
            exact = [at for at in free if words[at] == [heading]]
            found = exact or [at for at in free if len(heading) > 1 and heading in words[at]]
            if found:
                columns[role] = found[0]
                if found[1:] and role != "name":
                    rivals = role, *(quoted(header.cells[at]) for at in found[:2])
                break
    if not {"weight", "value"} <= columns.keys():
        return None
    if rivals:
        role, one, other = rivals
        raise InputError(f"line {header.line}: the {role} may be {one} or {other}: rename one")
    return columns


def _numbers(rows: list[CsvRow], header: Header, role: str) -> list[str]:
    """A column as plain decimals, with a decimal point and no unit or thousands separator."""
    cells = [row.cells[header.columns[role]] for row in rows]
    matches = [CELL.fullmatch(cell) for cell in cells]
    units = sorted({(match[1] + match[3]).lower() for match in matches if match})
    if len(units) > 1:
        both = " and ".join(repr(unit) if unit else "none" for unit in units[:2])
        raise InputError(f"the {role}s have different units, {both}: write them all in one")
    mark = _decimal_mark(rows, header)
    for at, match in enumerate(matches):
        if match and WRITTEN_WITH[mark].fullmatch(match[2]):
            cells[at] = re.sub(f"[^0-9{mark}]", "", match[2]).replace(mark, ".")
    return cells


def _decimal_mark(rows: list[CsvRow], header: Header) -> str:
    """Whether the file's decimal mark is a point or a comma.

    A number such as 1,5 or 2.25 settles it for the whole file. 1,234 alone might be either.
    """
    settled: dict[str, str] = {}
    doubtful = None
    for row, role in product(rows, ("weight", "value")):
        match = CELL.fullmatch(row.cells[header.columns[role]])
        if not match or not {".", ","} & set(match[2]):
            continue
        marks = [mark for mark, written in WRITTEN_WITH.items() if written.fullmatch(match[2])]
        place = f"{quoted(match[2])} on line {row.line}"
        if len(marks) == 1:
            settled.setdefault(marks[0], place)
        elif marks and ("," in match[2] or header.delimiter == ";"):
            doubtful = doubtful or place
    if len(settled) > 1:
        raise InputError(f"decimal points and commas are mixed: {' and '.join(settled.values())}")
    if doubtful and not settled:
        raise InputError(
            f"{doubtful} may be a decimal or thousands: save the numbers without thousands"
            " separators, and decimals with another number of places"
        )
    return next(iter(settled), ".")


def _is_total(row: CsvRow) -> bool:
    return bool(TOTAL.fullmatch(next(cell for cell in row.cells if cell)))


def _refuse_totals(rows: list[CsvRow], raw: RawInstance) -> None:
    """Refuse a row that looks like a sum, since as an item it would silently change the answer."""
    suspects = [row for row in rows if _is_total(row)]
    nameless = any(raw.names) and not raw.names[-1]
    if nameless and _ends_with_sum(raw.weights) and _ends_with_sum(raw.values):
        suspects.append(rows[-1])
    if suspects:
        raise InputError(f"line {suspects[0].line} looks like totals: delete it or rename the item")


def _ends_with_sum(amounts: list[Amount]) -> bool:
    *above, last = (Fraction(units, 10**places) for units, places in amounts)
    return sum(above) == last
