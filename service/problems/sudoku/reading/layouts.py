"""Finds the puzzles in a text, whether each is on one line or is a grid with a row on each line.

`lines.py` classifies each line by itself. This module groups consecutive rows into grids, and
settles what one line cannot: whether dashes are a rule or a row of blanks, and whether 16 cells are
a row of a 16×16 grid or a whole 4×4 puzzle.
"""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from math import isqrt

from ....contract.problem import Instance
from ....inputs.rows import chunks_of
from ..grid import BLANK, LETTERS, SYMBOLS
from .findings import COMMENTS, RULES, Findings
from .lines import Line, LineType, classify
from .validation import clashes, to_instance

COMMON_LINE = re.compile(
    r"""^ (?: [\w-]{1,40} [ ,;\t] ){0,3}?                # an id or a hash
        "? (?=[1-9]*[0.]) ([0-9.]{81}) "?                # the puzzle, with a blank
        (?: [ ,;:\t] (?: (?:\d+:)? "? [1-9]{81} )?       # its solution
            .{0,80} )? $                                 # a rating or a remark""",
    re.VERBOSE | re.MULTILINE,
)
"""A short cut for the usual line of a large file. It agrees with `classify`, 50 times as fast."""
RECORD = re.compile(r"[\w-]{0,40}[0-9][,;\t](?![0-9.]?[,;\t][0-9.]?[,;\t])")
"""The start of a table's row that has an id. After one with a puzzle, it must have one too."""
SMALL_CELLS = ".01234"
"""The symbols of a 4×4 puzzle."""
LABELS = "0" + SYMBOLS[1:], SYMBOLS[1:], LETTERS
"""The ways in which rows and columns may be numbered."""


def find_puzzles(text: str, findings: Findings) -> None:
    """Add a text's puzzles to the findings, without yet checking their givens for clashes."""
    rows: list[Line] = []
    lines_read, in_table = 0, False
    for chunk in chunks_of(text):
        lines, first = chunk.split("\n"), lines_read + 1
        lines_read += len(lines)
        if not rows and (puzzles := _puzzle_on_each_line(chunk, lines)):
            findings.add_lines(puzzles, first)
            continue
        for number, raw in enumerate(lines, first):
            if not raw.strip(" ") and rows and rows[-1].type is LineType.EMPTY:
                continue
            common = COMMON_LINE.fullmatch(raw)
            line = Line(number, LineType.PUZZLE, common[1]) if common else classify(number, raw)
            if in_table and line.type is not LineType.PUZZLE and RECORD.match(raw):
                error = line.text if line.type is LineType.INVALID else "the row has no puzzle"
                line = Line(number, LineType.INVALID, error)
            else:
                in_table = bool(common and RECORD.match(raw))
            if line.type is not LineType.EMPTY:
                is_data = line.type in (LineType.PUZZLE, LineType.ROW, LineType.INVALID)
                findings.skipped.count(number, is_data=is_data)
            if line.type in (LineType.COMMENT, LineType.RULE):
                findings.skipped.add([number], COMMENTS if line.type is LineType.COMMENT else RULES)
            elif line.type in (LineType.ROW, LineType.BLANKS_OR_RULE, LineType.EMPTY):
                rows.append(line)
            else:
                _read_grids(rows, findings)
                rows = []
                _read_line(line, findings)
    _read_grids(rows, findings)


def _puzzle_on_each_line(chunk: str, lines: list[str]) -> list[str] | None:
    """Return the puzzles of a chunk in their stored form, if each line is a usual one."""
    # Lines of just 81 cells are recognised about 4 times as fast this way as by COMMON_LINE.
    is_bare = set(map(len, lines)) == {81}
    is_bare = is_bare and not chunk.encode(errors="replace").translate(None, b"0123456789.\n")
    puzzles = lines if is_bare else COMMON_LINE.findall(chunk)
    if len(puzzles) < len(lines):
        return None
    return "\n".join(puzzles).replace("0", BLANK).split("\n") if "0" in chunk else puzzles


def _read_line(line: Line, findings: Findings) -> None:
    if line.type is LineType.TITLE:
        findings.add_title(line.number, line.text)
    elif line.type is LineType.INVALID or line.fault:
        findings.add(Instance("", line.number, error=line.fault or line.text), [line.number])
    else:
        findings.add(to_instance(line.text, line.number), [line.number])


