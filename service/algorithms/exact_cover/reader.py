"""Reads the lines of Knuth's `.dlx` format into a matrix, or says which is wrong and why."""

import re
from array import array

import numpy as np

from ...errors import InputError
from ...inputs.files import quoted
from .lines import Lines
from .matrix import NO_COLOUR, Matrix, starts_of

MOST_ITEMS = 5_000_000
MOST_ENTRIES = 50_000_000
"""The most items that all the options may have together."""
ITEM = re.compile(r"(?:(?:([0-9]{1,9}):)?([0-9]{1,9})\|)?([^:|]+)")
OTHER_COMMENTS = "#", "//", "%", ";"


class LineError(InputError):
    def __init__(self, number: int, cause: str) -> None:
        """Take the number of the faulty option, or 0 for the line of items."""
        super().__init__(cause)
        self.number = number


class _Words(dict[str, int]):
    """The code of each word in an option:  | colour: 32 bits | item: 32 bits |"""

    def __init__(self, names: list[str], primaries: int) -> None:
        super().__init__(zip(names, range(len(names)), strict=True))
        self.primaries = primaries
        self._colours: dict[str, int] = {}

    def __missing__(self, word: str) -> int:
        name, _, colour = word.partition(":")
        if not colour or self.get(name, -1) < self.primaries:
            raise KeyError(word)
        code = self._colours.setdefault(colour, NO_COLOUR + 1 + len(self._colours))
        self[word] = code << 32 | self[name]
        return self[word]


def read_matrix(lines: Lines) -> Matrix:
    """Read the matrix. Leave out options with no primary item; the others keep their numbers."""
    names, bounds = _items(lines.items)
    words = _Words(names, len(bounds))
    lengths, codes = [], array("q")
    most = len(names) + 1  # One word more than there are items shows the fault of an endless line.
    for number, line in enumerate(lines.options, 1):
        option = line.split(None, most)[:most]
        lengths.append(len(option))
        if len(codes) + len(option) > MOST_ENTRIES:
            raise InputError(f"its options are over the limit of {MOST_ENTRIES:,} items in all")
        try:
            codes.extend(map(words.__getitem__, option))
        except KeyError as error:
            raise LineError(number, _why_unknown(error.args[0], words, lines, number)) from None
    low, high = np.array(bounds, np.int32).T
    packed, numbers = np.frombuffer(codes, np.int64), np.arange(1, len(lengths) + 1, dtype=np.int32)
    items, colours = packed.astype(np.int32), (packed >> 32).astype(np.int32)
    matrix = Matrix(names, low, high, starts_of(np.array(lengths)), items, colours, numbers)
    _refuse_repeats(matrix)
    has_primary = matrix.primaries_by_option > 0
    return matrix if has_primary.all() else matrix.with_options(np.flatnonzero(has_primary))


def _items(line: str) -> tuple[list[str], list[tuple[int, int]]]:
    """Return all the names, and how often each primary item is to be covered."""
    words = line.split(maxsplit=MOST_ITEMS + 1)
    if len(words) - ("|" in words) > MOST_ITEMS:
        raise LineError(0, f"it is over the limit of {MOST_ITEMS:,} items")
    if words.count("|") > 1:
        raise LineError(0, "it has a second bar: one parts the primary items from the secondary")
    primaries = words.index("|") if "|" in words else len(words)
    del words[primaries : primaries + 1]
    if not re.search("[:|]", "".join(words)) and len(set(words)) == len(words):
        return words, [(1, 1)] * primaries  # This saves seconds where there are a million.
    names, bounds = dict[str, None](), []
    for at, word in enumerate(words):
        if not (match := ITEM.fullmatch(word)):
            rule = (
                "write NAME, 2|NAME or 2:3|NAME, with spaces around the bar before the secondary"
                " items. A name has no colon or bar"
            )
            raise LineError(0, f"{quoted(word)} is no item: {rule}")
        low, high, name = match.groups()
        if name in names:
            raise LineError(0, f"item {quoted(name)} is named twice")
        names[name] = None
        if at < primaries:
            bounds.append(_bounds(word, int(low or high or 1), int(high or 1)))
        elif high:
            raise LineError(0, f"{quoted(word)} is secondary, so it can have no multiplicity")
    return list(names), bounds


def _bounds(word: str, low: int, high: int) -> tuple[int, int]:
    if not high:
        raise LineError(0, f"{quoted(word)} could never be covered: its upper bound is 0")
    if low > high:
        raise LineError(0, f"{quoted(word)} has its lower bound above its upper bound")
    return low, high


def _refuse_repeats(matrix: Matrix) -> None:
    pairs = np.sort(matrix.option_of.astype(np.int64) << 32 | matrix.items)
    if len(repeats := pairs[1:][pairs[1:] == pairs[:-1]]):
        option, item = divmod(int(repeats[0]), 2**32)
        raise LineError(option + 1, f"item {quoted(matrix.names[item])} is in this option twice")


def _why_unknown(word: str, known: _Words, lines: Lines, number: int) -> str:
    name, _, colour = word.partition(":")
    if name in known:
        if colour:
            return f"{quoted(word)} gives a colour to a primary item: only a secondary may have one"
        return f"{quoted(word)} has no colour after its colon"
    return f"{quoted(name or word)} is not one of the items{_hint(name, known, lines, number)}"


def _hint(name: str, known: _Words, lines: Lines, number: int) -> str:
    if name.startswith(OTHER_COMMENTS):
        return ". A comment must begin with |, on a line of its own"
    if "|" in name:
        return ". An option has no bar, and a comment needs a line of its own"
    if alike := next((each for each in known if each.casefold() == name.casefold()), None):
        return f": did you mean {quoted(alike)}? Letter case matters"
    if number == 1:
        return (
            f", which line {lines.places[0]} names. They must all be on that one line, parted by"
            " spaces alone, and a title above them must begin with |. A list of sets needs such a"
            " line too, unless it is JSON"
        )
    return f", which line {lines.places[0]} names"
