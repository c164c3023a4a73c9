"""Classifies one line of a sudoku file, without looking at the lines around it.

Files come in many layouts, so this is done by heuristics. A line that is nearly a puzzle or a row
is classed as one, so that a typing mistake is reported and the line is not skipped as a title. A
rule is a line drawn between rows, such as `---+---+---`.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from ..files import FAILED_FORMULA
from .grid import BLANK, SIDES, SYMBOLS


class LineType(Enum):
    PUZZLE = auto()
    """A whole puzzle, perhaps mistyped."""
    INVALID = auto()
    """A line that was meant as a puzzle, but whose cells cannot be read."""
    ROW = auto()
    """One row of a grid. A row of 16 cells may turn out to be a whole 4×4 puzzle."""
    BLANKS_OR_RULE = auto()
    """Such as `,,,,,,,,` or `---------`. The lines around it decide whether it is a row of blanks.
    """
    EMPTY = auto()
    TITLE = auto()
    IGNORED = auto()
    """A comment, or a rule between rows."""


class Line(NamedTuple):
    number: int
    type: LineType
    text: str = ""
    """The cells, one character each; or the title; or, for an INVALID line, the error message.

    Among cells, every blank symbol has become a dot, except 0, which may be a hex digit.
    """


BLANKS = "Xx_*?-·"
BARS = "|!¦│┃║"
NORMALISE = str.maketrans(BLANKS + "abcdefg", BLANK * len(BLANKS) + "ABCDEFG")
LONG_CELLS = (
    {f"{digit:02}": symbol for digit, symbol in enumerate("0" + SYMBOLS[1:])}
    | {f"{digit}.0": symbol for digit, symbol in enumerate("0" + SYMBOLS[1:])}
    | {blank * 2: BLANK for blank in BLANK + BLANKS}
)
"""The symbol for each cell that is written with several characters, such as 12, 07 or 5.0."""
ROW_WIDTHS = {side + spare for side in SIDES.values() for spare in (0, 1)}
"""The numbers of fields that a row may have. A table may have one empty column beside the grid."""
WIDEST_ROW = 20
"""A line with more cells than this is taken for a whole puzzle."""
LONGEST_ID = 40
"""A longer field that is mostly digits and blanks is taken for a puzzle, even of a wrong length."""
LONGEST_LINE = 10_000

BARE_ROW = re.compile(r"[0-9.]{9}|[0-9A-G.]{16}")
COMMENT = re.compile(rf'(?:^"?|\s)(?!{FAILED_FORMULA.pattern})(?:#|//).*')
ALPHANUMERIC = re.compile(r"[^\W_]")
FIELD = re.compile(r"""[^\s,;:|="'()\[\]]+""")
DELIMITER = re.compile(f"[,;\t{BARS}]")
SPACING = re.compile(rf"""[\s,;:/"'()\[\]{{}}{BARS}]+""")
DATE = re.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4}")
ROUNDED = re.compile(r"[\d.]+E\+[1-9]\d+", re.IGNORECASE)
"""What a spreadsheet makes of 81 digits when it treats them as a number, such as 3.6008E+79."""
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
    # A spreadsheet error such as #REF! may stand where the puzzle was. A full grid on that line
    # is then the solution column, and must not be taken for the puzzle.
    if (failed := FAILED_FORMULA.search(line)) and not (found and _has_blanks(found.text)):
        return Line(number, LineType.INVALID, f"a spreadsheet's formula has failed: {failed[0]}")
    if found:
        return found
    cells, title = _cells(line), line.strip(' ,;"\t')
    if DATE.fullmatch(title) or not _mostly_cells(cells):
        return Line(number, LineType.TITLE, title)
    return Line(number, LineType.ROW if len(cells) <= WIDEST_ROW else LineType.PUZZLE, cells)


def _among_fields(number: int, fields: list[str]) -> Line | None:
    """Find the puzzle among a line's fields, which may also hold its solution or an id."""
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
    # Accept the letters A to G only in a very long field, or a hex hash would pass for a puzzle.
    symbols = SYMBOLS if len(field) > 200 else SYMBOLS[:10]
    return _count_foreign(field.translate(NORMALISE), symbols) < len(field) / 10


def _has_blanks(cells: str) -> bool:
    """Whether any cell is blank. A full 16×16 grid in hex has 16 zeros that are digits."""
    return BLANK in cells or cells.count("0") > (16 if len(cells) == 256 else 0)


def _completes(grid: str, puzzle: str) -> bool:
    """Whether a grid is the puzzle solved, wholly or in part."""
    return all(given in (BLANK, "0", cell) for given, cell in zip(puzzle, grid, strict=True))


def _cells(line: str) -> str:
    """Extract the cells from a line that holds only cells: delimited, spaced or run together."""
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
    """Whether this is a row or a puzzle, perhaps mistyped, rather than a title."""
    symbols = SYMBOLS if len(cells) > 12 else SYMBOLS[:10]
    return len(cells) >= 4 and _count_foreign(cells, symbols) <= max(1, len(cells) / 10)


def _count_foreign(cells: str, symbols: str) -> int:
    """How many characters are neither 0 nor one of `symbols`."""
    return len(cells) - sum(map(cells.count, symbols + "0"))