def _read_grids(lines: list[Line], findings: Findings) -> None:
    """Group consecutive rows and empty lines into grids.

    An empty line separates two grids, unless the rows on both sides of it fit into one grid.
    """
    if sides := {_side(row) for row in _filled(lines)}:
        lines = _without_rules(lines, lambda line: _side(line) not in sides, findings)
    if len(sides) == 1:  # An empty line may part the numbers of the columns from their grid.
        lines = _without_labels(lines, min(sides), findings)
    rows: list[Line] = []
    filled = 0
    for side, group in groupby(lines, _side):
        if not side:
            continue
        paragraph = _without_labels(list(group), side, findings)
        more = len(_filled(paragraph))
        if rows and (side != _side(rows[0]) or filled + more > side):
            _read_rows(rows, findings)
            rows, filled = [], 0
        rows += paragraph
        filled += more
    if rows:
        _read_rows(rows, findings)


def _without_rules(
    lines: list[Line], is_rule: Callable[[Line], bool], findings: Findings
) -> list[Line]:
    rules = {
        each.number for each in lines if each.type is LineType.BLANKS_OR_RULE and is_rule(each)
    }
    findings.skipped.add(rules, RULES)
    return [each for each in lines if each.number not in rules]


def _without_labels(rows: list[Line], side: int, findings: Findings) -> list[Line]:
    """Drop a row that numbers the columns, if it is one too many for a grid."""
    headings = {corner + each[:side] for each in LABELS for corner in ("", BLANK)}
    tops = _filled(rows)[:: side + 1]
    if len(_filled(rows)) % (side + 1) or not all(row.text.upper() in headings for row in tops):
        return rows
    findings.skipped.add(numbers := {row.number for row in tops}, "numbers of the columns")
    return [row for row in rows if row.number not in numbers]


def _side(row: Line) -> int:
    """Return the side of the grid that a row comes nearest to fitting, or 0 for an empty line."""
    width = len(row.text)
    return 16 if width > 12 else 9 if width > 6 else 4 if width else 0


def _filled(rows: list[Line]) -> list[Line]:
    """Return the lines that are certainly rows."""
    return [row for row in rows if row.type is LineType.ROW]


def _read_rows(rows: list[Line], findings: Findings) -> None:
    """Cut rows of about the same width into grids. A lone short number is a title."""
    side = _side(rows[0])
    if _ambiguous_rows_are_rules(rows, side):
        rows = _without_rules(rows, lambda line: True, findings)
    if len(rows) == 1 and len(rows[0].text) < 8 and rows[0].text[1:].isdigit():
        findings.add_title(rows[0].number, rows[0].text)  # A count of puzzles, or one's number.
        return
    step = len(rows) if len(rows) % side else side
    grids = (rows[at : at + step] for at in range(0, len(rows), step))
    for grid in _wide_rows(rows) if side == 16 else grids:
        if len(grid) == 1 and grid[0].type is LineType.BLANKS_OR_RULE:
            findings.skipped.add([grid[0].number], RULES)
        else:
            findings.add(_grid(grid, side), [row.number for row in grid])


def _ambiguous_rows_are_rules(rows: list[Line], side: int) -> bool:
    """Tell whether the BLANKS_OR_RULE lines among these rows are rules, to be dropped.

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


def _wide_rows(rows: list[Line]) -> Iterator[list[Line]]:
    """Read lines of 16 cells, each of which is either a row of a 16×16 grid or a 4×4 puzzle."""
    ragged = len(rows) % 16 and not any(map(_is_small_puzzle, rows))
    top = 0
    while top < len(rows):
        if _starts_large_grid(rows, top):
            # With a row missing, nothing tells where one grid ends and the next begins.
            end = len(rows) if ragged else top + 16
            yield rows[top:end]
            top = end
        else:
            yield [rows[top]]
            top += 1


def _starts_large_grid(rows: list[Line], top: int) -> bool:
    """Tell whether the 16 lines from `top` are more like a 16×16 grid than like 4×4 puzzles."""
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
    """Tell whether a line must be a 4×4 puzzle: it has no digit above 4, and repeats one."""
    return not row.text.strip(SMALL_CELLS) and max(map(row.text.count, "1234")) > 1


def _grid(rows: list[Line], side: int) -> Instance:
    """Join rows into one puzzle, which has an `error` if their number or a width is wrong."""
    first = rows[0].number
    if fault := next((row.fault for row in rows if row.fault), None):
        return Instance("", first, error=fault)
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
    """Drop a table's spare column: the numbers of the rows, or an empty one on just one side."""
    if any(len(row) != len(rows) + 1 for row in rows):
        return rows
    if "".join(row[0] for row in rows).upper() in (each[: len(rows)] for each in LABELS):
        return [row[1:] for row in rows]
    left, right = (all(row[edge] == BLANK for row in rows) for edge in (0, -1))
    if left == right:
        return rows
    return [row[1:] if left else row[:-1] for row in rows]
