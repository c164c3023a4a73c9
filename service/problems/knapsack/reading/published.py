"""Reads the layouts in which instances are published, which are rows of plain numbers.

A `.ukp` file and a batch name their parts with keywords. Any other file must give the number of
items and the capacity, or else it is a table without a header, which `spreadsheet.py` reads.
"""

import re
from collections.abc import Iterator
from itertools import compress

from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.rows import MOST_SKIPPED, Row, SkippedLines, numbered_lines, word_splitter
from ..items import ANY_NUMBER
from . import spreadsheet
from .headings import order_in_text
from .numbers import DOUBTFUL, doubtful_mark
from .raw_instance import (
    MOST_ITEMS,
    NUMBER,
    SEVERAL_CONSTRAINTS,
    Amount,
    FileOptions,
    RawInstance,
    Reading,
    amount,
    few_instances,
    in_common_unit,
)

LONGEST_LINE = 20 * MOST_ITEMS
"""The most characters on a line, which is enough for a row with a number for each item."""
VALUE_FIRST, WEIGHT_FIRST = ["value", "weight"], ["weight", "value"]
SETTING = re.compile(r"([a-z]+)\s*[:=\s]\s*(\S+)")
NUMBER_STARTS = "0123456789+-."
THOUSANDS_POINTS = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})+")
LONGEST_REMARK = 1000
SKIPPED = "titles, comments or other text"
PREAMBLE = 50
"""The number of rows at the top of a file that are examined for its layout and its columns."""
EITHER_ORDER = "give --columns value,weight or --columns weight,value"
MOST_ROWS = MOST_ITEMS + 2 * MOST_SKIPPED
COMMA_IN_NUMBER = re.compile(r"[0-9],[0-9]+[ \t;]+[0-9]")

_cells = word_splitter(',;"')


class NumberFile:
    """A file's rows, split at spaces, commas and semicolons, without comments and empty lines."""

    def __init__(self, text: str, most_rows: int | None = None) -> None:
        self.rows: list[Row] = []
        self.skipped = SkippedLines()
        self._remarks: list[tuple[int, str]] = []
        for line, content in numbered_lines(text):
            if len(self.rows) == most_rows:
                break
            if len(content) > LONGEST_LINE:
                raise InputError(f"line {line} is over the limit of {LONGEST_LINE:,} characters")
            data, mark, comment = content.partition("#")
            row = Row(line, _cells(data))
            if not (row.cells or mark):
                continue
            if row.cells and not row.cells[0].startswith("//"):
                self.rows.append(row)
            else:
                self.skip([row])
            self.skipped.count(line, is_data=_is_mostly_numbers(row))
            if len(self._remarks) < PREAMBLE:
                is_text = row.cells and not _is_numeric(row)
                self._remarks.append((line, (content if is_text else comment)[:LONGEST_REMARK]))

    def skip(self, rows: list[Row]) -> None:
        self.skipped.add((row.line for row in rows), SKIPPED)

    def settle_points(self, mark: str | None) -> None:
        """Take out points that separate thousands, or refuse if they may be decimal points."""
        rows = [row for row in self.rows if _is_numeric(row) or _setting(row)[0] == "c"]
        pointed = [(row, at) for row in rows for at, each in enumerate(row.cells) if "." in each]
        if mark == ",":
            for row, at in pointed:
                if not THOUSANDS_POINTS.fullmatch(row.cells[at]):
                    raise _unexpected(row, "points only between thousands, by --decimal-mark")
                row.cells[at] = row.cells[at].replace(".", "")
        elif not mark and pointed and all(DOUBTFUL.fullmatch(row.cells[at]) for row, at in pointed):
            row, at = pointed[0]
            raise doubtful_mark(row.cells[at], row.place)

    def is_ukp(self) -> bool:
        return any(row.text.lower() == "begin data" for row in self.rows)

    def is_batch(self) -> bool:
        return {"n", "c"} <= {_setting(row)[0] for row in self.rows}

    def names_columns(self) -> bool:
        return any(order_in_text(remark)[1] for _, remark in self._remarks)

    def columns(self, given: list[str] | None, usual: list[str]) -> tuple[list[str], str]:
        """Return the order of the columns, and a note of it. It is empty if nothing settles it.

        The option comes first, then a comment in the file, and then the layout's `usual` order.
        """
        if given:
            if sorted(given) != VALUE_FIRST:
                raise InputError(
                    "this layout has two columns: give --columns value,weight or weight,value"
                )
            return given, f"Columns read as {', '.join(given)}."
        found = [(line, *order_in_text(remark)) for line, remark in self._remarks]
        sure = {tuple(order): line for line, order, is_sure in found if order and is_sure}
        if len(sure) == 1:
            ((order, line),) = sure.items()
            return list(order), f"Columns read as {', '.join(order)}, as line {line} says."
        for line, mentioned, _ in found:
            if mentioned and mentioned != usual:
                doubt = f"line {line} may say that the {mentioned[0]} comes first"
                raise InputError(f"{doubt}: {EITHER_ORDER}")
        return usual, f"Columns read as {', '.join(usual)}."


