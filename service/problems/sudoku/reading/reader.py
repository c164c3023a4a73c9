"""Reads puzzles from an argument, a file or standard input.

`layouts.py` and `json_layouts.py` find the puzzles in the text. This module enforces the size
limits, marks the puzzles whose givens clash, and says how the input was read.
"""

import gc
import os
import re
from collections import Counter
from math import isqrt
from typing import NamedTuple

from ....contract.problem import Instance
from ....errors import InputError
from ....inputs.files import read_text
from ....inputs.json_text import TOO_DEEP, without_wrapping
from ....inputs.rows import require_few_lines
from ..grid import BLANK, MOST_DIGITS, SIDES
from . import json_layouts
from .findings import COMMENTS, NO_SUDOKU, Findings
from .layouts import find_puzzles
from .validation import OTHER_SIDES, clashes, not_supported

MOST_MEGABYTES = 300
CHECKED_AT_ONCE = 4096
NON_CELL_LETTER = re.compile("[h-wyz]", re.IGNORECASE)
HEX_NOTE = "The digits are hexadecimal. Solutions give A to F as 10 to 15, and 0 as 16."
LETTERS_NOTE = "The digits are letters. Solutions give A to P as 1 to 16."
ONE_CELL = re.compile(r"[\w.*?·-]")
CELL_LINE = re.compile(r"[0-9. |]+")
CELL_WORD = re.compile(r"-?\w[\w.+]*|[.*?·_-](?![-+])")


class ParsedPuzzles(NamedTuple):
    puzzles: list[Instance]
    notes: list[str]


def read_puzzles(source: str) -> list[Instance]:
    """Read the puzzles of a text, a file or `-`.

    In a batch, an invalid puzzle is returned with its `error` set. If none is valid,
    `InputError` is raised.
    """
    return read_source(source).puzzles


def read_source(source: str) -> ParsedPuzzles:
    """Read as `read_puzzles` does, and also return notes on how the input was read."""
    in_file = os.path.exists(source) or _looks_like_path(source)
    where = ("standard input" if source == "-" else source) if in_file else "the argument"
    text = read_text(source, MOST_MEGABYTES) if in_file else source
    try:
        require_few_lines(text)
        findings = _find(text)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    puzzles, notes = findings.puzzles, findings.finish()
    alphabets = _mark_clashes(puzzles)
    if all(puzzle.error for puzzle in puzzles):
        raise InputError(_why_none_is_valid(text, puzzles, where if in_file else None, notes))
    if in_file:
        read = f"{len(puzzles):,} puzzles" if len(puzzles) > 1 else "1 puzzle"
        notes.insert(0, f"Read {read} ({'; '.join(sorted(findings.layouts))}).")
    return ParsedPuzzles(puzzles, notes + sorted(alphabets))


def _find(text: str) -> Findings:
    findings, was_collecting = Findings(), gc.isenabled()
    gc.disable()  # Puzzles hold no cycle, and scanning a million makes reading 1.6 times as slow.
    try:
        bare, wrapping = without_wrapping(text)
        if (values := json_layouts.parse(bare)) is None:
            find_puzzles(text, findings)
        else:
            findings.skipped.add(wrapping, COMMENTS)
            json_layouts.find_json_puzzles(values, findings)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    finally:
        if was_collecting:
            gc.enable()
    return findings


def _why_none_is_valid(
    text: str, puzzles: list[Instance], file: str | None, notes: list[str]
) -> str:
    where = file or "the argument"
    if side := _other_side(text[:100_000]):
        return f"{where}: {not_supported(side)}"
    if _has_spaces_for_blanks(text[:100_000]):
        return f"{where}: spaces seem to stand for blanks, and cannot be counted: write . or 0"
    if not puzzles:
        return f"{where} {NO_SUDOKU.removeprefix('it ')}"
    cause = puzzles[0].fault_in(file) if file else str(puzzles[0].error)
    others = " No later puzzle is valid either." if puzzles[1:] else ""
    return f"{cause}.{others} {' '.join(notes)}".strip() if others or notes else cause


def _has_spaces_for_blanks(text: str) -> bool:
    """Tell whether the rows have no blank but spaces, and too few digits without them."""
    rows = [line for line in text.splitlines() if CELL_LINE.fullmatch(line) and line.strip(" |")]
    if any(re.search("[.0]", row) for row in rows):
        return False
    gapped = [
        row for row in rows if "  " in row.rstrip() and len(re.findall("[1-9]", row)) not in (9, 81)
    ]
    return len(gapped) > 2 or any(len(row) > 60 for row in gapped)


def _other_side(text: str) -> int | None:
    """Return the side of the text's grids, if they are square but of an unsupported size."""
    rows = [
        line for line in re.split(r"\]\s*,|[\r\n]", text) if ONE_CELL.search(line.replace("-", ""))
    ]
    by_fields = [1 + max(map(row.count, ",;\t")) for row in rows]
    by_words = [len(CELL_WORD.findall(row)) for row in rows]
    by_characters = [len(ONE_CELL.findall(row)) for row in rows]
    for widths in by_fields, by_words, by_characters:
        for side, count in Counter(widths).most_common(1):
            has_labels = side - 1 in SIDES.values() and rows[0].startswith((",", ";", "\t", " "))
            if side in SIDES.values() or has_labels:
                return None
            if side in OTHER_SIDES and count % side == 0 and 2 * count > len(rows):
                return side
            if side == isqrt(side) ** 2 and isqrt(side) in OTHER_SIDES and count == len(rows):
                return isqrt(side)
    return None


def _looks_like_path(source: str) -> bool:
    """Tell whether an argument that names no file is `-` or a mistyped path, and no puzzle."""
    if "\n" in source or len(source) >= MOST_DIGITS**2:
        return False
    return len(source) < 12 or len(NON_CELL_LETTER.findall(source)) > max(1, len(source) / 10)


def _mark_clashes(puzzles: list[Instance]) -> set[str]:
    """Set the error of each puzzle whose givens clash. Return notes on unusual digits."""
    notes = set()
    for start in range(0, len(puzzles), CHECKED_AT_ONCE):
        texts = [puzzle.data for puzzle in puzzles[start : start + CHECKED_AT_ONCE]]
        sizes = set(map(len, texts))
        for size in SIDES.keys() & sizes:
            alike = texts
            if len(sizes) > 1:  # An empty grid stands in for each puzzle of another size.
                alike = [text if len(text) == size else BLANK * size for text in texts]
            for at, error in clashes(alike).items():
                puzzles[start + at] = puzzles[start + at]._replace(error=error)
            if size == MOST_DIGITS**2:
                notes |= {HEX_NOTE for text in alike if "0" in text}
                notes |= {LETTERS_NOTE for text in alike if text.islower()}
    return notes
