"""Finds the lines of a `.dlx` file that count: the line of items, and one for each option."""

import re
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...inputs.rows import require_few_lines
from .matrix import Integers

MOST_OPTIONS = 5_000_000
MOST_LINES = 4 * MOST_OPTIONS
COUNTING_LINE = re.compile(r"^[^\S\n]*+[^\s|].*", re.MULTILINE)
"""A line that is neither blank nor a comment."""
ODD_SPACE = re.compile(r"[^\S \t\n]")
NAMES_MARK = "| The names of the options, for Vuelta:\t"
"""The start of a first line with the names of a matrix's rows or JSON's sets, parted by tabs."""


class Lines(NamedTuple):
    items: str
    options: list[str]
    places: Integers
    """The line numbers of the items, and then of option 1, option 2 and so on."""
    names: list[str] | None

    def option(self, number: int) -> str:
        words = self.options[number - 1].strip()
        return f"{self.names[number - 1]}: {words}" if self.names else words


def split_lines(text: str) -> Lines:
    require_few_lines(text, MOST_LINES)
    lines = text.split("\n")
    counts = list(map(bool, map(COUNTING_LINE.match, lines)))
    kept = list(compress(lines, counts))
    if len(kept) - 1 > MOST_OPTIONS:
        raise InputError(f"its {len(kept) - 1:,} options are over the limit of {MOST_OPTIONS:,}")
    if not kept:
        raise InputError("it names no items: every line is blank, or begins with | as a comment")
    places = np.flatnonzero(counts).astype(np.int32) + 1
    if ODD_SPACE.search(text):
        for place, line in zip(places, kept, strict=True):
            if odd := ODD_SPACE.search(line.strip()):
                cause = "which may part two names or be inside one: use a plain space, or _"
                raise InputError(f"line {place} has the space U+{ord(odd[0]):04X}, {cause}")
    names = lines[0].split("\t")[1:] if lines[0].startswith(NAMES_MARK) else []
    return Lines(kept[0], kept[1:], places, names if len(names) == len(kept) - 1 else None)


def first_lines(text: str, count: int) -> Lines:
    """Give the first few lines that count, without splitting the whole text."""
    ends = [line.end() for line in islice(COUNTING_LINE.finditer(text), count)]
    return split_lines(text[: max(ends, default=0)])
