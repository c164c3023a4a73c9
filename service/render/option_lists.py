"""The solutions of an exact cover, with their options as the file wrote them."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..compact_json import compact, compact_unicode
from ..jobs.records import Record
from .text import printable

if TYPE_CHECKING:
    from ..algorithms.exact_cover.dlx_file import DlxFile


def records(file: "DlxFile", solutions: Iterable[Record]) -> Iterator[Record]:
    option = file.lines.option
    return (each | {"options": list(map(option, each["solution"]))} for each in solutions)


def csv_lines(file: "DlxFile", solutions: Iterable[Record]) -> Iterator[str]:
    """Both cells are JSON lists, which no spreadsheet takes for a formula."""
    yield "solution,options\n"
    for each in records(file, solutions):
        cells = compact(each["solution"]), printable(compact_unicode(each["options"]))
        csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
        yield line.getvalue()
