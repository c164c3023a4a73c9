"""Classifies one line of a sudoku file, without looking at the lines around it.

A line that is nearly a puzzle or a row is classed as one, so that a typing mistake is reported and
the line is not skipped as a title. A rule is a line drawn between rows, such as `---+---+---`.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from ....inputs.files import quoted
from ....inputs.rows import FAILED_FORMULA, bare_cells, split_cells, whole_number, word_splitter
from ..grid import BLANK, MOST_DIGITS, SIDES, SYMBOLS
from .validation import is_lettered


class LineType(Enum):
    PUZZLE = auto()
    """A whole puzzle, perhaps mistyped."""
    INVALID = auto()
    """A line that was meant as a puzzle, but whose cells cannot be read."""
    ROW = auto()
    """One row of a grid. A row of 16 cells may turn out to be a whole 4×4 puzzle."""
    BLANKS_OR_RULE = auto()
    """A line like `,,,,,,,,` or `---------`, which only the lines around it can settle."""
    EMPTY = auto()
    TITLE = auto()
    COMMENT = auto()
    RULE = auto()


class Line(NamedTuple):
    number: int
    type: LineType
    text: str = ""
    """The cells, one character each; or the title; or, for an INVALID line, the error message.

    Among cells, every blank symbol has become a dot, except 0, which may be a hex digit.
    """
    fault: str | None = None
    """The error message, if one of a row's cells is wrong."""


BLANKS = "Xx_*?-·"
BARS = "|!¦│┃║"
NORMALISE = str.maketrans(BLANKS + "abcdefg", BLANK * len(BLANKS) + "ABCDEFG")
LONG_BLANKS = {"null", "none", *(blank * 2 for blank in BLANK + BLANKS)}
NO_NUMBER = re.compile(r"[-+]?(nan|inf)|<?n/?a>?|-?[0-9]{1,2}\.[0-9]{1,3}|-[2-9]", re.IGNORECASE)
"""A cell that a program has written, but that is neither a digit nor a blank."""
ROW_WIDTHS = {side + spare for side in SIDES.values() for spare in (0, 1)}
"""The numbers of fields that a row may have. A table may have one empty column beside the grid."""
WIDEST_ROW = 20
"""A line with more cells than this is taken for a whole puzzle."""
LONGEST_ID = 40
"""A longer field that is mostly digits and blanks is taken for a puzzle, even of a wrong length."""
LONGEST_LINE = 10_000

BOXED_ROW = re.compile(
    rf"(?: *+[{BARS}]([1-9 ]++)|([1-9 ]++))[{BARS}]([1-9 ]++)[{BARS}](?:([1-9 ]++)[{BARS}]?)?"
)
PLACES_IN_BOX = {3: (0, 1, 2), 5: (0, 2, 4), 7: (1, 3, 5), 9: (1, 4, 7)}
"""The places of the three cells of a box, for each width between two bars."""
BARE_ROW = re.compile(r"[0-9.]{9}|[0-9A-G.]{16}")
ALPHANUMERIC = re.compile(r"[^\W_]")
AS_PLAIN_CSV = str.maketrans(dict.fromkeys(";\t" + BARS, ",") | dict.fromkeys("\"'", " "))
"""A table that drops quotes and makes every delimiter a comma, since one row may mix them."""
CELL_RUN = re.compile(r"[0-9.]{20}")
DATE = re.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4}")
ROUNDED = re.compile(r"[\d.]+E\+[1-9]\d+", re.IGNORECASE)
"""A puzzle that a spreadsheet has taken for a number, and saved as 3.6008E+79 or the like."""
PLACED = re.compile(r"(?<![eE])\+(?=[1-9])")
"""The plus that HoDoKu puts before a digit that a solver has placed."""
ROW_END = re.compile(r"(?<=[0-9.]{9})/(?=[0-9.]{9})")
HEADING = re.compile(r"[A-Za-z]{1,9}[0-9]{1,3}(c[0-9]{1,2})?")
SMALL_PUZZLE = re.compile(rf"[0-4.{re.escape(BLANKS)}]{{14,18}}")

_fields = word_splitter(",;:|=\"'()[]")
_words = word_splitter(",;:/\"'()[]{}" + BARS)


def classify(number: int, line: str) -> Line:
    if BARE_ROW.fullmatch(line):
        return Line(number, LineType.ROW, line)
    if len(line) > LONGEST_LINE:
        return Line(
            number, LineType.INVALID, "the line is too long: give each puzzle a line of its own"
        )
    if not line.strip(" "):
        return Line(number, LineType.EMPTY)
    if cells := _with_spaces_for_blanks(line):
        return Line(number, LineType.ROW if cells.strip(BLANK) else LineType.BLANKS_OR_RULE, cells)
    if not (line := bare_cells(line)).strip(" "):
        return Line(number, LineType.COMMENT)
    if not ALPHANUMERIC.search(line):
        cells = _cells(line)
        if 2 * line.count(BLANK) <= len(cells):
            ambiguous = len(cells) in ROW_WIDTHS and not cells.strip(BLANK)
            return Line(number, LineType.BLANKS_OR_RULE if ambiguous else LineType.RULE, cells)
    found = _among_fields(number, _fields(ROW_END.sub("", PLACED.sub("", line))))
    # A spreadsheet error such as #REF! may stand where the puzzle was. A full grid on that line
    # is then the solution column, and must not be taken for the puzzle.
    if (failed := FAILED_FORMULA.search(line)) and not (found and has_blanks(found.text)):
        return Line(number, LineType.INVALID, f"a spreadsheet's formula has failed: {failed[0]}")
    if found := found or _with_bad_cell(number, line):
        return found
    cells, title = _cells(line), line.strip(' ,;"\t')
    if len(cells) > WIDEST_ROW and all(map(HEADING.fullmatch, _words(line))):  # Such as c0,c1,c2…
        return Line(number, LineType.TITLE, title)
    if _mostly_cells(cells) and not DATE.fullmatch(title):
        return Line(number, LineType.ROW if len(cells) <= WIDEST_ROW else LineType.PUZZLE, cells)
    if sum(map(line.count, "0123456789.")) > LONGEST_ID and CELL_RUN.search(line):
        return Line(number, LineType.INVALID, f"{quoted(title)} is nearly a puzzle, but not quite")
    return Line(number, LineType.TITLE, title)


