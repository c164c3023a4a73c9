"""The tree that counts solutions by joining half-boards.

The board is cut into four quarters and, if n is odd, a *cross*: the middle row and column.
Two neighbouring quarters lie on the same rows or columns, and each of those has its queen in one
quarter or the other. An *arm* is a bit mask that says which, with bit 0 nearest to the centre:

            top
         NW  │  NE          top, bottom   the rows whose queen is in the west
    left ────┼──── right    left, right   the columns whose queen is in the north
         SW  │  SE
           bottom

Once the top and bottom arms are fixed, the western and eastern halves can attack each other only
along diagonals. A *join* lists all the ways to fill each half, and counts the pairs that share no
diagonal.

A solution has eight images under rotation and reflection. Most are skipped, by one of two rules:
- If the cross holds two queens, their places tell the images apart. The search takes the image
  with one queen left of the centre and the other above it, the left one being nearer.
- Otherwise each arm has a rank, which its complement shares. The search takes the images in which
  no arm outranks the top one, and the top arm has bit 0 set. `joins.WEIGHTS` allows for ties.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from math import ceil, comb

import numpy as np

from ....algorithms.leaf_tree import LeafTree
from ....contract.tree import Path, Request, SubtreeResult
from ..trees.rotations import count_symmetric
from ..trees.starting_board import SYMMETRIES, StartingBoard, set_bits
from .joins import JoinSetup, Workspace, join_all, new_workspace
from .quarters import Integers, quarter_tables, word

SHARES = 64
"""The most first moves that the tree has."""
ANY_RANK = 1 << 32
"""A `max_rank` that no arm reaches."""
LEAST_JOIN_COST = 1 / 8
"""The fraction of a full join that its quarter tables cost, however few halves it has."""


def bottoms_in_leaf(side: int) -> int:
    """Return how many bottom arms take about 10 ms to join, for quarters of this side."""
    return {11: 1, 10: 2, 9: 32}.get(side, 128)


class HalvesTree(LeafTree):
    """The tree whose leaf is a top arm with some bottom arms, under every cross that fits them.

    Leaves take about equal time, and are numbered in one sequence. A path is (share, leaf), where
    each share is an equal range of that sequence, so a few probes estimate the whole tree well.
    """

    group = SYMMETRIES
    shares_tables = True

    def __init__(self, board: StartingBoard) -> None:
        self.n, self.side = board.n, board.n // 2
        self.full = (1 << self.side) - 1
        self.quarters = quarter_tables(self.n)
        self.tops = [top for top in self.quarters.arms.tolist() if self.n % 2 or top & 1]
        self.first_leaves = [0, *accumulate(map(self._count_leaves, self.tops))]
        self.shares = min(SHARES, self.first_leaves[-1])

    @cached_property
    def _workspace(self) -> Workspace:
        return new_workspace(self.side)

    def _count_leaves(self, top: int) -> int:
        """Return how many leaves to divide a top arm's joins among."""
        if self.n % 2:
            joins = float(comb(self.side, top.bit_count() + 1))
        else:
            # A top arm of low rank allows fewer bottom arms, and fewer left and right arms too.
            bottoms = len(self._ranked_bottoms(top))
            joins = bottoms * max(bottoms / comb(self.side, self.side // 2), LEAST_JOIN_COST)
        return max(ceil(joins / bottoms_in_leaf(self.side)), 1)

    def _arms(self, size: int) -> Integers:
        return self.quarters.arms[self.quarters.starts[size] : self.quarters.starts[size + 1]]

    def _ranked_bottoms(self, top: int) -> Integers:
        """Return the bottom arms that complete the western half and do not outrank the top arm."""
        arms, ranks = self._arms(self.side - top.bit_count()), self.quarters.ranks
        return np.extract(ranks[arms] <= ranks[top], arms)

    def _setups(self, top: int) -> Iterator[tuple[JoinSetup, Integers]]:
        """Yield a setup and its bottom arms for each filling of the cross that fits a top arm."""
        n, side, full = self.n, self.side, self.full
        if top & 1:  # There is no cross, or it has one queen, in the centre.
            centre = word(n, side, side) if n % 2 else 0
            setup = JoinSetup(
                (top, full ^ top), (full, full), centre, int(self.quarters.ranks[top])
            )
            yield setup, self._ranked_bottoms(top)
        if n % 2 == 0:
            return
        # Two queens on the cross: above the centre in `row`, and left of it in `column`.
        for row in set_bits(full ^ top):
            for column in range(row):
                rows, columns = (top, full ^ top ^ 1 << row), (full ^ 1 << column, full)
                attacked = word(n, side - 1 - row, side) | word(n, side, side - 1 - column)
                setup = JoinSetup(rows, columns, attacked, ANY_RANK)
                yield setup, self._arms(side - 1 - top.bit_count())

    def moves(self, path: Path) -> Sequence[int]:
        if len(path) != 1:
            return [] if path else range(self.shares)
        leaves = self.first_leaves[-1]
        return range(leaves * path[0] // self.shares, leaves * (path[0] + 1) // self.shares)

    def is_leaf(self, path: Path) -> bool:
        return len(path) == 2

    def search_leaf(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        index = bisect_right(self.first_leaves, leaf[1]) - 1
        top, (first, end) = self.tops[index], self.first_leaves[index : index + 2]
        for setup, bottoms in self._setups(top):
            in_leaf = bottoms[leaf[1] - first :: end - first].copy()
            count, halves = join_all(self.quarters, self._workspace, setup, in_leaf)
            result.count += count
            result.nodes += halves
        if top & 1 and leaf[1] == first:
            result.symmetric += 2 * self._count_symmetric(top)

    def _count_symmetric(self, top: int) -> int:
        """Count `SubtreeResult.symmetric` for this top arm. Its mirror image has as many."""
        allowed = np.full(self.n, (1 << self.n) - 1, dtype=np.int64)
        for line in range(self.side):
            allowed[self.side - 1 - line] &= self.full if top >> line & 1 else ~self.full
        return count_symmetric(allowed)

    def label(self, path: Path) -> str:
        if len(path) == 1:
            return f"joins {path[0] + 1}/{self.shares}, with images"
        return f"batch {path[1] + 1}"
