"""Reads a matrix as a spreadsheet, NumPy or pandas saves it, less comments, titles and margins."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice

from ....algorithms.exact_cover.lines import MOST_OPTIONS
from ....errors import InputError
from ....inputs.files import quoted
from ....inputs.rows import (
    FAILED_FORMULA,
    NOTHING,
    SPACES,
    NumberedLine,
    Row,
    numbered_lines,
    skipped_note,
    split_rows,
)
from ..options import CoverOptions
from . import bit_table
from .bit_table import is_entry
from .family import Family, first_repeat

SEPARATORS = "\t", ";", ",", "|", SPACES, NOTHING
MOST_CELLS = 50_000_000
LONGEST_LINE = 5_000_000
SAMPLED_LINES, SAMPLED_CHARACTERS = 40, 2_000
LINE = re.compile(r"\S.*")
COMMENT = re.compile(r"\s*(#|//|%|```|\|)")
RULE = re.compile(r"[-:|+= ]*--[-:|+= ]*")


def separator_of(text: str) -> str | None:
    """Find what parts the cells, or None if the first lines are not mostly those of a matrix."""
    lines = (match[0][:SAMPLED_CHARACTERS] for match in LINE.finditer(text))
    sample = [line for line in islice(lines, 25 * SAMPLED_LINES) if line[0] not in "#%"]
    sample = sample[1:SAMPLED_LINES] or sample  # The first line may hold any names.
    votes = {each: sum(_is_row(line, each) for line in sample) for each in SEPARATORS}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] and 4 * votes[best] >= len(sample) else None


def _is_row(line: str, separator: str) -> bool:
    if separator == NOTHING:
        return re.fullmatch(r"[01]{2,}\s*", line) is not None
    if separator == SPACES:
        cells = line.replace(",", ";").split()  # `1,0 0,0` are two names, and no decimals.
    elif separator in line:
        cells = line.split(separator)  # Not as CSV, so that a row quoted whole gets its vote too.
    else:
        return False
    filled = list(filter(None, (cell.strip().strip('"') for cell in cells)))
    entries = list(map(is_entry, filled[1:] or filled))
    return 2 * sum(entries) > len(entries)


def read(text: str, options: CoverOptions) -> Family:
    separator = separator_of(text) or next((each for each in "\t;," if each in text), SPACES)
    if text.count("\n") > MOST_OPTIONS:
        raise InputError(f"a matrix has a limit of {MOST_OPTIONS:,} lines")
    if separator not in (SPACES, NOTHING) and text.count(separator) > MOST_CELLS:
        raise InputError(f"a matrix has a limit of {MOST_CELLS:,} cells")
    comments: dict[int, str] = {}
    whole_rows = list(_split(_without_comments(text, separator, comments), separator))
    titles = _take_titles(whole_rows, separator)
    rows = _without_margins(whole_rows)
    _refuse_sizes(rows)
    header = None
    if rows and not options.header:
        header = _header_in_comment(comments, rows[0], separator)
    family = bit_table.read(rows, options, header)
    family.notes += skipped_note(comments, "comments") + skipped_note(titles, "titles")
    if margins := len(whole_rows[-1].cells) - len(rows[-1].cells):
        family.notes.append(f"Skipped as empty: {margins:,} of the columns at its sides.")
    return family


def _without_comments(
    text: str, separator: str, comments: dict[int, str]
) -> Iterator[NumberedLine]:
    """Yield the lines that are not comments, and put the others in `comments` by their numbers."""
    for number, line in numbered_lines(text):
        if len(line) > LONGEST_LINE:
            raise InputError(f"a line of a matrix has a limit of {LONGEST_LINE:,} characters")
        if not _is_comment(line, separator):
            yield number, line
            continue
        cells = line.split(None if separator == SPACES else separator)[1:]
        if len(cells) > 1 and all(is_entry(cell.strip()) for cell in cells):
            raise InputError(
                f"line {number} may be a comment or a row: remove it, or put its name in quotes"
            )
        comments[number] = line


def _is_comment(line: str, separator: str) -> bool:
    if RULE.fullmatch(line):
        return True
    match = COMMENT.match(line)
    if not match or match[1] == separator or FAILED_FORMULA.match(line):
        return False
    return separator == SPACES or not line.startswith(f"#{separator}")  # It heads row numbers.


def _split(lines: Iterable[NumberedLine], separator: str) -> Iterator[Row]:
    total = 0
    for row in split_rows(lines, separator):
        if (total := total + len(row.cells)) > MOST_CELLS:
            raise InputError(f"a matrix has a limit of {MOST_CELLS:,} cells")
        # Interning keeps one copy of `1.0`, however many cells have it.
        row.cells[:] = map(sys.intern, row.cells)
        yield row


def _take_titles(rows: list[Row], separator: str) -> list[int]:
    """Remove the rows at the top that have text in just one cell, and give their line numbers."""
    titles = []
    if separator not in (SPACES, NOTHING) and rows and len(rows[-1].cells) > 1:
        for row in rows:
            filled = list(filter(None, row.cells))
            if len(filled) > 1 or is_entry(filled[0]) or filled[0].isdigit():
                break
            titles.append(row.line)
    del rows[: len(titles)]
    return titles


def _without_margins(rows: list[Row]) -> list[Row]:
    """Drop the empty columns that a spreadsheet saves on either side."""
    if not rows:
        return rows
    left = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    right = max(
        len(row.cells) - next(at for at, cell in enumerate(reversed(row.cells)) if cell)
        for row in rows
    )
    if not left and all(len(row.cells) <= right for row in rows):
        return rows
    trimmed = [Row(row.line, row.cells[left:right]) for row in rows]
    is_unnamed = all(is_entry(cell) or not cell for cell in trimmed[0].cells[1:])
    if is_unnamed and not any(bit_table.bit(cell) is False for row in rows for cell in row.cells):
        raise InputError(
            "an empty column at its side may be an item that no row covers: remove that column,"
            " or name the columns in a first row"
        )
    return trimmed


def _refuse_sizes(rows: list[Row]) -> None:
    if len(rows) < 2:
        return
    sizes, shape = list(filter(None, rows[0].cells)), {str(len(rows) - 1), str(len(rows[-1].cells))}
    if len(sizes) < len(rows[-1].cells) and set(sizes) <= shape - {"1"}:
        line = quoted(" ".join(sizes))
        raise InputError(
            f"{rows[0].place}: {line} looks like a line of sizes, which is not read: remove it"
        )


def _header_in_comment(comments: dict[int, str], first: Row, separator: str) -> Row | None:
    """Take the names that NumPy's `savetxt` writes as a comment above the first row."""
    number = first.line - 1
    if not comments.get(number, "").startswith("# ") or not all(map(is_entry, first.cells)):
        return None
    for row in split_rows([(number, comments[number][2:])], separator):
        if len(row.cells) == len(first.cells) and all(row.cells) and not first_repeat(row.cells):
            del comments[number]
            return row
    return None
