"""A cache of the ways to fill a quarter of the board, which many joins reuse.

There is a table for each quarter and set of rows. It holds the word (see `quarters.py`) of every
way to put a queen on each of those rows, grouped by the set of columns used:

    [ where each group starts, and where the last ends | the words of group 0 | group 1 | … ]

Groups are in the order of `QuarterTables.arms`. A table is filled when a join first needs it.
"""

from typing import NamedTuple

import numpy as np

from ....kernels.decorators import inline
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.shuffles import compress, first_lanes
from ....kernels.simd.vectors import load, mask, store
from .quarters import LANES, Integers, QuarterTables

CACHE_WORDS = 12_000_000
"""The size of the cache: 96 MB, of which only the used part is ever touched."""
LONGEST_TABLE = 150_000
"""A bound on the words in a table. The longest, for a quarter of 11×11, has 143,306."""


class QuarterCache(NamedTuple):
    memory: Integers
    """The tables, one after another."""
    ends: Integers
    """One number: where the next table goes."""
    places: Integers
    """By quarter and set of rows: where its table starts, or -1 if it is not filled."""
    partial: Integers
    """Room for the placements on some of a table's rows: two sets, each of lines and of words."""


def new_cache(side: int) -> QuarterCache:
    return QuarterCache(
        memory=np.empty(CACHE_WORDS, dtype=np.int64),
        ends=np.zeros(1, dtype=np.int64),
        places=np.full((4, 1 << side), -1),
        partial=np.empty((2, 2, LONGEST_TABLE + LANES), dtype=np.int64),
    )


@inline
def _add_row(old: Integers, count: int, row: int, words: Integers, new: Integers) -> int:
    """Extend each placement by each queen of a row that it does not attack. Return how many.

    A placement's *lines* have a bit for each column and diagonal that it holds within the quarter.
    """
    side, end = len(words), 0
    for column in range(side):
        own = 1 << column | 1 << side + row + column | 1 << 4 * side + row - column
        for at in range(0, count, LANES):
            lines = load(old[0], at, LANES)
            safe = mask(lines & own == 0) & first_lanes(count - at, LANES)
            store(new[0], end, compress(lines | own, safe))
            store(new[1], end, compress(load(old[1], at, LANES) | words[column], safe))
            end += popcount(safe)
    return end


@inline
def _fill_table(
    quarters: QuarterTables, quarter: int, rows: int, table: Integers, partial: Integers
) -> int:
    """Write a table, by placing a row at a time and then sorting by columns. Return its length."""
    size, all_columns = popcount(rows), len(quarters.arms) - 1
    partial[0, 0, 0] = partial[0, 1, 0] = 0
    count = 1
    for depth in range(size):
        row, old, new = trailing_zeros(rows), partial[depth & 1], partial[~depth & 1]
        count = _add_row(old, count, row, quarters.words[quarter, row], new)
        rows &= rows - 1
    lines, words = partial[size & 1, 0, :count], partial[size & 1, 1]
    groups = quarters.starts[size + 1] - quarters.starts[size]
    table[: groups + 1] = 0
    table[0] = groups + 1
    for each in lines:
        table[quarters.places[each & all_columns]] += 1
    for group in range(groups):  # Each is now where its group ends, until the group is filled.
        table[group + 1] += table[group]
    for at in range(count):
        group = quarters.places[lines[at] & all_columns]
        table[group] -= 1
        table[table[group]] = words[at]
    return int(table[groups])


@inline
def clear_if_full(cache: QuarterCache) -> None:
    """Empty the cache if two more tables might not fit."""
    if cache.ends[0] + 2 * LONGEST_TABLE > len(cache.memory):
        cache.ends[0] = 0
        cache.places[:] = -1


@inline
def find_table(quarters: QuarterTables, cache: QuarterCache, quarter: int, rows: int) -> int:
    """Return where a table starts in `cache.memory`, filling it first if need be."""
    if cache.places[quarter, rows] < 0:
        end = cache.places[quarter, rows] = cache.ends[0]
        cache.ends[0] += _fill_table(quarters, quarter, rows, cache.memory[end:], cache.partial)
    return int(cache.places[quarter, rows])
