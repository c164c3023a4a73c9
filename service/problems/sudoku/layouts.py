"""Finds the puzzles in a text, whether each is on one line or is a grid with a row on each line.

`lines.py` classifies each line by itself. This module groups consecutive rows into grids, and
settles what one line cannot: whether dashes are a rule or a row of blanks, and whether 16 cells are
a row of a 16×16 grid or a whole 4×4 puzzle.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from math import isqrt

from ..contract.problem import Instance
from .grid import BLANK
from .lines import Line, LineType, classify
from .validation import clashes, to_instance

COMMON_LINE = re.compile(
    r"""(?: [\w-]{1,40} [ ,;\t] ){0,3}?                  # an id or a hash
        "? (?=[1-9]*[0.]) ([0-9.]{81}) "?                # the puzzle, with a blank
        (?: [ ,;:\t] (?: (?:\d+:)? "? [1-9]{81} )?       # its solution
            .{0,80} )?                                   # a rating or a remark""",
    re.VERBOSE,
)
"""A short cut for the usual line of a large file. It agrees with `classify`, ten times faster."""
CHARACTERS_AT_ONCE = 2**20
SMALL_CELLS = ".01234"
"""The symbols of a 4×4 puzzle."""


def find_puzzles(text: str) -> Iterator[Instance | Line]:
    """Yield the puzzles and the titles, in order. Givens are not yet checked for clashes."""
    rows: list[Line] = []
    for number, raw in enumerate(_split(text), 1):
        found: Instance | Line
        if common := COMMON_LINE.fullmatch(raw):
            found = Instance(common[1].replace("0", BLANK), number)
        elif (line := classify(number, raw)).type is LineType.PUZZLE:
            found = to_instance(line.text, number)
        elif line.type is LineType.INVALID:
            found = Instance("", number, error=line.text)
        elif line.type is LineType.TITLE:
            found = line
        else:
            if line.type is not LineType.IGNORED:
                rows.append(line)
            continue
        if rows:
            yield from _grids(rows)
            rows = []
        yield found
    yield from _grids(rows)


def _split(text: str) -> Iterator[str]:
    """Yield the lines a chunk at a time, to avoid holding a second copy of a large text."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + CHARACTERS_AT_ONCE) + 1 or len(text)
        chunk = text[start:end].replace("\r\n", "\n").replace("\r", "\n")
        yield from chunk.removesuffix("\n").split("\n")
        start = end


def _grids(lines: list[Line]) -> Iterator[Instance | Line]:
    """Group consecutive rows and empty lines into grids.

    An empty line separates two grids, unless the rows on both sides of it fit into one grid.
    """
    if sides := {_side(row) for row in _filled(lines)}:
        lines = [
            line
            for line in lines
            if line.type is not LineType.BLANKS_OR_RULE or _side(line) in sides
        ]
    rows: list[Line] = []
    filled = 0
    for side, group in groupby(lines, _side):
        if not side:
            continue
        paragraph = list(group)
        more = len(_filled(paragraph))
        if rows and (side != _side(rows[0]) or filled + more > side):
            yield from _read_rows(rows)
            rows, filled = [], 0
        rows += paragraph
        filled += more
    if rows:
        yield from _read_rows(rows)


def _side(row: Line) -> int:
    """The side of the grid that a row comes nearest to fitting, or 0 for an empty line."""
    width = len(row.text)
    return 16 if width > 12 else 9 if width > 6 else 4 if width else 0


def _filled(rows: list[Line]) -> list[Line]:
    """The lines that are certainly rows."""
    return [row for row in rows if row.type is LineType.ROW]


def _read_rows(rows: list[Line]) -> Iterator[Instance | Line]:
    """Cut rows of about the same width into grids. A lone short number is yielded as a title."""
    side = _side(rows[0])
    if _ambiguous_rows_are_rules(rows, side):
        rows = _filled(rows)
    if len(rows) == 1 and len(rows[0].text) < 8 and rows[0].text[1:].isdigit():
        yield rows[0]  # A count of puzzles, or the number of one.
    elif side == 16:
        yield from _wide_rows(rows)
    elif len(rows) % side:
        yield _grid(rows, side)
    else:
        yield from (_grid(rows[top : top + side], side) for top in range(0, len(rows), side))


def _ambiguous_rows_are_rules(rows: list[Line], side: int) -> bool:
    """Whether the BLANKS_OR_RULE lines among these rows are rules, and so should be dropped.

    They are if the other rows make whole grids, and these lines either all lie on the borders of
    boxes or would leave a grid incomplete if they counted as rows.
    """
    filled, between_bands = 0, True
    for row in rows:
        if row.type is LineType.ROW:
            filled += 1
        elif filled % isqrt(side):
            between_bands = False
    if not filled:
        return len(rows) != side
    return filled % side == 0 and (between_bands or len(rows) % side != 0)


def _wide_rows(rows: list[Line]) -> Iterator[Instance]:
    """Read lines of 16 cells, each of which is either a row of a 16×16 grid or a 4×4 puzzle."""
    ragged = len(rows) % 16 and not any(map(_is_small_puzzle, rows))
    top = 0
    while top < len(rows):
        if _starts_large_grid(rows, top):
            # With a row missing, nothing tells where one grid ends and the next begins.
            end = len(rows) if ragged else top + 16
            yield _grid(rows[top:end], 16)
            top = end
        else:
            if rows[top].type is LineType.ROW:
                yield to_instance(rows[top].text, rows[top].number)
            top += 1


def _starts_large_grid(rows: list[Line], top: int) -> bool:
    """Whether the 16 lines from `top` look more like one 16×16 grid than like 4×4 puzzles."""
    if _is_small_puzzle(rows[top]):
        return False
    ahead = rows[top : top + 16]
    large = sum(bool(row.text.strip(SMALL_CELLS)) for row in ahead)
    if large > 1:
        return large > sum(map(_is_small_puzzle, ahead))
    if len(rows) != 16:
        return False
    sparse = _grid(ahead, 16)
    return not sparse.error and not clashes([sparse.data])


def _is_small_puzzle(row: Line) -> bool:
    """Whether a line must be a 4×4 puzzle: it has no digit above 4, and repeats one."""
    return not row.text.strip(SMALL_CELLS) and max(map(row.text.count, "1234")) > 1


def _grid(rows: list[Line], side: int) -> Instance:
    """Join rows into one puzzle, which has an `error` if their number or a width is wrong."""
    first = rows[0].number
    if len(rows) == 1:
        return to_instance(rows[0].text, first)
    if len(rows) != side:
        error = f"lines {first} to {rows[-1].number} hold {len(rows)} rows, but a grid has {side}"
        return Instance("", first, error=error)
    texts = _without_margin([row.text for row in rows])
    for row, text in zip(rows, texts, strict=True):
        if len(text) != side:
            error = f"the row on line {row.number} has {len(text)} cells, not {side}"
            return Instance("", first, error=error)
    return to_instance("".join(texts), first)


def _without_margin(rows: list[str]) -> list[str]:
    """Drop a table's spare empty column, if only one side of the grid has one."""
    if any(len(row) != len(rows) + 1 for row in rows):
        return rows
    left, right = (all(row[edge] == BLANK for row in rows) for edge in (0, -1))
    if left == right:
        return rows
    return [row[1:] if left else row[:-1] for row in rows]
