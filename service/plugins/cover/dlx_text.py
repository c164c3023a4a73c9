"""Writes a user's `ExactCover` as `.dlx` text, and maps its options to their numbers and back.

Items and options are sorted, so their order in the user's code never matters. That of a set of
strings would differ in every process.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import islice
from numbers import Integral
from operator import itemgetter
from typing import Any

from ...algorithms.exact_cover.dlx_file import MOST_MEGABYTES
from ...algorithms.exact_cover.lines import MOST_OPTIONS
from ...algorithms.exact_cover.reader import MOST_ITEMS
from ...contract.input_file import FileContent
from ...contract.tree import Solution
from ...errors import InputError
from ...inputs.files import MEGABYTE
from .definition import ExactCover

NOT_IN_A_NAME = re.compile(r"[\s:|]")


class _Names(dict[Hashable, str]):
    """The `.dlx` name of each item, or of each colour. No two may share one."""

    def __init__(self) -> None:
        self._named: dict[str, Hashable] = {}

    def add(self, value: Hashable) -> str:
        name = NOT_IN_A_NAME.sub("_", _text(value)) or "_"
        if (other := self._named.setdefault(name, value)) != value:
            raise InputError(f"{other!r:.60} and {value!r:.60} would both be written {name:.60}")
        return self.setdefault(value, name)


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_text, value))
    if isinstance(value, frozenset):
        return "+".join(sorted(map(_text, value)))
    if " at 0x" in (text := str(value)) and not isinstance(value, str):
        raise InputError(f"{text:.60} has no lasting name: use text, numbers or tuples")
    return text


class CoverText:
    def __init__(self, user: ExactCover, options: Any) -> None:
        self._items, self._colours = _Names(), _Names()
        primary = user.items(options)
        times = primary if isinstance(primary, Mapping) else {}
        words = [
            _multiplicity(each, times.get(each, 1)) + name for each, name in self._add(primary)
        ]
        if not words:
            raise InputError("`items` gives no item")
        if isinstance(optional := user.secondary_items(options), Mapping):
            raise InputError(
                "secondary items have no multiplicity: give `items` one such as (0, 2)"
            )
        secondary = [name for _, name in self._add(optional)]
        pairs, size = [], 0
        for each in user.cover_options(options):
            option = _kept(each)
            pairs.append((line := self._line(option), option))
            if (size := size + len(line)) > MOST_MEGABYTES * MEGABYTE or len(pairs) > MOST_OPTIONS:
                limit = f"{MOST_OPTIONS:,}, or of {MOST_MEGABYTES} MB as text"
                raise InputError(f"its options are over the limit of {limit}")
        pairs.sort(key=itemgetter(0))
        self._options = list(map(itemgetter(1), pairs))
        items = " ".join([*sorted(words), "|", *sorted(secondary)])
        self.content = FileContent.of("\n".join([items, *map(itemgetter(0), pairs)]).encode())

    def options_of(self, solution: Solution) -> list[Any]:
        """Return copies of a solution's options, which the user may change."""
        return [copy(self._options[number - 1]) for number in solution]

    def numbers_of(self, image: Iterable[Any]) -> list[int]:
        try:
            return sorted(self._numbers[_identity(option)] for option in image)
        except KeyError as error:
            words = " ".join(sorted(map(_text, error.args[0])))
            raise InputError(f"`images` gives {words:.200}, which is not an option") from None

    @cached_property
    def _numbers(self) -> dict[frozenset[Any], int]:
        numbers: dict[frozenset[Any], int] = {}
        for number, option in enumerate(self._options, 1):
            if numbers.setdefault(_identity(option), number) != number:
                raise InputError(f"`images` needs options that differ, and {option!r:.200} repeats")
        return numbers

    def _add(self, items: Iterable[Hashable]) -> list[tuple[Hashable, str]]:
        added = []
        for item in islice(items, MOST_ITEMS + 1):  # The reader refuses that many.
            if not isinstance(item, Hashable):
                raise InputError(f"an item is text, a number or a tuple, and not {item!r:.60}")
            added.append((item, self._items.add(item)))
        return added

    def _line(self, option: Any) -> str:
        try:
            words = list(map(self._items.__getitem__, option))
        except (KeyError, TypeError):
            unknown = next(each for each in option if each not in list(self._items))
            raise InputError(
                f"the option {option!r:.200} has {unknown!r:.60}, which is no item"
            ) from None
        for at, colour in enumerate(option.values() if isinstance(option, Mapping) else ()):
            if colour is not None:
                words[at] += ":" + (self._colours.get(colour) or self._colours.add(colour))
        if not words:
            raise InputError("`cover_options` gives an option with no items")
        return " ".join(sorted(words))


def _kept(option: Any) -> Any:
    """Copy an option: the user may go on to change a list, and a generator is read only once."""
    if not isinstance(option, Iterable):
        raise InputError(f"an option is a list of items, and not {option!r:.60}")
    return list(option) if isinstance(option, Iterator) else copy(option)


def _identity(option: Any) -> frozenset[Any]:
    if not isinstance(option, Mapping):
        return frozenset(option)
    return frozenset(
        item if colour is None else (item, ":", colour) for item, colour in option.items()
    )


def _multiplicity(item: Hashable, times: Any) -> str:
    ends = tuple(times) if isinstance(times, tuple | list) else (times, times)
    if len(ends) != 2 or not all(isinstance(end, Integral) and int(end) >= 0 for end in ends):
        raise InputError(f"{item!r:.60} is to be covered {times!r:.40} times: give 2, or (2, 3)")
    return "" if ends == (1, 1) else f"{int(ends[0])}:{int(ends[1])}|"
