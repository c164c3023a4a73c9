"""Records as lines of CSV, in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any

from ..compact_json import compact
from ..jobs.records import Record
from .text import printable_lines

FORMULA = re.compile(r"\s*[=+\-@]")
DECIMAL = re.compile(r"-[0-9]+(\.[0-9]+)?")


def csv_lines(records: Iterable[Record], columns: Sequence[str] = ()) -> Iterator[str]:
    """Yield a header and then a line for each record. With no records, the header is `columns`."""
    # `writerow` returns whatever the file's `write` does, which here is the line itself.
    line = csv.writer(SimpleNamespace(write=str), lineterminator="\n").writerow
    remaining = iter(records)
    first = next(remaining, None)
    yield line(map(_cell, first or columns))
    if first:
        for record in chain([first], remaining):
            yield line(map(_cell, record.values()))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        value = printable_lines(value)
        # A spreadsheet would run it as a formula; the apostrophe marks it as text.
        return f"'{value}" if FORMULA.match(value) and not DECIMAL.fullmatch(value) else value
    return compact(value) if isinstance(value, bool | list | dict) else value
