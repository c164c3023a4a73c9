"""Reads a table by the names in its header, as spreadsheets, pandas, R and NumPy save one."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from ..errors import InputError
from . import decimals, rows
from .decimals import COMMA, POINT
from .files import quoted
from .rows import SPACES, Row, SkippedLines

DELIMITERS = ",", ";", "\t", "|", SPACES
MOST_TITLE_LINES = 100
UNNAMED = re.compile(r"(Unnamed: [0-9]+(\.[0-9]+)?)?")
"""The heading of a column that has no name, also once pandas has read and saved it again."""
RULE = re.compile(r":?-{2,}:?")


def key_of(name: str) -> str:
    """Spell a column's name as an option is, whatever its letter case and its spaces."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


class Column(NamedTuple):
    name: str
    cells: tuple[str, ...]


class Table:
    """The columns under the line that has the most of the `expected` keys, by their keys."""

    def __init__(self, text: str, expected: Collection[str]) -> None:
        rows.require_few_lines(text)
        self.skipped = SkippedLines()
        header, self._delimiter = _header(text, expected)
        body = list(self._body(text, header))
        if not body:
            raise InputError(f"it has no row below its header, in line {header.line}")
        self.lines = [row.line for row in body]
        self.columns: dict[str, Column] = {}
        self._notes: list[str] = []
        for at, (name, *cells) in enumerate(
            zip(header.cells, *(each.cells for each in body), strict=False), 1
        ):
            self._add(at, Column(name, tuple(cells)), header.line)

    def notes(self) -> list[str]:
        return [*self.skipped.notes(), *self._notes]

    def refusal(self, column: Column, cell: str, cause: str) -> InputError:
        """Make the error for the first line that has this cell."""
        line = self.lines[column.cells.index(cell)]
        shown = f"{column.name} {quoted(cell)}" if cell else column.name
        return InputError(f"line {line}: the {shown} {cause}")

    def numbers(
        self, column: Column, alike: Collection[Column], *, are_whole: bool = False
    ) -> dict[str, float]:
        """Read those of a column's cells that are numbers, and give each one's value.

        Where the column leaves its decimal mark open, the columns that are `alike` may settle it.
        """
        marks_by_cell = {cell: decimals.marks_of(cell) for cell in dict.fromkeys(column.cells)}
        cells, marks = [cell for cell in marks_by_cell if marks_by_cell[cell]], decimals.MARKS
        for cell in cells:
            if not (marks := marks & marks_by_cell[cell]):
                cause = "has another decimal mark than the numbers above it"
                raise self.refusal(column, cell, cause)
        doubtful = [each for each in cells if POINT in each or COMMA in each]
        if len(marks) > 1 and doubtful:
            shown = decimals.common_marks(cell for each in alike for cell in set(each.cells))
            # Only semicolons make a decimal comma likely. Elsewhere "10,20" may well be a list.
            if shown == {POINT} or (shown == {COMMA} and self._delimiter == ";"):
                marks = shown
            elif are_whole or self._delimiter == ";" or shown == {COMMA}:
                raise self._two_ways(column, doubtful[0])
            elif with_comma := next((each for each in doubtful if COMMA in each), None):
                raise self._two_ways(column, with_comma)
        mark = POINT if POINT in marks else COMMA
        return {cell: decimals.number(cell, mark) for cell in cells}

    def _two_ways(self, column: Column, cell: str) -> InputError:
        ways = " or ".join(str(decimals.number(cell, mark)) for mark in (POINT, COMMA))
        advice = "save it without a separator of thousands, or with another number of decimals"
        return self.refusal(column, cell, f"reads two ways, as {ways}: {advice}")

    def _body(self, text: str, header: Row) -> Iterator[Row]:
        lines = rows.numbered_lines(text)
        width = len(header.cells)
        for line, above in lines:
            if line == header.line:
                break
            if cells := list(filter(None, rows.split_cells(above, self._delimiter))):
                if len(cells) > 1 and all(map(decimals.marks_of, cells)):
                    raise InputError(
                        f"line {line} has numbers above the header, in line {header.line}"
                    )
                self.skipped.add([line], "a title")
        least = max(at for at, name in enumerate(header.cells, 1) if name)
        for row in rows.split_rows(lines, self._delimiter):
            if row.cells[0].startswith("#") and not any(map(decimals.marks_of, row.cells[1:])):
                self.skipped.add([row.line], "comments")
            elif row.cells == header.cells:
                self.skipped.add([row.line], "the header again")
            elif not all(map(RULE.fullmatch, filter(None, row.cells))):
                if len(row.cells) < least or any(row.cells[least:]):
                    raise InputError(self._misfit(row, least))
                yield row if len(row.cells) == width else Row(row.line, [*row.cells, *[""] * width])

    def _misfit(self, row: Row, width: int) -> str:
        fault = f"line {row.line} has {len(row.cells)} cells, and the header names {width}"
        if self._delimiter == COMMA and len(row.cells) > width:
            return f"{fault}: a number or a text with a comma needs quotation marks"
        if len(row.cells) == width + 1:
            return f"{fault}: in R, write it with row.names = FALSE"
        return fault

    def _add(self, place: int, column: Column, header_line: int) -> None:
        if column.name == "&":
            raise InputError(f"line {header_line} is LaTeX: save the table as CSV")
        if not UNNAMED.fullmatch(column.name):
            if self.columns.setdefault(key_of(column.name), column) is not column:
                raise InputError(f"line {header_line}: two columns are called {column.name}")
        elif any(column.cells):
            if self.columns or not all(each.isdigit() for each in column.cells):
                raise InputError(f"line {header_line}: column {place} has no name")
            self._notes += rows.skipped_note([place], "the numbers of the rows", "column")


def _header(text: str, expected: Collection[str]) -> tuple[Row, str]:
    """Find the header and its delimiter. Of equally good lines, it is the first."""
    first = list(islice(rows.numbered_lines(text), MOST_TITLE_LINES))
    if not first:
        raise InputError("it is empty")
    found = [
        (Row(number, rows.split_cells(line.removeprefix("#"), delimiter)), delimiter)
        for delimiter in DELIMITERS
        for number, line in first
    ]

    def merit(candidate: tuple[Row, str]) -> tuple[int, bool, bool]:
        row, delimiter = candidate
        keys = len(set(map(key_of, row.cells)) & set(expected))
        # A title may have the very words, but seldom nothing else.
        return keys, delimiter != SPACES and len(row.cells) > 1, keys == len(row.cells)

    return max(found, key=merit)
