"""Finding the puzzles in a text: one a line, or as grids of rows."""

import re
from collections.abc import Iterator
from math import isqrt

from ..problem import Instance
from .grid import BLANK
from .lines import Kind, Line, classify
from .validity import clash, spell

PLAIN = re.compile(r'(?:[0-9a-f]{1,32}[ ,;\t])?"?([0-9.]{81})(?:$|["\s,;:])')
"""The usual line of a large file: a 9×9 puzzle, perhaps after an id. It skips `classify`."""
CHARACTERS_AT_ONCE = 2**20


def find_puzzles(text: str) -> Iterator[Instance | Line]:
    """The puzzles in order, their givens not yet compared, and the lines taken for titles."""
    rows: list[Line] = []
    for number, raw in enumerate(_split(text), 1):
        if plain := PLAIN.match(raw):
            if rows:
                yield from _grids(rows)
                rows = []
            yield Instance(plain[1].replace("0", BLANK), number)
            continue
        line = classify(number, raw)
        if line.kind in (Kind.PUZZLE, Kind.TITLE):
            yield from _grids(rows)
            rows = []
            yield line if line.kind is Kind.TITLE else spell(line.text, number)
        elif line.kind in (Kind.ROW, Kind.HOLLOW) or (line.kind is Kind.GAP and rows):
            rows.append(line)
    yield from _grids(rows)


def _split(text: str) -> Iterator[str]:
    """The lines, without a second copy of a large text."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + CHARACTERS_AT_ONCE) + 1 or len(text)
        yield from text[start:end].splitlines()
        start = end


def _grids(lines: list[Line]) -> Iterator[Instance | Line]:
    """Read a stretch of rows and gaps. A gap parts two grids, or two bands of one."""
    grid: list[Line] = []
    for paragraph in _paragraphs(lines):
        if grid and not _continues(grid, paragraph):
            yield from _read_rows(grid)
            grid = []
        grid += paragraph
    yield from _read_rows(grid)


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    """Rows of about one width with no gap between them."""
    rows: list[Line] = []
    for line in lines:
        if rows and (line.kind is Kind.GAP or _side(line) != _side(rows[0])):
            yield rows
            rows = []
        if line.kind is not Kind.GAP:
            rows.append(line)
    if rows:
        yield rows


def _side(row: Line) -> int:
    return 4 if len(row.text) < 7 else 9 if len(row.text) < 13 else 16


def _continues(grid: list[Line], paragraph: list[Line]) -> bool:
    side = _side(grid[0])
    filled = len(_filled(grid)), len(_filled(paragraph))
    return (
        _side(paragraph[0]) == side
        and sum(filled) <= side
        and max(len(grid), len(paragraph)) < side
        and (len(paragraph) == 1 or filled[1] <= 2 * isqrt(side))
    )


def _filled(rows: list[Line]) -> list[Line]:
    return [row for row in rows if row.kind is Kind.ROW]


def _read_rows(rows: list[Line]) -> Iterator[Instance | Line]:
    filled = _filled(rows)
    if not filled and (not rows or len(rows) != _side(rows[0])):
        return
    side = _side(rows[0])
    if len(rows) != side and len(filled) % side == 0:
        rows = filled
    if side == 16:
        yield from _wide_rows(rows)
    elif len(filled) == 1 and len(rows) < side and _is_count(filled[0]):
        yield filled[0]
    elif len(rows) % side:
        yield _grid(rows, side)
    else:
        yield from (_grid(rows[top : top + side], side) for top in range(0, len(rows), side))


def _is_count(row: Line) -> bool:
    return len(row.text) < 8 and row.text[1:].isdigit()


def _wide_rows(rows: list[Line]) -> Iterator[Instance]:
    """Lines of 16 cells are rows of a 16×16 grid, or a 4×4 puzzle each."""
    top = 0
    while top < len(rows):
        ahead = rows[top : top + 16]
        if _is_large_grid(ahead, alone=len(rows) == 16):
            if len(rows) % 16 and not any(map(_is_small_puzzle, rows)):
                ahead = rows[top:]
            yield _grid(ahead, 16)
            top += len(ahead)
        else:
            if rows[top].kind is Kind.ROW:
                yield spell(rows[top].text, rows[top].number)
            top += 1


def _is_large_grid(rows: list[Line], alone: bool) -> bool:
    if _is_small_puzzle(rows[0]):
        return False
    large = sum(bool(row.text.strip(".01234")) for row in rows)
    if large > max(1, sum(map(_is_small_puzzle, rows))):
        return True
    grid = _grid(rows, 16)
    return alone and not grid.error and not clash(grid.data)


def _is_small_puzzle(row: Line) -> bool:
    """Digits up to 4 with one of them repeated, as no row of a larger grid has."""
    return not row.text.strip(".01234") and any(row.text.count(digit) > 1 for digit in "1234")


def _grid(rows: list[Line], side: int) -> Instance:
    cells, first = "".join(row.text for row in rows), rows[0].number
    if len(rows) == 1:
        return spell(cells, first)
    if len(rows) != side:
        error = f"lines {first} to {rows[-1].number} hold {len(rows)} rows, but a grid has {side}"
        return Instance("", first, error=error)
    for row in rows:
        if len(row.text) != side:
            error = f"the row on line {row.number} has {len(row.text)} cells, not {side}"
            return Instance("", first, error=error)
    return spell(cells, first)
