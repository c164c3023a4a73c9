"""What the readers of users' files share."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import islice
from typing import Any

from ..errors import InputError
from ..sequences import run_text, runs_of

MEGABYTE = 10**6
FAILED_FORMULA = re.compile(r"#(?:[A-Z/0]+[!?]|N/A)")
"""What a spreadsheet saves for a formula that failed, such as #REF!. It is not a comment."""
WORKBOOK_SUFFIXES = ".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers"
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}(\.[0-9]{0,30})?([eE][-+][0-9]{2})?")
NUMPY_WRAPPING = re.compile(
    r"^\s*(\w+\s*=\s*)?((np\.|numpy\.)?array\(|(?=\[))|(,\s*dtype=[\w.']+|(?<=\]))\)\s*$"
)
"""What `repr` or a program's source puts around an array."""
ABOVE = re.compile(r"(?:\s*+(?:```|//|#).*+\n)++")
MOST_RANGES = 12
MOST_LINES = 4_000_000
MOST_SKIPPED = 10_000
"""How many comments or other lines of text may follow one another. Empty lines do not count."""


def read_text(path: str | os.PathLike[str], most_megabytes: int) -> str:
    """The text of a UTF-8 file, or of standard input for `-`."""
    most = most_megabytes * MEGABYTE
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            data = file.read(most + 1)
        if len(data) > most:
            raise InputError(f"{path} is over the limit of {most_megabytes} MB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        if os.fspath(path).lower().endswith(WORKBOOK_SUFFIXES):
            cause = "is a workbook, as of Excel, which is not supported: save the sheet as CSV"
        else:
            cause = "is not UTF-8 text: save it as UTF-8 text or CSV"
        raise InputError(f"{path} {cause}") from None


def require_few_lines(text: str) -> None:
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise InputError(f"it is over the limit of {MOST_LINES:,} lines")


class SkippedRun:
    """Counts the lines that a reader skips in a row, so that other text is soon refused."""

    def __init__(self) -> None:
        self._length = 0

    def add(self, line: int) -> None:
        self._length += 1
        if self._length > MOST_SKIPPED:
            raise InputError(
                f"line {line} is over the limit of {MOST_SKIPPED:,} comments or other lines of text"
                " in a row"
            )

    def end(self) -> None:
        self._length = 0


def json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The `object_pairs_hook` of a reader. By itself, `json` keeps only the last of equal keys."""
    if len(value := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"its JSON has the key {quoted(key)} twice in one object: rename one")
    return value


def without_wrapping(text: str) -> tuple[str, list[int]]:
    """JSON without comments above it or Markdown's fences, and the numbers of those lines."""
    if not (above := ABOVE.match(text)):
        return text, []
    start, end = above.end(), len(text.rstrip())
    if (
        text.count("\n", 0, start) > MOST_SKIPPED
    ):  # It is left to the reader of lines, and its limit.
        return text, []
    skipped = [at for at, line in enumerate(text[:start].split("\n"), 1) if line.strip()]
    if end > start and text.endswith("\n```", 0, end):
        end -= len("```")
        skipped.append(text.count("\n", 0, end) + 1)
    return "\n" * text.count("\n", 0, start) + text[start:end], skipped


def whole_number(word: str) -> int | None:
    """Also as a spreadsheet or NumPy writes it: 5.0, 5. or 5.000e+00."""
    if WHOLE_NUMBER.fullmatch(word) and (number := float(word)).is_integer():
        return int(number)
    return None


def quoted(text: str) -> str:
    """Quote input for a message, shortening it if it is long."""
    return repr(text if len(text) <= 40 else f"{text[:40]}…")


def skipped_note(numbers: Iterable[int], what: str) -> list[str]:
    """Such as "Skipped as comments: lines 1-3, 7."; or no note, if there are none."""
    if not (lines := sorted(numbers)):
        return []
    first = list(islice(runs_of(lines), MOST_RANGES))
    shown = ", ".join(map(run_text, first))
    if more := len(lines) - sum(map(len, first)):
        shown += f" and {more:,} more"
    return [f"Skipped as {what}: line{'s' * (len(lines) > 1)} {shown}."]
