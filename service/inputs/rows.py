"""Splits a text into numbered lines, and lines into cells, for every problem that reads rows.

What a row means is for each problem to say. Its reader must account for every line that is not
empty: it uses the line as data, adds it to a `SkippedLines`, whose notes the user sees, or refuses
the file with an `InputError`.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..errors import InputError
from ..sequences import run_text, runs_of

MOST_LINES = 4_000_000
MOST_SKIPPED = 10_000
"""The most comments or other lines of text that may follow one another, not counting empty ones."""
MOST_RANGES_IN_A_NOTE = 12
CHUNK_CHARACTERS = 2**18
SPACES, NOTHING = "spaces", "nothing"
"""The delimiters that are no single character: any white space, and none, as in `0110`."""
FAILED_FORMULA = re.compile(r"#(?:[A-Z/0]+[!?]|N/A)")
"""The text that a spreadsheet saves for a failed formula, such as #REF!. It is not a comment."""
COMMENT = re.compile(rf'(?:^"?|\s)(?!{FAILED_FORMULA.pattern})(?:#|//).*')
NUMPY_WRAPPING = re.compile(
    r"^\s*(\w+\s*=\s*)?((np\.|numpy\.)?array\(|(?=\[))|(,\s*dtype=[\w.']+|(?<=\]))\)\s*$"
)
"""The text that `repr` or a program's source puts around an array."""
QUOTED_OR_BARE_WORD = re.compile(r'"([^"]*)"|(\S+)')
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}(\.[0-9]{0,30})?([eE][-+][0-9]{2})?")

NumberedLine = tuple[int, str]


class Row(NamedTuple):
    line: int
    cells: list[str]
    label: str = ""
    """The name of a row of JSON in messages, such as `item 3`. Such a row's line is 0."""

    @property
    def place(self) -> str:
        return self.label or f"line {self.line}"

    @property
    def text(self) -> str:
        return " ".join(self.cells)


def require_few_lines(text: str, most: int = MOST_LINES) -> None:
    if any(end in text and text.count(end) > most for end in "\n\r"):
        raise InputError(f"it is over the limit of {most:,} lines")


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def chunks_of(text: str) -> Iterator[str]:
    """Yield thousands of whole lines at a time. `io.StringIO` would need 4 times the memory."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + CHUNK_CHARACTERS) + 1 or len(text)
        yield with_plain_line_ends(text[start:end]).removesuffix("\n")
        start = end


def numbered_lines(text: str) -> Iterator[NumberedLine]:
    """Yield each line that holds more than spaces, with its number. A tab may part empty cells."""
    lines = chain.from_iterable(chunk.split("\n") for chunk in chunks_of(text))
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip(" "))


def bare_cells(line: str) -> str:
    """Return a line of a grid without its comment, and without what NumPy prints around it."""
    return NUMPY_WRAPPING.sub("", COMMENT.sub("", line))


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split one line into cells, without the quotation marks and white space around them."""
    if delimiter == NOTHING:
        return list(map(str.strip, line.strip()))
    if delimiter == SPACES:
        if '"' not in line:
            return line.split()
        return [inside.strip() or bare for inside, bare in QUOTED_OR_BARE_WORD.findall(line)]
    try:
        cells = next(csv.reader([line.rstrip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A cell is over the module's limit of 128 KB, so this is no table's row.
        return [line]
    return [cell.strip() for cell in cells]


def split_rows(
    lines: Iterable[NumberedLine], delimiter: str, *, strict: bool = False
) -> Iterator[Row]:
    """Yield the rows that have something in a cell. In CSV, a quoted cell may span lines."""
    if delimiter in (SPACES, NOTHING):
        rows = (Row(number, split_cells(line, delimiter)) for number, line in lines)
        yield from (row for row in rows if any(row.cells))
        return
    numbers: list[int] = []  # Of the lines that the current row has taken.

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers.append(number)
            yield line.rstrip(" ") + "\n"

    try:
        for row in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True, strict=strict):
            if any(cells := list(map(str.strip, row))):
                yield Row(numbers[0], cells)
            numbers.clear()
    except csv.Error:
        cause = "a quotation mark is misplaced or never closed"
        raise InputError(f"line {numbers[0]}: {cause}") from None


def word_splitter(separators: str) -> Callable[[str], list[str]]:
    """Return a function that splits a line at every run of white space or of these characters."""
    return re.compile(rf"[^\s{re.escape(separators)}]+").findall


def whole_number(cell: str) -> int | None:
    """Read a whole number, also as a spreadsheet or NumPy writes it: 5.0, 5. or 5.000e+00."""
    if WHOLE_NUMBER.fullmatch(cell) and (number := float(cell)).is_integer():
        return int(number)
    return None


def are_counted(cells: Sequence[str]) -> bool:
    """Tell whether cells count up from 0 or from 1, as the numbers of rows or columns do."""
    return bool(cells) and any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


class SkippedLines:
    """The account of the lines that a reader has passed over, and of what it took each for."""

    def __init__(self) -> None:
        self.by_kind = defaultdict[str, list[int]](list)
        self._in_a_row = 0

    def add(self, lines: Iterable[int], kind: str) -> None:
        self.by_kind[kind] += lines

    def count(self, line: int, *, is_data: bool) -> None:
        """Refuse a long run of lines without data, so that a file of other text fails early."""
        self._in_a_row = 0 if is_data else self._in_a_row + 1
        if self._in_a_row > MOST_SKIPPED:
            raise InputError(
                f"line {line} is over the limit of {MOST_SKIPPED:,} comments or other lines of text"
                " in a row"
            )

    def notes(self) -> list[str]:
        return [note for kind, lines in self.by_kind.items() for note in skipped_note(lines, kind)]


def skipped_note(numbers: Iterable[int], kind: str, noun: str = "line") -> list[str]:
    """Return a note such as "Skipped as comments: lines 1-3, 7.", or none without numbers."""
    if not (lines := sorted(numbers)):
        return []
    first = list(islice(runs_of(lines), MOST_RANGES_IN_A_NOTE))
    shown = ", ".join(map(run_text, first))
    if more := len(lines) - sum(map(len, first)):
        shown += f" and {more:,} more"
    if len(lines) > 1:
        noun += "s"
    return [f"Skipped as {kind}: {noun} {shown}."]
