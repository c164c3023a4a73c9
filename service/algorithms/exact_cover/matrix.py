"""A problem's items and options as arrays, which is what every search starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int32]

NO_COLOUR = 0
SORTED_BY = 4
"""How many of an option's items decide its place when the options are sorted."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """The items of each option, as a sparse matrix with an entry for each item of each option.

    Option `o` has the entries from `starts[o]` up to `starts[o + 1]`.
    """

    names: list[str]
    """The items' names, with the primary ones first."""
    low: Integers
    high: Integers
    """The least (`low`) and the most (`high`) times that each primary item is to be covered."""
    starts: Integers
    items: Integers
    colours: Integers
    numbers: Integers
    """Each option's number in the file, from 1."""

    @property
    def primaries(self) -> int:
        return len(self.low)

    @property
    def options(self) -> int:
        return len(self.numbers)

    @cached_property
    def is_plain(self) -> NDArray[np.bool_]:
        """Tell which primary items are to be covered exactly once."""
        return (self.low > 0) & (self.high < 2)

    @cached_property
    def option_of(self) -> Integers:
        """Return the option of each entry."""
        return np.repeat(np.arange(self.options, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Return how many options each primary item is in."""
        return np.bincount(self.items, minlength=len(self.names))[: self.primaries]

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        """Return the number of moves that each primary item has at the root.

        A move picks the first of an item's options to be chosen, and must leave enough later ones.
        An item that needs no option has one more move, which chooses none.
        """
        return (self.counts + 1 - self.low).clip(min=0)

    @cached_property
    def primaries_by_option(self) -> Integers:
        return np.diff(self.starts_among(self.items < self.primaries))

    @cached_property
    def most_moves(self) -> int:
        """Return a length that no path exceeds."""
        fewest = self.primaries_by_option.min(initial=self.primaries)
        covers = int(np.minimum(self.high, self.counts).sum())
        return min(self.options, covers // int(fewest)) + int((self.low < self.high).sum())

    def starts_among(self, kept: NDArray[np.bool_]) -> Integers:
        """Return what `starts` would be if only these entries were kept."""
        return starts_of(np.bincount(self.option_of[kept], minlength=self.options))

    def why_impossible(self) -> str | None:
        """Name an item that has too few options, or return None."""
        if not len(short := np.flatnonzero(self.degrees == 0)):
            return None
        name, count, low = self.names[short[0]], self.counts[short[0]], self.low[short[0]]
        others = f" (in all, {len(short):,} items lack options)" if len(short) > 1 else ""
        if count:
            return f"item {name} must be covered {low:,} times, and has {count:,} to do so{others}"
        return f"no option covers item {name}{others}"

    def with_options(self, picked: NDArray[np.integer]) -> Self:
        """Return a matrix of only these options, in this order."""
        lengths = np.diff(self.starts)[picked]
        starts = starts_of(lengths)
        entries = np.repeat(self.starts[picked] - starts[:-1], lengths) + np.arange(starts[-1])
        items, colours, numbers = self.items[entries], self.colours[entries], self.numbers[picked]
        return replace(self, starts=starts, items=items, colours=colours, numbers=numbers)

    def in_order(self, order: NDArray[np.integer]) -> Self:
        """Reorder the items, and put options that begin with the same items side by side."""
        items, colours = np.argsort(order).astype(np.int32)[self.items], self.colours
        firsts = self.option_of.astype(np.int64) * len(order)
        if has_colours := colours.any():
            entries = np.argsort(firsts + items)
            items, colours = items[entries], colours[entries]
        else:  # Sorting values takes a fifth of the time.
            items = (np.sort(firsts + items) - firsts).astype(np.int32)
        keys = []
        for at in range(SORTED_BY):
            places = np.minimum(self.starts[:-1] + at, self.starts[1:] - 1)
            keys.append(items[places].astype(np.min_scalar_type(len(order))))  # For a radix sort.
            keys += [colours[places]] if has_colours else []
        renamed = replace(
            self,
            names=[self.names[item] for item in order],
            low=self.low[order[: self.primaries]],
            high=self.high[order[: self.primaries]],
            items=items,
            colours=colours,
        )
        return renamed.with_options(np.lexsort(keys[::-1]))


def starts_of(lengths: NDArray[np.integer]) -> Integers:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
