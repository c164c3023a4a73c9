"""Reads rows of cells as a matrix of 0s and 1s, perhaps with names for its rows and columns."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import chain, compress

from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.rows import Row, are_counted
from ..options import CoverOptions
from .family import Family, first_repeat, numbered

BIT = re.compile(r"\+?(1)(?:[.,]0*)?(?:e\+?0+)?|[-+]?0(?:[.,]0*)?(?:e\+?0+)?")
TRUTHS = {"true": True, "false": False}
MARKS = {"x", "X", "✓", "✔"}
"""The other ways in which a spreadsheet writes 1. They may also be names, as 0 and 1 may not."""
TOTALS = {"total", "totals", "sum", "grand total"}


@lru_cache(maxsize=1024)
def bit(cell: str) -> bool | None:
    """Read 0 or 1 as any program writes it. Anything else gives None."""
    if match := BIT.fullmatch(word := cell.lower()):
        return bool(match[1])
    return TRUTHS.get(word)


def is_entry(cell: str) -> bool:
    return cell in MARKS or bit(cell) is not None


def read(rows: list[Row], options: CoverOptions, header: Row | None = None) -> Family:
    """Read a matrix. `header` is for a file that keeps its column names apart from its rows."""
    if not header and rows and _has_header(rows, options):
        header, rows = rows[0], rows[1:]
    if not rows:
        raise InputError("it has no rows of 0s and 1s")
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width:
            raise InputError(_uneven(row, rows[0]))
    if not width:
        raise InputError("its rows are empty")
    if header and len(header.cells) not in (width, width - 1):
        raise InputError(f"{_uneven(header, rows[0])}. If it is a title, begin it with #")
    first = 1 if _has_row_names(rows, header, options) else 0
    if header and len(header.cells) < width - first:
        raise InputError(
            f"{_uneven(header, rows[0])}. If it is a title, begin it with #; if the rows begin"
            " with their names, add --row-names yes"
        )
    if first and width == 2 and not (options.format or options.row_names):
        raise InputError(
            "it may be a matrix of one column, with named rows: if so, add --format matrix. In"
            " Knuth's format, the first line must name every item"
        )
    if width == first:
        raise InputError("its rows have names and nothing else")
    items = header.cells[first - width :] if header else numbered("c", width - first)
    if header and "" in items:
        raise InputError(f"{header.place}: column {first + items.index('') + 1} has no name")
    names = [row.cells[0] for row in rows] if first else None
    for last in (*items[-1:], *(names or ())[-1:]):
        if last.lower() in TOTALS:
            raise InputError(f"{quoted(last)} looks like totals: remove that, or rename it")
    return Family(items, _ones(rows, first), names, notes=[_how(options)])


def can_read(reader: Callable[[CoverOptions], Family], options: CoverOptions) -> bool:
    """Tell whether a reader succeeds, if need be once told that no row or column holds names."""
    for answer in (None, "no"):
        with suppress(InputError):
            reader(options.model_copy(update={"header": answer, "row_names": answer}))
            return True
    return False


def _how(options: CoverOptions) -> str:
    row, column = ("item", "option") if options.rows == "items" else ("option", "item")
    return f"Read as a matrix: each row is an {row}, and each column an {column}."


def _uneven(row: Row, other: Row) -> str:
    return f"{row.place} has {len(row.cells):,} cells, and {other.place} has {len(other.cells):,}"


def _has_header(rows: list[Row], options: CoverOptions) -> bool:
    if options.header:
        return options.header == "yes"
    place, cells = rows[0].place, rows[0].cells
    corner, rest = cells[:1], cells[1:]
    is_pair = len(cells) == 2 and all(map(str.isdigit, cells))
    if is_pair and len(rows) > 1 and cells not in (["0", "0"], ["1", "0"], ["1", "1"]):
        raise InputError(
            f"{place} may be a row, or the numbers of the columns as pandas writes them:"
            " say which with --header no or --header yes"
        )
    if len(rest) > 0 and are_counted(cells):
        return True
    if corner == [""] and are_counted(rest) and any(bit(row.cells[0]) is False for row in rows):
        return True
    if all(is_entry(cell) or not cell for cell in rest or corner):
        return bool(corner) and _names_two_columns(rows)
    if are_counted(rest) and not is_entry(corner[0]):
        return True
    if all(bit(cell) is None for cell in rest or corner) and bit(corner[0]) is None:
        return True
    if first_repeat(cells) is None:
        raise InputError(
            f"{place} has other cells than 0 and 1: if it names the columns, add --header yes"
        )
    return False


def _names_two_columns(rows: list[Row]) -> bool:
    """Tell a header such as `w,x` or `name,0,1` from a named row, or ask."""
    corner, *rest = rows[0].cells
    if is_entry(corner) or len(rows) < 2:
        return False
    if len(rest) == 1 and rest[0] in MARKS:
        return bit(rows[1].cells[-1]) is not None
    if rest == ["0", "1"]:
        if not corner and rows[1].cells[0] and not is_entry(rows[1].cells[0]):
            return True
        raise InputError(
            f"{rows[0].place} may be a row, or the names of the columns: say which with --header no"
            " or --header yes"
        )
    return False


def _has_row_names(rows: list[Row], header: Row | None, options: CoverOptions) -> bool:
    if options.row_names:
        return options.row_names == "yes"
    column, width = [row.cells[0] for row in rows], len(rows[0].cells)
    if width == 1:
        return False
    if header and len(header.cells) == width and header.cells[0] in ("", "Unnamed: 0"):
        return True
    if column == ["0", "1"]:
        if width == 2:
            return False
        raise InputError(
            "its first column may be entries, or the numbers of the rows as pandas writes them:"
            " say which with --row-names no or --row-names yes"
        )
    if len(column) > 1 and are_counted(column):
        return True
    if not all(column) or set(column) <= MARKS or any(bit(each) is not None for each in column):
        return False
    # Numbers that repeat are faulty entries, rather than names.
    return first_repeat(each for each in column if each[0] in "+-.0123456789") is None


def _ones(rows: list[Row], first: int) -> list[list[int]]:
    """Return the columns in which each row has a 1, counted from column `first`."""
    spellings = set(chain.from_iterable(row.cells[first:] for row in rows))
    # A blank stands for 0 only in a matrix that never writes 0. Otherwise a value is missing.
    has_zeros = any(bit(each) is False for each in spellings)
    allowed = {each for each in spellings if is_entry(each) or not (each or has_zeros)}
    if allowed != spellings:
        for row in rows:
            for at, cell in enumerate(row.cells[first:], first):
                if cell not in allowed:
                    raise InputError(f"{row.place}, column {at + 1}: {_why_no_entry(cell, at)}")
    is_one = {each: each in MARKS or bit(each) for each in spellings}.__getitem__
    places = list(range(len(rows[0].cells) - first))
    return [list(compress(places, map(is_one, row.cells[first:]))) for row in rows]


def _why_no_entry(cell: str, column: int) -> str:
    if not cell:
        return "the cell is empty, though others have 0: write 0 or 1"
    if cell in ("...", "..", "…"):
        return "the matrix was printed with a part left out: save it with savetxt or to_csv"
    if column == 0:
        return f"{quoted(cell)} is not 0 or 1. If that column names the rows, add --row-names yes"
    return f"{quoted(cell)} is not 0 or 1"
