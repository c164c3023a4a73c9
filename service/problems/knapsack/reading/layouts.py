"""Recognises a file's layout, and reads the two in which instances are published with keywords.

In this order: JSON (`json_layouts.py`), the `.ukp` layout with its `begin data`, a table with a
header (`spreadsheet.py`), a batch of sections with `n` and `c` lines, and plain numbers
(`plain_numbers.py`). docs/problems/knapsack.md shows each.
"""

import re
from collections.abc import Iterator

from ....errors import InputError
from ....inputs.files import require_few_lines, skipped_note, without_wrapping
from ..items import ANY_NUMBER
from . import json_layouts, plain_numbers, spreadsheet
from .raw_instance import FileOptions, RawInstance, amount
from .rows import PREAMBLE, VALUE_FIRST, WEIGHT_FIRST, Row, Rows, add_item, require_all_items
from .units import is_unit, unit_of_heading

MOST_INSTANCES = 100_000
INVISIBLE = "\ufeff\u200b\x1a"
"""Byte order marks, zero-width spaces and the end-of-file mark of DOS."""
UNIT_REMARK = re.compile(
    r"\b(weights?|masse?s?|sizes?|capacity) (?:are |is )?(?:given )?in ([^\s,;.)]{1,20})",
    re.IGNORECASE,
)
"""A title or comment such as `All weights in grams`."""
TOP = 2000


def read(text: str, options: FileOptions) -> tuple[list[RawInstance], list[str]]:
    """The instances of a file, and the notes that concern them all."""
    for character in INVISIBLE:
        text = text.replace(character, "")
    bare, wrapping = without_wrapping(text)
    if json_layouts.is_json(bare):
        return _limited(json_layouts.read(bare, options)), skipped_note(wrapping, "comments")
    require_few_lines(text)
    raws, notes = _read_lines(text, options)
    for what, word in UNIT_REMARK.findall(text[:TOP]):
        for raw in raws if is_unit(word) else ():
            if what.lower() == "capacity":
                raw.capacity_unit = raw.capacity_unit or unit_of_heading(word)
            else:
                raw.weight_unit = raw.weight_unit or unit_of_heading(word)
    return raws, notes


def _read_lines(text: str, options: FileOptions) -> tuple[list[RawInstance], list[str]]:
    if json_layouts.NUMPY.match(text):
        text = re.sub(r"[][]", " ", text)
    top = Rows(text, most_rows=PREAMBLE).rows
    if any(row.text.lower() == "begin data" for row in top):
        file = Rows(text)
        file.settle_points(options.mark)
        columns, note = file.columns(options.columns, WEIGHT_FIRST)
        return [_ukp(file, columns or WEIGHT_FIRST)], [note, *file.notes()]
    if sheet := spreadsheet.read(text, options):
        if options.columns:
            raise InputError("its header names the columns: leave out --columns")
        return [sheet], []
    if {"n", "c"} <= {row.setting()[0] for row in top}:
        file = Rows(text)
        file.settle_points(options.mark)
        columns, note = file.columns(options.columns, VALUE_FIRST)
        return _limited(_batch(file, columns or VALUE_FIRST)), [note, *file.notes()]
    return [plain_numbers.read(text, options)], []


def _limited(instances: Iterator[RawInstance]) -> list[RawInstance]:
    found = []
    for each in instances:
        found.append(each)
        if len(found) > MOST_INSTANCES:
            raise InputError(f"more than the limit of {MOST_INSTANCES:,} instances")
    return found


def _ukp(file: Rows, columns: list[str]) -> RawInstance:
    """Read `n:` or `m:`, `c:`, and the pairs between `begin data` and `end data`."""
    raw, size, rows = RawInstance(copies=[ANY_NUMBER]), None, iter(file.rows)
    for row in rows:
        key, given = row.setting()
        if key in ("n", "m"):
            size = row.size(given)
        elif key == "c":
            _set_capacity(raw, row)
        elif (key, given) == ("begin", "data"):
            break
        else:
            file.skipped.append(row.line)
    for row in rows:
        if row.text.lower().startswith("end data"):
            after = list(rows)
            if any(later.text.lower() == "begin data" for later in after):
                raise InputError("there is a second 'begin data': keep one instance in a file")
            file.skipped += (later.line for later in after)
            require_all_items(raw, size)
            return raw
        if len(row.fields) != 2:
            raise row.unexpected(",".join(columns))
        add_item(raw, row.fields, columns, row.line)
    raise InputError("'end data' is missing: the file may be cut short")


def _set_capacity(raw: RawInstance, row: Row) -> None:
    if raw.capacity is not None:
        raise InputError(f"line {row.line} has a second capacity, and only one is supported")
    raw.capacity = amount(row.setting()[1], f"line {row.line}: the capacity")


def _batch(file: Rows, columns: list[str]) -> Iterator[RawInstance]:
    """Read one instance from each section. A section that is wrong is kept with its error.

    A section has a name, the lines `n`, `c`, `z` and `time`, rows of `index,value,weight,flag`, and
    a line of dashes. The optimum `z`, the time and the flags are not used.
    """
    for section in _sections(file.rows):
        first = section[0]
        is_named = not (first.numeric or first.setting()[0] in ("n", "c"))
        try:
            raw = _section(section[is_named:], columns, file.skipped)
        except InputError as error:
            raw = RawInstance(error=str(error))
        raw.title, raw.line = first.text if is_named else None, first.line
        yield raw


def _sections(rows: list[Row]) -> Iterator[list[Row]]:
    """A section ends at a line of dashes or, without one, before the name above the next `n`."""
    section: list[Row] = []
    begun = False
    for row in rows:
        if row.fields[0].startswith("---") and not row.text.strip("- "):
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
        section.append(row)
    if section:
        yield section


def _section(section: list[Row], columns: list[str], skipped: list[int]) -> RawInstance:
    raw, size, width = RawInstance(), None, 0
    for row in section:
        key, given = row.setting()
        if key == "n":
            size = row.size(given)
        elif key == "c":
            _set_capacity(raw, row)
        elif width or (row.numeric and size is not None):
            width = width or len(row.fields)
            flagged = len(row.fields) == 4 and row.fields[3] in ("0", "1")
            if len(row.fields) != width or not (flagged or width == 3):
                raise row.unexpected(f"index,{','.join(columns)},flag")
            add_item(raw, row.fields[1:3], columns, row.line)
        else:
            skipped.append(row.line)
    require_all_items(raw, size)
    return raw
