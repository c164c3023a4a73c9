"""Reads puzzles from an argument, a file or standard input.

`layouts.py` finds the puzzles in the text. This module enforces the size limits, names puzzles
after their titles, and marks those whose givens clash.
"""

import os
import re
from typing import NamedTuple

from ...errors import InputError
from ..contract.problem import Instance
from ..files import read_text
from .grid import SIDES
from .layouts import find_puzzles
from .validation import clashes

MOST_MEGABYTES = 300
MOST_LINES = 4_000_000
LONGEST_PREAMBLE = 1000
"""The most titles before the first puzzle. A file with more is taken to hold no sudokus."""
LONGEST_NAME = 100
CHECKED_AT_ONCE = 4096
NON_CELL_LETTER = re.compile("[h-wyz]", re.IGNORECASE)
HEX_NOTE = "The digits are hexadecimal. Solutions give A to F as 10 to 15, and 0 as 16."


class ParsedPuzzles(NamedTuple):
    puzzles: list[Instance]
    notes: list[str]


def read_puzzles(source: str) -> list[Instance]:
    """Read the puzzles of a text, a file or `-`.

    In a batch, an invalid puzzle is returned with its `error` set. If it is the only puzzle,
    `InputError` is raised.
    """
    return read_source(source).puzzles


def read_source(source: str) -> ParsedPuzzles:
    """Like `read_puzzles`, but also return notes for the user on how the input was read."""
    in_file = os.path.exists(source) or _looks_like_path(source)
    where = ("standard input" if source == "-" else source) if in_file else "the argument"
    text = read_text(source, MOST_MEGABYTES) if in_file else source
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise InputError(f"{where} is over the limit of {MOST_LINES:,} lines")
    puzzles, notes = parsed = _collect(text)
    if not puzzles:
        raise InputError(f"{where} holds no sudoku: write 81 cells on a line, or 9 rows of 9")
    _mark_clashes(puzzles)
    if len(puzzles) == 1 and (error := puzzles[0].error):
        raise InputError(f"{where}, line {puzzles[0].line}: {error}" if in_file else error)
    if any("0" in puzzle.data for puzzle in puzzles):
        notes.append(HEX_NOTE)
    return parsed


def _looks_like_path(source: str) -> bool:
    """Whether an argument that names no file is `-` or a mistyped path, rather than a puzzle."""
    if "\n" in source:
        return False
    return len(source) < 12 or len(NON_CELL_LETTER.findall(source)) > max(1, len(source) / 10)


def _collect(text: str) -> ParsedPuzzles:
    """Gather the puzzles, each named after the title above it, and note any stray titles."""
    puzzles: list[Instance] = []
    title, preamble, strays = None, 0, []
    for found in find_puzzles(text):
        if isinstance(found, Instance):
            puzzles.append(found._replace(name=title) if title else found)
            title = None
            continue
        title = found.text[:LONGEST_NAME]
        if puzzles:
            strays.append(found.number)
        elif (preamble := preamble + 1) > LONGEST_PREAMBLE:
            break
    if len(strays) == len(puzzles) - 1 and all(puzzle.name for puzzle in puzzles):
        return ParsedPuzzles(puzzles, [])
    # The titles do not pair up with the puzzles. So the one at the top is the file's heading, and
    # a later one may be a badly mistyped puzzle, which the user should hear about.
    puzzles[:1] = [puzzle._replace(name=None) for puzzle in puzzles[:1]]
    if not strays:
        return ParsedPuzzles(puzzles, [])
    others = f" So were {len(strays) - 1:,} later lines." if len(strays) > 1 else ""
    return ParsedPuzzles(
        puzzles, [f"Line {strays[0]} is no puzzle and was taken for a title.{others}"]
    )


def _mark_clashes(puzzles: list[Instance]) -> None:
    for start in range(0, len(puzzles), CHECKED_AT_ONCE):
        texts = [puzzle.data for puzzle in puzzles[start : start + CHECKED_AT_ONCE]]
        for size in SIDES.keys() & set(map(len, texts)):
            places = [place for place, text in enumerate(texts) if len(text) == size]
            for index, error in clashes([texts[place] for place in places]).items():
                at = start + places[index]
                puzzles[at] = puzzles[at]._replace(error=error)
