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
from .quarters import Integers, QuarterTables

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
    stack: Integers
    """The stack of the search that fills a table."""


def new_cache(side: int) -> QuarterCache:
    return QuarterCache(
        memory=np.empty(CACHE_WORDS, dtype=np.int64),
        ends=np.zeros(1, dtype=np.int64),
        places=np.full((4, 1 << side), -1),
        stack=np.zeros((6, side + 1), dtype=np.int64),
    )


@inline
def _fill_table(
    quarters: QuarterTables, quarter: int, rows: int, table: Integers, stack: Integers
) -> int:
    """Write a table, by one depth-first search for each set of columns. Return its length."""
    lines, untried, unused = stack[0], stack[1], stack[2]
    rising, falling, word = stack[3], stack[4], stack[5]
    words, size = quarters.words[quarter], popcount(rows)
    side = len(words)
    for depth in range(size):
        lines[depth] = trailing_zeros(rows)
        rows &= rows - 1
    column_sets = quarters.arms[quarters.starts[size] : quarters.starts[size + 1]]
    table[0] = end = len(column_sets) + 1
    for group, columns in enumerate(column_sets):
        unused[0], depth = columns, 0
        while True:
            if depth < size:
                row = lines[depth]
                attacked = rising[depth] >> row | falling[depth] >> (side - row)
                untried[depth] = unused[depth] & ~attacked
            elif end < len(table):
                table[end], untried[depth] = word[depth], 0
                end += 1
            else:
                raise OverflowError("a table has outgrown the cache")
            while depth and not untried[depth]:
                depth -= 1
            if not untried[depth]:
                break
            row, queen = lines[depth], untried[depth] & -untried[depth]
            untried[depth] ^= queen
            unused[depth + 1] = unused[depth] ^ queen
            rising[depth + 1] = rising[depth] | queen << row
            falling[depth + 1] = falling[depth] | queen << (side - row)
            word[depth + 1] = word[depth] | words[row, trailing_zeros(queen)]
            depth += 1
        table[group + 1] = end
    return end


@inline
def clear_if_full(cache: QuarterCache) -> None:
    """Empty the cache if the four tables of a join might not fit."""
    if cache.ends[0] + 4 * LONGEST_TABLE > len(cache.memory):
        cache.ends[0] = 0
        cache.places[:] = -1


@inline
def find_table(quarters: QuarterTables, cache: QuarterCache, quarter: int, rows: int) -> int:
    """Return where a table starts in `cache.memory`, filling it first if need be."""
    if cache.places[quarter, rows] < 0:
        end = cache.places[quarter, rows] = cache.ends[0]
        cache.ends[0] += _fill_table(quarters, quarter, rows, cache.memory[end:], cache.stack)
    return int(cache.places[quarter, rows])
