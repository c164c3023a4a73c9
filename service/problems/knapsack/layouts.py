"""Recognises and parses the file layouts in which knapsack instances are published.

There are four, told apart by a file's first lines: the `.ukp` layout with its `begin data`, a
spreadsheet with a header (see `spreadsheet.py`), a batch of sections with `n` and `c` lines, and
plain numbers. docs/problems/knapsack.md shows each.
"""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ...errors import InputError
from . import spreadsheet
from .items import ANY_NUMBER
from .raw_instance import MOST_ITEMS, RawInstance, amount, quoted

MOST_INSTANCES = 100_000
LONGEST_LINE = 4 * MOST_ITEMS
"""Enough for a row of flags, one for each item."""
PREAMBLE = 50
"""How many rows at the top of a file are examined to recognise its layout."""

VALUE_FIRST, WEIGHT_FIRST = "value,weight", "weight,value"
FIELD = re.compile(r'[^\s,;"]+')
SETTING = re.compile(r"([a-z]+)\s*[:=\s]\s*(\S+)")
INVISIBLE = str.maketrans("", "", "\ufeff\u200b\x1a")
"""Deletes byte order marks, zero-width spaces and the end-of-file mark of DOS."""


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
        """The key and the value of a row such as `n 50` or `c: 995`, or two empty strings."""
        match = None if self.numeric else SETTING.fullmatch(self.text.lower())
        return (match[1], match[2]) if match else ("", "")

    def unexpected(self, wanted: str) -> InputError:
        return InputError(f"line {self.line}: expected {wanted}, not {quoted(self.text)}")


def read(text: str, columns: str | None) -> Iterator[RawInstance]:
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
        yield _numbers_only(rows, columns)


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


def _add(raw: RawInstance, pair: list[str], columns: str, line: int) -> None:
    weight, value = pair if columns == WEIGHT_FIRST else reversed(pair)
    raw.add(weight, value, line)


def _finish(raw: RawInstance, size: int | None, columns: str) -> RawInstance:
    """Check the rows against the number announced, so that a file cut short is noticed."""
    if size is None:
        raise InputError("the line that gives the number of items is missing")
    if size != len(raw.weights):
        raise InputError(f"{size} items are announced, but {len(raw.weights)} are listed")
    raw.notes.append(f"Columns read as {columns.replace(',', ', ')}.")
    return raw


def _ukp(rows: Iterator[Row], columns: str) -> RawInstance:
    """Read `n:` or `m:`, `c:`, and the pairs between `begin data` and `end data`."""
    raw, size = RawInstance(copies=[ANY_NUMBER]), None
    for row in rows:
        key, given = row.setting()
        if key in ("n", "m"):
            size = _size(given, row.line)
        elif key == "c":
            raw.capacity = amount(given, f"line {row.line}: the capacity")
        elif (key, given) == ("begin", "data"):
            break
    for row in rows:
        if row.text.lower().startswith("end data"):
            if any(later.text.lower() == "begin data" for later in rows):
                raise InputError("there is a second 'begin data': keep one instance in a file")
            return _finish(raw, size, columns)
        if len(row.fields) != 2:
            raise row.unexpected(columns)
        _add(raw, row.fields, columns, row.line)
    raise InputError("'end data' is missing: the file may be cut short")


def _batch(rows: Iterator[Row], columns: str) -> Iterator[RawInstance]:
    """Read one instance from each section. A section that is wrong is kept with its error.

    A section has a name, the lines `n`, `c`, `z` and `time`, rows of `index,value,weight,flag`, and
    a line of dashes. The optimum `z`, the time and the flags are not used.
    """
    for number, section in enumerate(_sections(rows)):
        if number == MOST_INSTANCES:
            raise InputError(f"more than the limit of {MOST_INSTANCES:,} instances")
        try:
            raw = _section(section, columns)
        except InputError as error:
            raw = RawInstance(error=str(error))
        first = section[0]
        raw.title = None if first.numeric or first.setting()[0] == "n" else first.text
        raw.line = first.line
        yield raw


def _sections(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """A section ends at a line of dashes or, without one, before the name above the next `n`."""
    section: list[Row] = []
    begun = False
    for row in rows:
        if row.fields[0].startswith("---"):
            if section:
                yield section
            section, begun = [], False
            continue
        if row.setting()[0] == "n":
            if begun:
                name = [] if section[-1].numeric or len(section) == 1 else [section.pop()]
                yield section
                section = name
            begun = True
        if len(section) > MOST_ITEMS + PREAMBLE:
            raise InputError(f"line {row.line}: more than the limit of {MOST_ITEMS:,} items")
        section.append(row)
    if section:
        yield section


def _section(section: list[Row], columns: str) -> RawInstance:
    raw, size, width = RawInstance(), None, 0
    for row in section:
        key, given = row.setting()
        if key == "n":
            size = _size(given, row.line)
        elif key == "c":
            raw.capacity = amount(given, f"line {row.line}: the capacity")
        elif width or (row.numeric and size is not None):
            width = width or len(row.fields)
            flagged = len(row.fields) == 4 and row.fields[3] in ("0", "1")
            if len(row.fields) != width or not (flagged or width == 3):
                raise row.unexpected(f"index,{columns},flag")
            _add(raw, row.fields[1:3], columns, row.line)
    return _finish(raw, size, columns)


def _numbers_only(rows: Iterator[Row], columns: str | None) -> RawInstance:
    """Read a file of plain numbers: first the number of items, and then a row for each.

    The capacity is beside the number of items, on the line below it, or after the rows.
    """
    head = next((row for row in rows if row.numeric), None)
    if head is None or len(head.fields) > 2:
        raise InputError(
            "expected a first line with the number of items and the capacity,"
            " or a header with the columns weight and value"
        )
    raw, size = RawInstance(), _size(head.fields[0], head.line)
    if head.line > 1:
        raw.notes.append(f"The number of items is read from line {head.line}.")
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
    raw.capacity = amount(stated.text, f"line {stated.line}: the capacity")
    columns = columns or VALUE_FIRST
    if len(body) == size + 1 and _is_flags(body[-1], size):
        raw.notes.append(f"The flags on line {body.pop().line} are not used.")
    for row in body[:size]:
        if len(row.fields) != width:
            raise row.unexpected(columns if width == 2 else f"id,{columns}")
        _add(raw, row.fields[-2:], columns, row.line)
    if width == 3:
        _check_ids(body[:size])
    if len(body) > size:
        raise body[size].unexpected(f"the end after the {size} items announced")
    return _finish(raw, size, columns)


def _is_flags(row: Row, size: int) -> bool:
    """Whether a row is a 0 or 1 for each item, which is how some files append their solution."""
    return len(row.fields) == size and set(row.fields) <= {"0", "1"}


def _check_ids(rows: list[Row]) -> None:
    """Three columns might also be value, weight and copies, so the first must number the rows."""
    ids = {row.fields[0] for row in rows}
    if not any(ids == set(map(str, range(first, first + len(rows)))) for first in (0, 1)):
        raise InputError("the first of three columns must number the items, from 0 or from 1")
