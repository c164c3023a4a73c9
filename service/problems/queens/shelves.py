"""Shelves: the fillings of one quarter that use one set of rows, grouped by their set of columns.

    [ where each group starts, and where the last ends | the words of group 0 | group 1 | … ]

Groups are in the order of `Quarters.arms`. A shelf is filled when a join first needs it.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.decorators import inline
from ..kernels.simd.scalars import popcount, trailing_zeros
from .quarters import Integers, Quarters

STORE_WORDS = 12_000_000
"""96 MB, of which only the used part is ever touched."""
LONGEST_SHELF = 150_000
"""Words. Quarters of 11×11, the largest, come to 143,306."""


class Shelves(NamedTuple):
    store: Integers
    ends: Integers
    """One number: where the next shelf goes."""
    places: Integers
    """By quarter and set of rows: where its shelf is, or -1."""
    stack: Integers
    """For the search that fills a shelf."""


def new_shelves(side: int) -> Shelves:
    return Shelves(
        store=np.empty(STORE_WORDS, dtype=np.int64),
        ends=np.zeros(1, dtype=np.int64),
        places=np.full((4, 1 << side), -1),
        stack=np.zeros((6, side + 1), dtype=np.int64),
    )


@inline
def _fill(quarters: Quarters, quarter: int, rows: int, shelf: Integers, stack: Integers) -> int:
    """Write a shelf by one small search for each set of columns. Returns its length."""
    lines, untried, unused = stack[0], stack[1], stack[2]
    rising, falling, word = stack[3], stack[4], stack[5]
    words, size = quarters.words[quarter], popcount(rows)
    side = len(words)
    for depth in range(size):
        lines[depth] = trailing_zeros(rows)
        rows &= rows - 1
    column_sets = quarters.arms[quarters.starts[size] : quarters.starts[size + 1]]
    shelf[0] = end = len(column_sets) + 1
    for group, columns in enumerate(column_sets):
        unused[0], depth = columns, 0
        while True:
            if depth < size:
                row = lines[depth]
                attacked = rising[depth] >> row | falling[depth] >> (side - row)
                untried[depth] = unused[depth] & ~attacked
            elif end < len(shelf):
                shelf[end], untried[depth] = word[depth], 0
                end += 1
            else:
                raise OverflowError("a shelf has outgrown the store")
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
        shelf[group + 1] = end
    return end


@inline
def make_room(shelves: Shelves) -> None:
    """Empty the store if the four shelves of a join might not fit."""
    if shelves.ends[0] + 4 * LONGEST_SHELF > len(shelves.store):
        shelves.ends[0] = 0
        shelves.places[:] = -1


@inline
def find_shelf(quarters: Quarters, shelves: Shelves, quarter: int, rows: int) -> int:
    """Where a shelf is in the store."""
    if shelves.places[quarter, rows] < 0:
        end = shelves.places[quarter, rows] = shelves.ends[0]
        shelves.ends[0] += _fill(quarters, quarter, rows, shelves.store[end:], shelves.stack)
    return int(shelves.places[quarter, rows])