def _is_numeric(row: Row) -> bool:
    return row.cells[0][0] in NUMBER_STARTS


def _is_mostly_numbers(row: Row) -> bool:
    first = row.cells[:10]
    numbers = [cell for cell in first if cell[0] in NUMBER_STARTS]
    return bool(first) and _is_numeric(row) and 2 * len(numbers) >= len(first)


def _setting(row: Row) -> tuple[str, str]:
    """Return the key and the value of a row such as `n 50` or `c: 995`, or two empty strings."""
    match = None if _is_numeric(row) else SETTING.fullmatch(row.text.lower())
    return (match[1], match[2]) if match else ("", "")


def _unexpected(row: Row, wanted: str) -> InputError:
    return InputError(f"{row.place}: expected {wanted}, not {quoted(row.text)}")


def _number_of_items(row: Row, text: str) -> int:
    size, places = amount(text, f"{row.place}: the number of items")
    if places:
        raise InputError(f"{row.place}: the number of items is {text}, which is not whole")
    if size > MOST_ITEMS:
        raise InputError(f"{row.place}: {size:,} items are over the limit of {MOST_ITEMS:,}")
    return size


def _add_item(raw: RawInstance, pair: list[str], columns: list[str], line: int) -> None:
    weight, value = pair if columns == WEIGHT_FIRST else reversed(pair)
    raw.weights.append(amount(weight, f"line {line}: the weight"))
    raw.values.append(amount(value, f"line {line}: the value"))


def _require_all_items(raw: RawInstance, size: int | None) -> None:
    """Refuse a file with more or fewer items than it announces, as when it was cut short."""
    if size is None:
        raise InputError("the line that gives the number of items is missing")
    if size != len(raw.weights):
        raise InputError(f"{size} items are announced, but {len(raw.weights)} are listed")


def read_with_keywords(text: str, options: FileOptions, *, is_ukp: bool) -> Reading:
    file, usual = NumberFile(text), WEIGHT_FIRST if is_ukp else VALUE_FIRST
    file.settle_points(options.mark)
    columns, note = file.columns(options.columns, usual)
    raws = [_ukp(file, columns)] if is_ukp else few_instances(_batch(file, columns))
    return raws, [note, *file.skipped.notes()]