def _with_spaces_for_blanks(line: str) -> str | None:
    """Return the cells of a row like `| 92|   |718|`, whose bars show where each cell stands."""
    if not (match := BOXED_ROW.fullmatch(line.rstrip(" "))):
        return None
    left, middle, right = (match[1] or match[2]), match[3], match[4] or ""
    if not (places := PLACES_IN_BOX.get(width := len(middle))):
        return None
    if len(left.lstrip(" ")) > width or len(right) > width or (match[1] and len(left) != width):
        return None
    boxes = left.rjust(width)[-width:], middle, right.ljust(width)
    cells = "".join(box[at] for box in boxes for at in places)
    is_aligned = cells.replace(" ", "") == "".join(boxes).replace(" ", "")
    return cells.replace(" ", BLANK) if is_aligned else None


def _with_bad_cell(number: int, line: str) -> Line | None:
    """Recognise a row or a puzzle of separate cells, one of which is NaN or the like."""
    suspects = (word for word in _words(line) if NO_NUMBER.fullmatch(word))
    if not (bad := next((word for word in suspects if _cell(word) is None), None)):
        return None
    cells = _cells(line.replace(bad, BLANK))
    fault = f"{bad} on line {number} is no digit: write 0 or . for a blank"
    if len(cells) in SIDES and len(cells) > MOST_DIGITS and _mostly_cells(cells):
        return Line(number, LineType.INVALID, fault)
    is_row = len(cells) in ROW_WIDTHS and _mostly_cells(cells)
    return Line(number, LineType.ROW, cells, fault) if is_row else None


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
        if len(later) != len(puzzle) or not has_blanks(later) or completes(later, puzzle):
            continue
        if has_blanks(puzzle) or not completes(puzzle, later):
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
    cells = field.translate(NORMALISE)
    return _count_foreign(cells, symbols) < len(field) / 10 or (
        len(field) > 200 and is_lettered(cells)
    )


def has_blanks(cells: str) -> bool:
    """Tell whether any cell is blank. A full 16×16 grid in hex has 16 zeros that are digits."""
    return BLANK in cells or cells.count("0") > (16 if len(cells) == 256 else 0)


def completes(grid: str, puzzle: str) -> bool:
    """Tell whether a grid is the puzzle solved, wholly or in part."""
    return all(given in (BLANK, "0", cell) for given, cell in zip(puzzle, grid, strict=True))


def _cells(line: str) -> str:
    """Extract the cells from a line that holds only cells: delimited, spaced or run together."""
    fields = split_cells(line.strip(" ").strip(BARS).translate(AS_PLAIN_CSV), ",")
    words = _words(line)
    is_spaced = len(words) >= 9 or len(words) in ROW_WIDTHS
    for parts, is_enough in (fields, len(fields) in (*ROW_WIDTHS, *SIDES)), (words, is_spaced):
        if is_enough and (cells := _one_cell_each(parts)):
            return cells.translate(NORMALISE)
    return "".join(words).translate(NORMALISE)


def _one_cell_each(parts: list[str]) -> str | None:
    """Return a symbol for each part, or None if a part is not just one cell."""
    cells = [_cell(part) for part in parts]
    # NumPy prints 5.0 as `5.`, but among words such as `..` that is a digit and a blank.
    bare_points = [len(part) > 1 and part[-1] == "." and part[-2].isdigit() for part in parts]
    is_mixed = any(bare_points) and not all(bare_points)
    return None if is_mixed or None in cells else "".join(map(str, cells))


def _cell(word: str) -> str | None:
    """Return the symbol of a cell that is written by itself, such as 7, 12, 07, 5.0 or -1."""
    if len(word) < 2:
        return word or BLANK
    number = whole_number(word)
    if number == -1 or word.lower() in LONG_BLANKS:
        return BLANK
    if number is None or not 0 <= number <= MOST_DIGITS or (len(word) > 2 and word.isdigit()):
        return None
    return SYMBOLS[number] if number else "0"


def _mostly_cells(cells: str) -> bool:
    """Tell a row or a puzzle, perhaps mistyped, from a title."""
    if len(cells) in (MOST_DIGITS, MOST_DIGITS**2) and is_lettered(cells):
        return True
    symbols = SYMBOLS if len(cells) > 12 else SYMBOLS[:10]
    return len(cells) >= 4 and _count_foreign(cells, symbols) <= max(1, len(cells) / 10)


def _count_foreign(cells: str, symbols: str) -> int:
    """Count the characters that are neither 0 nor one of `symbols`."""
    return len(cells) - sum(map(cells.count, symbols + "0"))
