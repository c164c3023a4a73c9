"""What one line of a sudoku file is, taken by itself."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ..files import FAILED_FORMULA
from .grid import BLANK, SIDES, SYMBOLS


class LineType(Enum):
    PUZZLE = auto()
    """A whole puzzle, or nearly one."""
    INVALID = auto()
    """Meant for a puzzle, but its cells cannot be told."""
    ROW = auto()
    """A row of a grid. One of 16 cells may also be a whole 4×4 puzzle."""
    BLANKS_OR_RULE = auto()
    """Only commas or dashes: a row of blanks if a grid needs one, and otherwise a rule."""
    EMPTY = auto()
    TITLE = auto()
    IGNORED = auto()
    """A comment, or a rule between rows."""


class Line(NamedTuple):
    number: int
    type: LineType
    text: str = ""
    """A character for each cell, with every blank but 0 as a dot; or a title; or a error."""


BLANKS = "Xx_*?-·"
BARS = "|!¦│┃║"
NORMALISE = str.maketrans(BLANKS + "abcdefg", BLANK * len(BLANKS) + "ABCDEFG")
LONG_CELLS = (
    {f"{digit:02}": symbol for digit, symbol in enumerate("0" + SYMBOLS[1:])}
    | {f"{digit}.0": symbol for digit, symbol in enumerate("0" + SYMBOLS[1:])}
    | {blank * 2: BLANK for blank in BLANK + BLANKS}
)
"""Cells of several characters, such as 12, 07 and 5.0, which need something between them."""
ROW_WIDTHS = {side + spare for side in SIDES.values() for spare in (0, 1)}
"""A table may have an empty column beside the grid."""
WIDEST_ROW = 20
LONGEST_ID = 40
"""A longer field that is mostly cells is a puzzle, however many it has."""
LONGEST_LINE = 10_000

BARE_ROW = re.compile(r"[0-9.]{9}|[0-9A-G.]{16}")
COMMENT = re.compile(rf'(?:^"?|\s)(?!{FAILED_FORMULA.pattern})(?:#|//).*')
ALPHANUMERIC = re.compile(r"[^\W_]")
FIELD = re.compile(r"""[^\s,;:|="'()\[\]]+""")
DELIMITER = re.compile(f"[,;\t{BARS}]")
SPACING = re.compile(rf"""[\s,;:/"'()\[\]{{}}{BARS}]+""")
DATE = re.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4}")
ROUNDED = re.compile(r"[\d.]+E\+[1-9]\d+", re.IGNORECASE)
SMALL_PUZZLE = re.compile(rf"[0-4.{re.escape(BLANKS)}]{{14,18}}")


def classify(number: int, line: str) -> Line:
    if BARE_ROW.fullmatch(line):
        return Line(number, LineType.ROW, line)
    if len(line) > LONGEST_LINE:
        return Line(
            number, LineType.INVALID, "the line is too long: give each puzzle a line of its own"
        )
    if not line.strip(" "):
        return Line(number, LineType.EMPTY)
    line = COMMENT.sub("", line)
    if not ALPHANUMERIC.search(line):
        cells = _cells(line)
        if 2 * line.count(BLANK) <= len(cells):
            ambiguous = len(cells) in ROW_WIDTHS and not cells.strip(BLANK)
            return Line(number, LineType.BLANKS_OR_RULE if ambiguous else LineType.IGNORED, cells)
    found = _among_fields(number, FIELD.findall(line))
    # Beside a failed formula, a full grid is the solution of the puzzle that is lost.
    if (failed := FAILED_FORMULA.search(line)) and not (found and _has_blanks(found.text)):
        return Line(number, LineType.INVALID, f"a spreadsheet's formula has failed: {failed[0]}")
    if found:
        return found
    cells, title = _cells(line), line.strip(' ,;"\t')
    if DATE.fullmatch(title) or not _mostly_cells(cells):
        return Line(number, LineType.TITLE, title)
    return Line(number, LineType.ROW if len(cells) <= WIDEST_ROW else LineType.PUZZLE, cells)


def _among_fields(number: int, fields: list[str]) -> Line | None:
    """The first field that is a puzzle or nearly one. Its solution may stand beside it."""
    puzzles = [field.translate(NORMALISE) for field in fields if _is_long_puzzle(field)]
    if not puzzles:
        if rounded := next(filter(ROUNDED.fullmatch, fields), None):
            error = f"a spreadsheet has rounded the puzzle to {rounded}: format its column as text"
            return Line(number, LineType.INVALID, error)
        if len(fields) > 1:
            puzzles = [
                field.translate(NORMALISE) for field in fields if SMALL_PUZZLE.fullmatch(field)
            ]
    if not puzzles:
        return None
    puzzle = puzzles[0]
    for later in puzzles[1:]:
        if len(later) != len(puzzle) or not _has_blanks(later) or _completes(later, puzzle):
            continue
        if _has_blanks(puzzle) or not _completes(puzzle, later):
            return Line(
                number, LineType.INVALID, "the line holds several puzzles: give each its own"
            )
        puzzle = later  # The solution came first.
    return Line(number, LineType.PUZZLE, puzzle)


def _is_long_puzzle(field: str) -> bool:
    if len(field) <= LONGEST_ID:
        return False
    # Letters count only at a length that no hash has.
    symbols = SYMBOLS if len(field) > 200 else SYMBOLS[:10]
    return _count_foreign(field.translate(NORMALISE), symbols) < len(field) / 10


def _has_blanks(cells: str) -> bool:
    return BLANK in cells or cells.count("0") > (16 if len(cells) == 256 else 0)


def _completes(grid: str, puzzle: str) -> bool:
    """Whether a grid is the puzzle solved, wholly or in part."""
    return all(given in (BLANK, "0", cell) for given, cell in zip(puzzle, grid, strict=True))


def _cells(line: str) -> str:
    """The cells of a line that holds nothing else, whether delimited, spaced or run together."""
    fields = [field.strip().strip("\"'") for field in DELIMITER.split(line.strip(" ").strip(BARS))]
    if len(fields) in (*ROW_WIDTHS, *SIDES) and _one_cell_each(fields):
        return "".join(LONG_CELLS.get(field, field or BLANK) for field in fields).translate(
            NORMALISE
        )
    words = SPACING.sub(" ", line).split()
    if len(words) >= 9 and _one_cell_each(words):
        words = [LONG_CELLS.get(word, word) for word in words]
    return "".join(words).translate(NORMALISE)


def _one_cell_each(fields: list[str]) -> bool:
    return all(len(field) < 2 or field in LONG_CELLS for field in fields)


def _mostly_cells(cells: str) -> bool:
    """Whether this is a row or a puzzle, perhaps mistyped, and no title."""
    symbols = SYMBOLS if len(cells) > 12 else SYMBOLS[:10]
    return len(cells) >= 4 and _count_foreign(cells, symbols) <= max(1, len(cells) / 10)


def _count_foreign(cells: str, symbols: str) -> int:
    return len(cells) - sum(map(cells.count, symbols + "0"))