def _ukp(file: NumberFile, columns: list[str]) -> RawInstance:
    """Read `n:` or `m:`, `c:`, and the pairs between `begin data` and `end data`."""
    raw, size, rows = RawInstance(copies=[ANY_NUMBER]), None, iter(file.rows)
    for row in rows:
        key, given = _setting(row)
        if key in ("n", "m"):
            size = _number_of_items(row, given)
        elif key == "c":
            _set_capacity(raw, row)
        elif (key, given) == ("begin", "data"):
            break
        else:
            file.skip([row])
    for row in rows:
        if row.text.lower().startswith("end data"):
            after = list(rows)
            if any(later.text.lower() == "begin data" for later in after):
                raise InputError("there is a second 'begin data': keep one instance in a file")
            file.skip(after)
            _require_all_items(raw, size)
            return raw
        if len(row.cells) != 2:
            raise _unexpected(row, ",".join(columns))
        _add_item(raw, row.cells, columns, row.line)
    raise InputError("'end data' is missing: the file may be cut short")


def _set_capacity(raw: RawInstance, row: Row) -> None:
    if raw.capacity is not None:
        raise InputError(f"{row.place} has a second capacity, and only one is supported")
    raw.capacity = amount(_setting(row)[1], f"{row.place}: the capacity")


def _batch(file: NumberFile, columns: list[str]) -> Iterator[RawInstance]:
    """Read one instance from each section. A section that is wrong is kept with its error.

    A section has a name, the lines `n`, `c`, `z` and `time`, rows of `index,value,weight,flag`, and
    a line of dashes. The optimum `z`, the time and the flags are not used.
    """
    for section in _sections(file.rows):
        first = section[0]
        is_named = not (_is_numeric(first) or _setting(first)[0] in ("n", "c"))
        try:
            raw = _section(section[1:] if is_named else section, columns, file)
        except InputError as error:
            raw = RawInstance(error=str(error))
        raw.title, raw.line = first.text if is_named else None, first.line
        yield raw


def _sections(rows: list[Row]) -> Iterator[list[Row]]:
    """Split a batch at each line of dashes or, without one, above the name of the next `n`."""
    section: list[Row] = []
    begun = False
    for row in rows:
        if row.cells[0].startswith("---") and not row.text.strip("- "):
            if section:
                yield section
            section, begun = [], False
            continue
        if _setting(row)[0] == "n":
            if begun:
                name = [] if _is_numeric(section[-1]) or len(section) == 1 else [section.pop()]
                yield section
                section = name
            begun = True
        section.append(row)
    if section:
        yield section


def _section(section: list[Row], columns: list[str], file: NumberFile) -> RawInstance:
    raw, size, width = RawInstance(), None, 0
    for row in section:
        key, given = _setting(row)
        if key == "n":
            size = _number_of_items(row, given)
        elif key == "c":
            _set_capacity(raw, row)
        elif width or (_is_numeric(row) and size is not None):
            width = width or len(row.cells)
            flagged = len(row.cells) == 4 and row.cells[3] in ("0", "1")
            if len(row.cells) != width or not (flagged or width == 3):
                raise _unexpected(row, f"index,{','.join(columns)},flag")
            _add_item(raw, row.cells[1:3], columns, row.line)
        else:
            file.skip([row])
    _require_all_items(raw, size)
    return raw


