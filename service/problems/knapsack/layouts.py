"""The layouts in which collections of knapsack instances are published."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ...errors import InputError
from . import spreadsheet
from .items import ANY_NUMBER
from .listing import MOST_ITEMS, Listing, amount, quoted

MOST_INSTANCES = 100_000
LONGEST_LINE = 4 * MOST_ITEMS
"""Enough for a row of flags, one for each item."""
PREAMBLE = 50
"""How many lines may come before the one that tells the layout."""

VALUE_FIRST, WEIGHT_FIRST = "value,weight", "weight,value"
FIELD = re.compile(r'[^\s,;"]+')
SETTING = re.compile(r"([a-z]+)\s*[:=\s]\s*(\S+)")
INVISIBLE = str.maketrans("", "", "\ufeff\u200b\x1a")


class Row(NamedTuple):
    line: int
    fields: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.fields)

    @property
    def numeric(self) -> bool:
        return self.fields[0][0] in "0123456789+-."

    def setting(self) -> tuple[str, str]:
        """The key and the value of a row such as `n 50` or `c: 995`, or two empty texts."""
        match = None if self.numeric else SETTING.fullmatch(self.text.lower())
        return (match[1], match[2]) if match else ("", "")

    def unexpected(self, wanted: str) -> InputError:
        return InputError(f"line {self.line}: expected {wanted}, not {quoted(self.text)}")


def read(text: str, columns: str | None) -> Iterator[Listing]:
    """The instances of a file, in whichever layout it has."""
    text = text.translate(INVISIBLE)
    rows = _rows(text)
    top = list(islice(rows, PREAMBLE))
    rows = chain(top, rows)
    if any(row.text.lower() == "begin data" for row in top):
        yield _ukp(rows, columns or WEIGHT_FIRST)
    elif sheet := spreadsheet.read(text):
        if columns:
            raise InputError("its header names the columns: leave out --columns")
        yield sheet
    elif {"n", "c"} <= {row.setting()[0] for row in top}:
        yield from _batch(rows, columns or VALUE_FIRST)
    else:
        yield _bare(rows, columns)


def _rows(text: str) -> Iterator[Row]:
    """The lines that are neither blank nor comments, split at spaces, commas and semicolons."""
    for line, content in enumerate(io.StringIO(text, newline=None), 1):
        if len(content) > LONGEST_LINE:
            raise InputError(f"line {line} is over the limit of {LONGEST_LINE:,} characters")
        fields = FIELD.findall(content.partition("#")[0])
        if fields and not fields[0].startswith("//"):
            yield Row(line, fields)


def _size(text: str, line: int) -> int:
    size, places = amount(text, f"line {line}: the number of items")
    if places:
        raise InputError(f"line {line}: the number of items is {text}, which is not whole")
    if size > MOST_ITEMS:
        raise InputError(f"line {line}: {size:,} items are over the limit of {MOST_ITEMS:,}")
    return size


def _add(listing: Listing, pair: list[str], columns: str, line: int) -> None:
    weight, value = pair if columns == WEIGHT_FIRST else reversed(pair)
    listing.add(weight, value, line)


def _settle(listing: Listing, size: int | None, columns: str) -> Listing:
    """Hold the rows against the number announced, so that a file cut short is noticed."""
    if size is None:
        raise InputError("the line that gives the number of items is missing")
    if size != len(listing.weights):
        raise InputError(f"{size} items are announced, but {len(listing.weights)} are listed")
    listing.notes.append(f"Columns read as {columns.replace(',', ', ')}.")
    return listing


def _ukp(rows: Iterator[Row], columns: str) -> Listing:
    """`n:` or `m:`, `c:`, `begin data`, pairs, `end data`, and then anything."""
    listing, size = Listing(copies=[ANY_NUMBER]), None
    for row in rows:
        key, given = row.setting()
        if key in ("n", "m"):
            size = _size(given, row.line)
        elif key == "c":
            listing.capacity = amount(given, f"line {row.line}: the capacity")
        elif (key, given) == ("begin", "data"):
            break
    for row in rows:
        if row.text.lower().startswith("end data"):
            if any(later.text.lower() == "begin data" for later in rows):
                raise InputError("there is a second 'begin data': keep one instance in a file")
            return _settle(listing, size, columns)
        if len(row.fields) != 2:
            raise row.unexpected(columns)
        _add(listing, row.fields, columns, row.line)
    raise InputError("'end data' is missing: the file may be cut short")


def _batch(rows: Iterator[Row], columns: str) -> Iterator[Listing]:
    """Blocks of a name, `n`, `c`, `z`, `time`, rows of `index,value,weight,flag` and a rule."""
    for number, block in enumerate(_blocks(rows)):
        if number == MOST_INSTANCES:
            raise InputError(f"more than the limit of {MOST_INSTANCES:,} instances")
        try:
            listing = _block(block, columns)
        except InputError as error:
            listing = Listing(error=str(error))
        first = block[0]
        listing.title = None if first.numeric or first.setting()[0] == "n" else first.text
        listing.line = first.line
        yield listing


def _blocks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """A block ends at its rule or, where that is missing, at the name above the next `n`."""
    block: list[Row] = []
    begun = False
    for row in rows:
        if row.fields[0].startswith("---"):
            if block:
                yield block
            block, begun = [], False
            continue
        if row.setting()[0] == "n":
            if begun:
                name = [] if block[-1].numeric or len(block) == 1 else [block.pop()]
                yield block
                block = name
            begun = True
        if len(block) > MOST_ITEMS + PREAMBLE:
            raise InputError(f"line {row.line}: more than the limit of {MOST_ITEMS:,} items")
        block.append(row)
    if block:
        yield block


def _block(block: list[Row], columns: str) -> Listing:
    listing, size, width = Listing(), None, 0
    for row in block:
        key, given = row.setting()
        if key == "n":
            size = _size(given, row.line)
        elif key == "c":
            listing.capacity = amount(given, f"line {row.line}: the capacity")
        elif width or (row.numeric and size is not None):
            width = width or len(row.fields)
            flagged = len(row.fields) == 4 and row.fields[3] in ("0", "1")
            if len(row.fields) != width or not (flagged or width == 3):
                raise row.unexpected(f"index,{columns},flag")
            _add(listing, row.fields[1:3], columns, row.line)
    return _settle(listing, size, columns)


def _bare(rows: Iterator[Row], columns: str | None) -> Listing:
    """Numbers alone: `n`, and the capacity beside it, below it or after the n rows."""
    head = next((row for row in rows if row.numeric), None)
    if head is None or len(head.fields) > 2:
        raise InputError(
            "expected a first line with the number of items and the capacity,"
            " or a header with the columns weight and value"
        )
    listing, size = Listing(), _size(head.fields[0], head.line)
    if head.line > 1:
        listing.notes.append(f"The number of items is read from line {head.line}.")
    body = list(islice(rows, size + 3))
    if len(head.fields) == 2:
        stated, width = Row(head.line, head.fields[1:]), 2
    else:
        lone = next((row for row in (*body[:1], *body[::-1]) if len(row.fields) == 1), None)
        if lone is None:
            raise InputError("no line holds the capacity alone: the file may be cut short")
        body.remove(lone)
        stated, width = lone, 3 if body and len(body[0].fields) == 3 else 2
        if width == 2 and not columns:
            raise InputError(
                "this layout occurs with either column first:"
                f" give --columns {VALUE_FIRST} or --columns {WEIGHT_FIRST}"
            )
    listing.capacity = amount(stated.text, f"line {stated.line}: the capacity")
    columns = columns or VALUE_FIRST
    if len(body) == size + 1 and _is_flags(body[-1], size):
        listing.notes.append(f"The flags on line {body.pop().line} are not used.")
    for row in body[:size]:
        if len(row.fields) != width:
            raise row.unexpected(columns if width == 2 else f"id,{columns}")
        _add(listing, row.fields[-2:], columns, row.line)
    if width == 3:
        _check_ids(body[:size])
    if len(body) > size:
        raise body[size].unexpected(f"the end after the {size} items announced")
    return _settle(listing, size, columns)


def _is_flags(row: Row, size: int) -> bool:
    return len(row.fields) == size and set(row.fields) <= {"0", "1"}


def _check_ids(rows: list[Row]) -> None:
    """Three columns might also be value, weight and copies, so the first must number the rows."""
    ids = {row.fields[0] for row in rows}
    if not any(ids == set(map(str, range(first, first + len(rows)))) for first in (0, 1)):
        raise InputError("the first of three columns must number the items, from 0 or from 1")
