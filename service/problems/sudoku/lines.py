"""What one line of a sudoku file is, taken by itself."""

import re
from enum import Enum, auto
from typing import NamedTuple

from .grid import BLANK, SIDES, SYMBOLS


class Kind(Enum):
    PUZZLE = auto()
    """A whole puzzle, or nearly one."""
    ROW = auto()
    """A row of a grid. One of 16 cells may also be a whole 4×4 puzzle."""
    HOLLOW = auto()
    """Only commas or dashes: a row of blanks if a grid needs one, and otherwise a gap."""
    GAP = auto()
    TITLE = auto()
    IGNORED = auto()
    """A comment, or a rule between rows."""


class Line(NamedTuple):
    number: int
    kind: Kind
    text: str = ""
    """A character for each cell, with every blank but 0 as a dot; or a title's words."""


BLANKS = "Xx_*?-·"
_TIDY = str.maketrans(BLANKS + "abcdefg", BLANK * len(BLANKS) + "ABCDEFG")
_BARS = "|!¦│┃║"

COMMENT = re.compile(r"(?:^\"?|\s)(?:#|//).*")
FIELD = re.compile(r"[^\s,;:|=\"'()\[\]]+")
DELIMITER = re.compile(f"[,;\t{_BARS}]")
SPACING = re.compile(rf"[\s,;:/\"'()\[\]{{}}{_BARS}]+")
RULE = re.compile(r"[\W_]*?[-=+~─━═][\W_]*")
DATE = re.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4}")
ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d+", re.IGNORECASE)
"""What a spreadsheet makes of a long string of digits."""
SMALL_PUZZLE = re.compile(rf"[0-4.{re.escape(BLANKS)}]{{14,18}}")
NUMBERS = {str(digit): symbol for digit, symbol in enumerate(SYMBOLS) if digit > 9}
WIDEST_ROW = 20
LONGEST_LINE = 10_000
"""Characters of a line that are looked at. A puzzle with its solution takes far fewer."""


def classify(number: int, line: str) -> Line:
    if len(line) > LONGEST_LINE:
        return Line(number, Kind.PUZZLE, line)
    if not line.strip():
        return Line(number, Kind.GAP)
    line = COMMENT.sub("", line)
    if not line.strip():
        return Line(number, Kind.IGNORED)
    cells = _cells(line)
    if not SPACING.sub("", line) or (RULE.fullmatch(line) and not _is_dotted_row(line)):
        if len(cells) in SIDES.values() and not cells.strip(BLANK):
            return Line(number, Kind.HOLLOW, cells)
        return Line(number, Kind.IGNORED if RULE.fullmatch(line) else Kind.GAP)
    if rounded := ROUNDED.search(line):
        return Line(number, Kind.PUZZLE, rounded[0])
    if field := _puzzle_field(line):
        return Line(number, Kind.PUZZLE, field.translate(_TIDY))
    title = line.strip().strip(',;"\t')
    if DATE.fullmatch(title) or not _mostly_cells(cells):
        return Line(number, Kind.TITLE, title)
    return Line(number, Kind.ROW if len(cells) <= WIDEST_ROW else Kind.PUZZLE, cells)


def _is_dotted_row(line: str) -> bool:
    return line.count(BLANK) > len(line) / 2


def _puzzle_field(line: str) -> str | None:
    """The first field that is a puzzle or nearly one, so never the solution that follows it."""
    fields: list[str] = FIELD.findall(line)
    for field in fields:
        if _is_long_puzzle(field):
            return field
    if len(fields) > 1:
        return next(filter(SMALL_PUZZLE.fullmatch, fields), None)
    return None


def _is_long_puzzle(field: str) -> bool:
    """Whether a field was meant for a 9×9 or 16×16 puzzle. No hash has so many plain cells."""
    if len(field) <= 40:
        return False
    tidy = field.translate(_TIDY)
    if len(field) > 200:
        return _strangers(tidy, SYMBOLS) < len(field) / 10
    return _strangers(tidy, SYMBOLS[:10]) < len(field) / 10


def _cells(line: str) -> str:
    """The cells of a line that holds nothing else, whether delimited, spaced or run together."""
    fields = [field.strip().strip("\"'") for field in DELIMITER.split(line.strip().strip(_BARS))]
    if "\t" in line:
        fields = [field.strip().strip("\"'") for field in line.split("\t")]
    delimited = len(fields) in (*SIDES, *SIDES.values()) and all(
        len(field) < 2 or field in NUMBERS for field in fields
    )
    words = [field or BLANK for field in fields] if delimited else SPACING.sub(" ", line).split()
    if len(words) >= 14 and all(len(word) < 2 or word in NUMBERS for word in words):
        words = [NUMBERS.get(word, word) for word in words]
    return "".join(words).translate(_TIDY)


def _mostly_cells(cells: str) -> bool:
    """Whether this is a row or a puzzle, perhaps mistyped, and no title."""
    symbols = SYMBOLS if len(cells) > 12 else SYMBOLS[:10]
    return len(cells) >= 4 and _strangers(cells, symbols) <= max(1, len(cells) / 10)


def _strangers(cells: str, symbols: str) -> int:
    return len(cells) - sum(map(cells.count, symbols + "0"))