def read_plain(text: str, top: NumberFile, options: FileOptions) -> RawInstance:
    """Read the one instance of a text, of which `top` holds the first rows."""
    if options.first_line in ("item", "header") or len(options.columns or ()) > 2:
        return _headerless(text, top, options)
    if not any(map(_is_numeric, top.rows)) and (cause := spreadsheet.advice(text, options.columns)):
        raise InputError(cause)
    file = NumberFile(text, most_rows=MOST_ROWS + 1)
    if len(file.rows) > MOST_ROWS:
        raise InputError(f"it has more rows than the limit of {MOST_ITEMS:,} items")
    start = next((at for at, row in enumerate(file.rows) if _is_numeric(row)), len(file.rows))
    rows = file.rows[start:]
    file.skip(file.rows[:start])
    if _has_several_constraints(rows):
        raise InputError(f"it has the OR-Library's layout, and {SEVERAL_CONSTRAINTS}")
    may_be_items = bool(rows) and options.capacity is not None and options.first_line != "size"
    is_table = may_be_items and all(len(row.cells) == 2 for row in rows)
    if is_table and _announces(rows[0], len(rows) - 1):
        _refuse_two_readings(text, rows, file, options)
    elif may_be_items and len(rows) == 2 and len(rows[0].cells) == len(rows[1].cells) > 4:
        if mixed := COMMA_IN_NUMBER.search(text):
            raise InputError(
                f"the comma in {mixed[0]!r} may be part of a number: write decimals with a point,"
                " and no thousands separators"
            )
        file.settle_points(options.mark)
        return _by_rows(RawInstance(notes=file.skipped.notes()), rows, file, options)
    elif is_table or (may_be_items and options.columns and len(rows[0].cells) > 2):
        return _headerless(text, file, options)
    if not rows or len(rows[0].cells) > 2:
        several = f" (if there are several capacities, {SEVERAL_CONSTRAINTS})" if rows else ""
        raise InputError(
            spreadsheet.advice(text, options.columns)
            or "expected a first line with the number of items and the capacity, or a header with"
            f" the columns weight and value, or else --columns and --capacity{several}"
        )
    file.settle_points(options.mark)
    try:
        raw = _with_size(rows[0], rows[1:], file, options)
    except InputError as error:
        widths = {len(row.cells) for row in rows}
        if widths != {2} or "--columns" in str(error):
            raise
        advice = "If every line is an item, give --columns and --capacity"
        raise InputError(spreadsheet.advice_on_headings(text) or f"{error}. {advice}") from None
    raw.notes += file.skipped.notes()
    return raw


def _announces(head: Row, items: int) -> bool:
    return str(items) in (cell.removesuffix(".0") for cell in head.cells)


def _refuse_two_readings(
    text: str, rows: list[Row], file: NumberFile, options: FileOptions
) -> None:
    """Refuse a first line that fits as size and capacity, but with --capacity may be an item.

    It is no item if it has that same capacity, or if the file looks like a published one: it has
    spaces, needs no --columns, and its capacity exceeds every weight.
    """
    head = rows[0]
    seconds = [float(row.cells[1]) for row in rows if NUMBER.fullmatch(row.cells[1])]
    is_published = (
        not (options.columns or file.names_columns() or any(mark in text for mark in ",;\t"))
        and len(seconds) == len(rows)
        and seconds[0] > max(seconds[1:], default=0)
    )
    has_that_capacity = any(
        NUMBER.fullmatch(each) and amount(each, "") == options.capacity for each in head.cells[1:]
    )
    if not (is_published or has_that_capacity):
        raise InputError(
            f"{head.place} may be the number of items and a capacity, or the first item: give"
            " --first-line size or --first-line item"
        )


def _headerless(text: str, file: NumberFile, options: FileOptions) -> RawInstance:
    if not (options.columns or file.names_columns()) and (
        cause := spreadsheet.advice_on_headings(text)
    ):
        raise InputError(cause)
    columns = options.columns or file.columns(None, [])[0]
    if not columns:
        raise InputError(f"it has no header, and no line gives the number of items: {EITHER_ORDER}")
    return spreadsheet.read_headerless(text, columns, options)


