"""Reads the lines of Knuth's `.dlx` format into a matrix, or says which is wrong and why."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from ...errors import InputError
from ...inputs.files import quoted
from ...inputs.rows import word_splitter
from .lines import Lines
from .matrix import NO_COLOUR, Matrix, starts_of

MOST_ITEMS = 5_000_000
MOST_ENTRIES = 50_000_000
"""The most items that all the options may have together."""
CHARACTERS_AT_ONCE = 500_000
HINTED_CHARACTERS = 100_000
"""The length of a faulty line that is searched for the likely cause."""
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
    lengths, codes, entries = list[int](), [np.zeros(0, np.int64)], 0
    for first, options in _in_batches(lines.options, len(names)):
        lengths += map(len, options)
        if (entries := entries + sum(lengths[first:])) > MOST_ENTRIES:
            raise InputError(f"its options are over the limit of {MOST_ENTRIES:,} items in all")
        try:
            codes.append(np.fromiter(map(words.__getitem__, chain(*options)), np.int64))
        except KeyError as error:
            (word,) = error.args
            number = next(at for at, option in enumerate(options, first + 1) if word in option)
            raise LineError(number, _why_unknown(word, words, lines, number)) from None
    low, high = np.array(bounds, np.int32).T
    packed, numbers = np.concatenate(codes), np.arange(1, len(lengths) + 1, dtype=np.int32)
    items, colours = packed.astype(np.int32), (packed >> 32).astype(np.int32)
    matrix = Matrix(names, low, high, starts_of(np.array(lengths)), items, colours, numbers)
    _refuse_repeats(matrix)
    has_primary = matrix.primaries_by_option > 0
    return matrix if has_primary.all() else matrix.with_options(np.flatnonzero(has_primary))


def _in_batches(options: list[str], items: int) -> Iterator[tuple[int, list[list[str]]]]:
    """Split a few options at a time into words, and give each batch with the index of its first."""
    ends = np.cumsum(np.fromiter(map(len, options), np.int64, len(options)))
    first = 0
    while first < len(options):
        stop = int(np.searchsorted(ends, ends[first] + CHARACTERS_AT_ONCE))
        # One word more than there are items already shows the fault of an endless line.
        words = options[first].split(maxsplit=items + 1)[: items + 1]
        yield first, [words, *map(str.split, options[first + 1 : stop])]
        first = stop


def _items(line: str) -> tuple[list[str], list[tuple[int, int]]]:
    """Return all the names, and how often each primary item is to be covered."""
    words = line.split(maxsplit=MOST_ITEMS + 1)
    if len(words) - ("|" in words) > MOST_ITEMS:
        raise LineError(0, f"it is over the limit of {MOST_ITEMS:,} items")
    if words.count("|") > 1:
        raise LineError(0, "it has a second bar: one parts the primary items from the secondary")
    primaries = words.index("|") if "|" in words else len(words)
    names, bounds = dict[str, None](), []
    for at, word in enumerate(words[:primaries] + words[primaries + 1 :]):
        if not (match := ITEM.fullmatch(word)):
            rule = (
                "write NAME, 2|NAME or 2:3|NAME, with spaces around the bar before the secondary"
                " items. A name has no colon or bar"
            )
            raise LineError(0, f"{quoted(word)} is no item: {rule}{_if_comment(line)}")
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
    items, line = lines.items[:HINTED_CHARACTERS], lines.option(number)[:HINTED_CHARACTERS]
    if comment := _if_comment(items) or _if_comment(line):
        return comment
    if alike := next((each for each in known if each.casefold() == name.casefold()), None):
        return f": did you mean {quoted(alike)}? Letter case matters"
    if name.startswith(OTHER_COMMENTS):
        return ". A comment must begin with |, on a line of its own"
    if "|" in name and (number > 1 or line.split()[0] in known):
        return ". An option has no bar, and a comment needs a line of its own"
    parts = word_splitter(',;"')
    if parts(items) != items.split() or parts(line) != line.split():
        named = set(parts(items))
        if all(part.partition(":")[0] in named for part in parts(line)):
            return ". Part the names by spaces alone, with no commas, semicolons or quotes"
    if number == 1:
        return (
            f", which line {lines.places[0]} names. They must all be on that one line, and a title"
            " above them must begin with |. A list of sets needs such a line too, unless it is JSON"
        )
    return f", which line {lines.places[0]} names"


def _if_comment(line: str) -> str:
    return ". A comment must begin with |" if line.lstrip().startswith(OTHER_COMMENTS) else ""
