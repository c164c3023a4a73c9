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
    skipped: list[int]
    """The lines after the first puzzle that hold words and head no puzzle of a titled file."""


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
    skipped: list[int] = []
    title = None
    for found in find_puzzles(text):
        if isinstance(found, Instance):
            puzzles.append(found._replace(name=title) if title else found)
            title = None
        else:
            title = found.text[:LONGEST_NAME]
            if puzzles:
                skipped.append(found.number)
        if len(puzzles) > MOST_PUZZLES:
            raise InputError(f"{where} is over the limit of {MOST_PUZZLES:,} puzzles")
    return Reading(puzzles, skipped)


def _mark_clashes(puzzles: list[Instance]) -> None:
    for start in range(0, len(puzzles), CHECKED_AT_ONCE):
        texts = [puzzle.data for puzzle in puzzles[start : start + CHECKED_AT_ONCE]]
        for size in SIDES.keys() & set(map(len, texts)):
            places = [place for place, text in enumerate(texts) if len(text) == size]
            for index in clashing([texts[place] for place in places]):
                at = start + places[index]
                puzzles[at] = puzzles[at]._replace(error=clash(puzzles[at].data))