def _with_size(head: Row, body: list[Row], file: NumberFile, options: FileOptions) -> RawInstance:
    """Read a file with the capacity beside the number of items, below it, or after the items."""
    if len(head.cells) == 2:
        size_at, stated = Row(head.line, head.cells[:1]), Row(head.line, head.cells[1:])
        is_published = True
    else:
        lone = next((row for row in (*body[:1], *body[::-1]) if len(row.cells) == 1), None)
        if lone is None:
            raise InputError("no line holds the capacity alone: the file may be cut short")
        is_published = lone is not body[0] and len(body[0].cells) == 3
        body.remove(lone)
        size_at, stated = head, lone
    items = len(body[0].cells) if _is_by_rows(body) else len(body)
    if stated.text == str(items) != size_at.text:
        size_at, stated, is_published = stated, size_at, False
    raw, size = RawInstance(), _number_of_items(size_at, size_at.text)
    raw.capacity = amount(stated.text, f"{stated.place}: the capacity")
    if size_at.line > 1 or head.cells[0] != size_at.text:
        raw.notes.append(f"Line {size_at.line} gives {size} items. The capacity is {stated.text}.")
    flags: list[str] = []
    if len(body) in (size + 1, 3) and _is_flags(body[-1], size) and (len(body) > size or size > 3):
        line, flags, _ = body.pop()
        raw.notes.append(f"The flags on line {line} are not used.")
    if _is_by_rows(body) and len(body[0].cells) == size:
        return _by_rows(raw, body, file, options)
    has_ids = len(head.cells) == 1 and bool(body) and len(body[0].cells) == 3
    columns, note = file.columns(options.columns, VALUE_FIRST if is_published else [])
    if not columns:
        raise InputError(f"this layout occurs with either column first: {EITHER_ORDER}")
    expected = ["id", *columns] if has_ids else columns
    for row in body[:size]:
        if len(row.cells) != len(expected):
            raise _unexpected(row, ",".join(expected))
        _add_item(raw, row.cells[-2:], columns, row.line)
    if has_ids:
        _check_ids(body[:size])
    if len(body) > size:
        raise _unexpected(body[size], f"the end after the {size} items announced")
    _require_all_items(raw, size)
    if not options.columns and not file.names_columns():
        _refuse_other_order(raw, raw.capacity, flags)
    raw.notes.append(note)
    return raw


def _refuse_other_order(raw: RawInstance, capacity: Amount, flags: list[str]) -> None:
    """Refuse to take the value first, by convention, if the numbers speak for the weight."""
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
    """Tell whether one row has all the values, and another all the weights."""
    return len(body) == 2 and len(body[0].cells) == len(body[1].cells) > 2


def _by_rows(
    raw: RawInstance, body: list[Row], file: NumberFile, options: FileOptions
) -> RawInstance:
    columns, note = file.columns(options.columns, [])
    if not columns:
        raise InputError(f"either of its two rows may be the weights: {EITHER_ORDER}")
    for pair in zip(body[0].cells, body[1].cells, strict=True):
        _add_item(raw, list(pair), columns, body[0].line)
    raw.notes.append(note.replace("Columns", f"Lines {body[0].line} and {body[1].line}"))
    return raw


def _is_flags(row: Row, size: int) -> bool:
    """Tell whether a row has a 0 or 1 for each item, as when a file appends its solution."""
    return len(row.cells) == size and set(row.cells) <= {"0", "1"}


def _check_ids(rows: list[Row]) -> None:
    """Refuse unless the first of three columns numbers the rows, since it might be the values."""
    ids = {row.cells[0] for row in rows}
    if not any(ids == set(map(str, range(first, first + len(rows)))) for first in (0, 1)):
        raise InputError("the first of three columns must number the items, from 0 or from 1")


def _has_several_constraints(rows: list[Row]) -> bool:
    """Tell whether the rows have the OR-Library's layout for several constraints.

    That is perhaps a count of problems; then `n m optimum`, n values, m × n weights, m capacities.
    """
    problems = "1"
    if rows and len(rows[0].cells) == 1:
        problems, rows = rows[0].text, rows[1:]
    if not rows or len(rows[0].cells) != 3:
        return False
    if not all(each.isdecimal() and len(each) <= 9 for each in (problems, *rows[0].cells[:2])):
        return False
    items, constraints = map(int, rows[0].cells[:2])
    widths = [len(row.cells) for row in rows]
    spare = sum(widths) - (3 + items + constraints * items + constraints)
    fits = spare == 0 if problems == "1" else spare >= 0
    return fits and constraints > 1 and len(set(widths)) > 1
