"""Splits a matrix, as a spreadsheet, NumPy or pandas saves it, into rows of cells."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice

from ....algorithms.exact_cover.lines import MOST_OPTIONS
from ....errors import InputError
from ....inputs.files import FAILED_FORMULA, quoted, skipped_note
from ..options import CoverOptions
from . import bit_table
from .bit_table import Row, is_entry
from .family import Family, first_repeat

SPACES, NOTHING = " ", "nothing"
SEPARATORS = "\t", ";", ",", "|", SPACES, NOTHING
MOST_CELLS = 50_000_000
LONGEST_LINE = 5_000_000
SAMPLED_LINES, SAMPLED_CHARACTERS = 40, 2_000
LINE = re.compile(r"\S.*")
COMMENT = re.compile(r"\s*(#|//|%|```|\|)")
WORD = re.compile(r'"([^"]*)"|(\S+)')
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
        cells = line.split(separator)
    else:
        return False
    filled = list(filter(None, (cell.strip().strip('"') for cell in cells)))
    entries = list(map(is_entry, filled[1:] or filled))
    return 2 * sum(entries) > len(entries)


def read(text: str, options: CoverOptions) -> Family:
    separator = separator_of(text) or next((each for each in "\t;," if each in text), SPACES)
    if text.count("\n") > MOST_OPTIONS:
        raise InputError(f"a matrix has a limit of {MOST_OPTIONS:,} lines")
    if separator != SPACES and text.count(separator) > MOST_CELLS:
        raise InputError(f"a matrix has a limit of {MOST_CELLS:,} cells")
    lines = text.split("\n")
    if max(map(len, lines)) > LONGEST_LINE:
        raise InputError(f"a line of a matrix has a limit of {LONGEST_LINE:,} characters")
    comments = _take_comments(lines, separator)
    numbered = list(_split(lines, separator))
    titles = _take_titles(numbered, separator)
    rows = _without_margins([Row(f"line {number}", cells) for number, cells in numbered])
    _refuse_sizes(rows)
    header = None
    if numbered and not options.header:
        header = _header_in_comment(comments, numbered[0][0] - 1, rows[0], separator)
    family = bit_table.read(rows, options, header)
    family.notes += skipped_note(comments, "comments") + skipped_note(titles, "titles")
    if margins := len(numbered[-1][1]) - len(rows[-1].cells):
        family.notes.append(f"Skipped as empty: {margins:,} of the columns at its sides.")
    return family


def _take_comments(lines: list[str], separator: str) -> dict[int, str]:
    """Blank out the comments, and give them by their line numbers."""
    comments = {}
    for at in [at for at, line in enumerate(lines) if line and _is_comment(line, separator)]:
        line, lines[at] = lines[at], ""
        cells = line.split(None if separator == SPACES else separator)[1:]
        if len(cells) > 1 and all(is_entry(cell.strip()) for cell in cells):
            raise InputError(
                f"line {at + 1} may be a comment or a row: remove it, or put its name in quotes"
            )
        comments[at + 1] = line
    return comments


def _is_comment(line: str, separator: str) -> bool:
    if RULE.fullmatch(line):
        return True
    match = COMMENT.match(line)
    if not match or match[1] == separator or FAILED_FORMULA.match(line):
        return False
    return separator == SPACES or not line.startswith(f"#{separator}")  # It heads row numbers.


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Give each row that is not blank, with its line number."""
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator[0], skipinitialspace=True
    )
    rows: Iterable[tuple[int, list[str]]]
    if separator in (SPACES, NOTHING):
        rows = ((at, _words(line, separator)) for at, line in enumerate(lines, 1) if line)
    else:
        rows = ((reader.line_num, cells) for cells in reader if cells)
    total = 0
    try:
        for number, cells in rows:
            if (total := total + len(cells)) > MOST_CELLS:
                raise InputError(f"a matrix has a limit of {MOST_CELLS:,} cells")
            # Interning keeps one copy of `1.0`, however many cells have it.
            if any(stripped := list(map(sys.intern, map(str.strip, cells)))):
                yield number, stripped
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV: {error}") from None


def _words(line: str, separator: str) -> list[str]:
    if separator == NOTHING:
        return list(line.strip())
    if '"' in line:
        return [inside or bare for inside, bare in WORD.findall(line)]
    return line.split()


def _take_titles(rows: list[tuple[int, list[str]]], separator: str) -> list[int]:
    """Remove the rows at the top that have text in just one cell, and give their line numbers."""
    titles = []
    if separator not in (SPACES, NOTHING) and rows and len(rows[-1][1]) > 1:
        for number, cells in rows:
            filled = list(filter(None, cells))
            if len(filled) > 1 or is_entry(filled[0]) or filled[0].isdigit():
                break
            titles.append(number)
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
    trimmed = [Row(place, cells[left:right]) for place, cells in rows]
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
    place, cells = rows[0]
    sizes, shape = list(filter(None, cells)), {str(len(rows) - 1), str(len(rows[-1].cells))}
    if len(sizes) < len(rows[-1].cells) and set(sizes) <= shape - {"1"}:
        line = quoted(" ".join(sizes))
        raise InputError(
            f"{place}: {line} looks like a line of sizes, which is not read: remove it"
        )


def _header_in_comment(
    comments: dict[int, str], number: int, first: Row, separator: str
) -> Row | None:
    """Take the names that NumPy's `savetxt` writes as a comment above the first row."""
    if not comments.get(number, "").startswith("# ") or not all(map(is_entry, first.cells)):
        return None
    for _, cells in _split([comments[number][2:]], separator):
        if len(cells) == len(first.cells) and all(cells) and first_repeat(cells) is None:
            del comments[number]
            return Row(f"line {number}", cells)
    return None
