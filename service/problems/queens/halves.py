"""Counting by joining half-boards, with all eight symmetries.

The board is cut into four quarters and, if n is odd, the middle row and column between them.
Neighbouring quarters share out the lines (rows or columns) of one arm of that cross:

            top
         NW  │  NE          An arm is the set of its lines whose queen is in the west (top, bottom)
    left ────┼──── right    or in the north (left, right). Bit i is the i-th line from the centre.
         SW  │  SE
           bottom

With the top and bottom arms fixed, the two halves can meet only on diagonals. A join lists all
western and all eastern halves, and counts the pairs that share none.

Symmetries move the arms around, so they are used thus:
- Where the middle row and column have a queen each, these tell the eight images apart. The search
  takes the one that has them in the left and top arms, the left one nearer to the centre.
- Otherwise each arm has a rank, shared with its complement. The search takes the images whose top
  arm ranks highest and has the innermost row in the west.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import ceil, comb

import numpy as np

from ..contract.tree import Path, Request, SubtreeResult
from .joins import Bench, Frame, join_all, new_bench
from .leaves import LeafTree
from .quarters import Integers, cut_quarters, word
from .start import SYMMETRIES, Start, members
from .turns import count_turns

SHARES = 64
"""First moves."""
UNRANKED = 1 << 32
"""A ceiling that no arm reaches."""
LIGHTEST = 1 / 8
"""However few halves a join has, its shelves cost this much of a full join."""


def bottoms_in_leaf(side: int) -> int:
    """As many as take some ten milliseconds, for quarters of this side."""
    return {11: 1, 10: 2, 9: 32}.get(side, 128)


class HalvesTree(LeafTree):
    """A leaf is a top arm with some of its bottom arms, under every cross that fits them.

    Leaves are cut to be of like weight and numbered through. A first move is an equal share of
    them, so that a few random descents tell the size of the whole.
    """

    group = SYMMETRIES
    shares_tables = True

    def __init__(self, start: Start) -> None:
        self.n, self.side = start.n, start.n // 2
        self.full = (1 << self.side) - 1
        self.quarters = cut_quarters(self.n)
        self.tops = [top for top in self.quarters.arms.tolist() if self.n % 2 or top & 1]
        self.first_leaves = [0, *accumulate(map(self._leaves, self.tops))]
        self.shares = min(SHARES, self.first_leaves[-1])

    @cached_property
    def _bench(self) -> Bench:
        return new_bench(self.side)

    def _leaves(self, top: int) -> int:
        if self.n % 2:
            joins = float(comb(self.side, top.bit_count() + 1))
        else:
            # The lower the top arm ranks, the fewer bottom arms it has, and side arms too.
            bottoms = len(self._ranked_bottoms(top))
            joins = bottoms * max(bottoms / comb(self.side, self.side // 2), LIGHTEST)
        return max(ceil(joins / bottoms_in_leaf(self.side)), 1)

    def _arms(self, size: int) -> Integers:
        return self.quarters.arms[self.quarters.starts[size] : self.quarters.starts[size + 1]]

    def _ranked_bottoms(self, top: int) -> Integers:
        arms, ranks = self._arms(self.side - top.bit_count()), self.quarters.ranks
        return np.extract(ranks[arms] <= ranks[top], arms)

    def _frames(self, top: int) -> Iterator[tuple[Frame, Integers]]:
        """A frame for each cross that fits a top arm, with its bottom arms."""
        n, side, full = self.n, self.side, self.full
        if top & 1:
            centre = word(n, side, side) if n % 2 else 0
            frame = Frame((top, full ^ top), (full, full), centre, int(self.quarters.ranks[top]))
            yield frame, self._ranked_bottoms(top)
        for row in members(full ^ top) if n % 2 else ():
            for column in range(row):
                rows, columns = (top, full ^ top ^ 1 << row), (full ^ 1 << column, full)
                attacked = word(n, side - 1 - row, side) | word(n, side, side - 1 - column)
                frame = Frame(rows, columns, attacked, UNRANKED)
                yield frame, self._arms(side - 1 - top.bit_count())

    def moves(self, path: Path) -> Sequence[int]:
        if len(path) != 1:
            return [] if path else range(self.shares)
        leaves = self.first_leaves[-1]
        return range(leaves * path[0] // self.shares, leaves * (path[0] + 1) // self.shares)

    def is_leaf(self, path: Path) -> bool:
        return len(path) == 2

    def reap(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        index = bisect_right(self.first_leaves, leaf[1]) - 1
        top, (first, end) = self.tops[index], self.first_leaves[index : index + 2]
        for frame, bottoms in self._frames(top):
            dealt = bottoms[leaf[1] - first :: end - first].copy()
            count, halves = join_all(self.quarters, self._bench, frame, dealt)
            result.count += count
            result.nodes += halves
        if top & 1 and leaf[1] == first:
            result.symmetric += 2 * self._turns(top)

    def _turns(self, top: int) -> int:
        """The symmetric pairs with this top arm. Its complement, the mirror image, has as many."""
        allowed = np.full(self.n, (1 << self.n) - 1, dtype=np.int64)
        for line in range(self.side):
            allowed[self.side - 1 - line] &= self.full if top >> line & 1 else ~self.full
        return count_turns(allowed)

    def label(self, path: Path) -> str:
        if len(path) == 1:
            return f"joins {path[0] + 1}/{self.shares}, with images"
        return f"batch {path[1] + 1}"
