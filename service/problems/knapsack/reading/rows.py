"""The lines of a file of plain numbers, with an account of those that its reader has used."""

import io
import re
from typing import NamedTuple

from ....errors import InputError
from ....inputs.files import SkippedRun, quoted, skipped_note
from .headings import order_in_text
from .numbers import DOUBTFUL, doubtful_mark
from .raw_instance import MOST_ITEMS, RawInstance, amount

LONGEST_LINE = 20 * MOST_ITEMS
"""Enough for a row with a number for each item."""
VALUE_FIRST, WEIGHT_FIRST = ["value", "weight"], ["weight", "value"]
FIELD = re.compile(r'[^\s,;"]+')
SETTING = re.compile(r"([a-z]+)\s*[:=\s]\s*(\S+)")
NUMBER_STARTS = "0123456789+-."
THOUSANDS_POINTS = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})+")
LONGEST_REMARK = 1000
PREAMBLE = 50
"""How many lines at the top of a file are examined for its layout and its columns."""


class Row(NamedTuple):
    line: int
    fields: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.fields)

    @property
    def numeric(self) -> bool:
        return self.fields[0][0] in NUMBER_STARTS

    @property
    def is_mostly_numbers(self) -> bool:
        first = self.fields[:10]
        return self.numeric and 2 * sum(each[0] in NUMBER_STARTS for each in first) >= len(first)

    def setting(self) -> tuple[str, str]:
        """The key and the value of a row such as `n 50` or `c: 995`, or two empty strings."""
        match = None if self.numeric else SETTING.fullmatch(self.text.lower())
        return (match[1], match[2]) if match else ("", "")

    def unexpected(self, wanted: str) -> InputError:
        return InputError(f"line {self.line}: expected {wanted}, not {quoted(self.text)}")

    def size(self, text: str) -> int:
        """One of its fields, as the number of items."""
        size, places = amount(text, f"line {self.line}: the number of items")
        if places:
            raise InputError(f"line {self.line}: the number of items is {text}, which is not whole")
        if size > MOST_ITEMS:
            raise InputError(
                f"line {self.line}: {size:,} items are over the limit of {MOST_ITEMS:,}"
            )
        return size


class Rows:
    """Split at spaces, commas and semicolons, without comments and empty lines."""

    def __init__(self, text: str, most_rows: int | None = None) -> None:
        self.rows: list[Row] = []
        self.skipped: list[int] = []
        """A reader adds the lines that it passes over."""
        self._remarks: list[tuple[int, str]] = []
        run = SkippedRun()
        for line, content in enumerate(io.StringIO(text, newline=None), 1):
            if content.isspace():
                continue
            if len(self.rows) == most_rows:
                break
            if len(content) > LONGEST_LINE:
                raise InputError(f"line {line} is over the limit of {LONGEST_LINE:,} characters")
            data, mark, comment = content.partition("#")
            row = Row(line, FIELD.findall(data))
            if row.fields and not row.fields[0].startswith("//"):
                self.rows.append(row)
            elif row.fields or mark:
                self.skipped.append(line)
            else:
                continue
            is_text = bool(row.fields) and not row.numeric
            if row.fields and row.is_mostly_numbers:
                run.end()
            else:
                run.add(line)
            if len(self._remarks) < PREAMBLE:
                self._remarks.append((line, (content if is_text else comment)[:LONGEST_REMARK]))

    def settle_points(self, mark: str | None) -> None:
        """Take out points that separate thousands, or refuse if they may be decimal points."""
        rows = [row for row in self.rows if row.numeric or row.setting()[0] == "c"]
        pointed = [(row, at) for row in rows for at, each in enumerate(row.fields) if "." in each]
        if mark == ",":
            for row, at in pointed:
                if not THOUSANDS_POINTS.fullmatch(row.fields[at]):
                    raise row.unexpected("points only between thousands, by --decimal-mark")
                row.fields[at] = row.fields[at].replace(".", "")
        elif (
            not mark and pointed and all(DOUBTFUL.fullmatch(row.fields[at]) for row, at in pointed)
        ):
            row, at = pointed[0]
            raise doubtful_mark(row.fields[at], f"line {row.line}")

    def notes(self) -> list[str]:
        return skipped_note(self.skipped, "titles, comments or other text")

    def names_columns(self) -> bool:
        return any(order_in_text(remark)[1] for _, remark in self._remarks)

    def columns(
        self, given: list[str] | None, usual: list[str] | None
    ) -> tuple[list[str] | None, str]:
        """Their order, by the option, the file's own comment or its layout; and a note of it."""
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
                raise InputError(
                    f"line {line} may say that the {mentioned[0]} comes first: give"
                    " --columns value,weight or --columns weight,value"
                )
        return usual, f"Columns read as {', '.join(usual or ())}."


def add_item(raw: RawInstance, pair: list[str], columns: list[str], line: int) -> None:
    weight, value = pair if columns == WEIGHT_FIRST else reversed(pair)
    raw.add(weight, value, f"line {line}")


def require_all_items(raw: RawInstance, size: int | None) -> None:
    """So that a file cut short is noticed."""
    if size is None:
        raise InputError("the line that gives the number of items is missing")
    if size != len(raw.weights):
        raise InputError(f"{size} items are announced, but {len(raw.weights)} are listed")
