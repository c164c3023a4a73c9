"""Reading puzzles from an argument, a file or standard input."""

import os
import re
from typing import NamedTuple

from ...errors import InputError
from ..files import read_text
from ..problem import Instance
from .grid import SIDES
from .layouts import find_puzzles
from .validity import clash, clashing

MOST_MEGABYTES = 300
MOST_PUZZLES = 3_000_000
LONGEST_NAME = 100
CHECKED_AT_ONCE = 4096
FILE_NAME = re.compile(r"[^\n]*(?:[H-WYZh-wyz]{2}|\.[a-z]{3})[^\n]*|[^\n]{0,11}")
"""An argument that is more likely a mistyped path than a mistyped puzzle."""


class Reading(NamedTuple):
    puzzles: list[Instance]
    notes: list[str]


def read_puzzles(source: str) -> list[Instance]:
    """The puzzles of a text, a file or `-`. Invalid ones carry an error, but a lone one raises."""
    return read_source(source).puzzles


def read_source(source: str) -> Reading:
    in_file = os.path.exists(source) or bool(FILE_NAME.fullmatch(source))
    where = ("standard input" if source == "-" else source) if in_file else "the argument"
    reading = _collect(read_text(source, MOST_MEGABYTES) if in_file else source, where)
    puzzles = reading.puzzles
    if not puzzles:
        raise InputError(f"{where} holds no sudoku: write 81 cells on a line, or 9 rows of 9")
    _mark_clashes(puzzles)
    if len(puzzles) == 1 and (error := puzzles[0].error):
        raise InputError(f"{where}, line {puzzles[0].line}: {error}" if in_file else error)
    return reading


def _collect(text: str, where: str) -> Reading:
    puzzles: list[Instance] = []
    title, titles, first_title = None, 0, ""
    for found in find_puzzles(text):
        if isinstance(found, Instance):
            puzzles.append(found._replace(name=title) if title else found)
            title = None
        else:
            title = found.text[:LONGEST_NAME]
            if puzzles:
                titles += 1
                first_title = first_title or f"line {found.number}, {title!r}"
        if len(puzzles) > MOST_PUZZLES:
            raise InputError(f"{where} is over the limit of {MOST_PUZZLES:,} puzzles")
    notes = []
    if titles < len(puzzles) - 1 and puzzles:
        # A lone heading is the file's, and names no puzzle.
        puzzles[0] = puzzles[0]._replace(name=None)
    if titles and (titles != len(puzzles) - 1 or not puzzles[0].name):
        notes.append(f"Lines of text taken for titles: {titles}, from {first_title}.")
    if any("0" in puzzle.data for puzzle in puzzles):
        notes.append("The digits are hexadecimal. Solutions give A to F as 10 to 15, and 0 as 16.")
    return Reading(puzzles, notes)


def _mark_clashes(puzzles: list[Instance]) -> None:
    for start in range(0, len(puzzles), CHECKED_AT_ONCE):
        texts = [puzzle.data for puzzle in puzzles[start : start + CHECKED_AT_ONCE]]
        for size in SIDES.keys() & set(map(len, texts)):
            places = [place for place, text in enumerate(texts) if len(text) == size]
            for index in clashing([texts[place] for place in places]):
                at = start + places[index]
                puzzles[at] = puzzles[at]._replace(error=clash(puzzles[at].data))
