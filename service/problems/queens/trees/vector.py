"""Row-by-row trees whose first rows are placed in Python, and the rest by the vector kernel."""

from collections.abc import Sequence

import numpy as np

from ....contract.tree import Path, Request, SubtreeResult
from .leaf_tree import LeafTree
from .rotations import count_symmetric
from .starting_board import RowByRowTree, StartingBoard
from .vector_kernel import fill_rows, new_stacks

FIRST_CAPACITY = 1024
"""How many solutions the buffer holds at first. It grows when a leaf has more."""


def leaf_rows(n: int) -> int:
    """How many rows the kernel fills in about a millisecond. On a larger board more queens stand
    above them and leave fewer open squares, so it can fill more."""
    return min(8 + n // 3, 16)


class VectorTree(RowByRowTree, LeafTree):
    """Visits every solution, so each first move counts just the solutions that begin with it."""

    weight = 1
    """How many solutions each one found stands for."""
    shallowest_leaf = 1

    def __init__(self, board: StartingBoard) -> None:
        super().__init__(board)
        self.leaf_depth = max(len(self.rows) - leaf_rows(board.n), self.shallowest_leaf)
        self.allowed = np.array(board.allowed, dtype=np.int64)
        self.stacks = new_stacks(len(self.rows))
        self.found = np.empty((FIRST_CAPACITY, board.n), dtype=np.uint8)

    def moves(self, path: Path) -> Sequence[int]:
        return [] if self.is_leaf(path) else super().moves(path)

    def is_leaf(self, path: Path) -> bool:
        return len(path) == self.leaf_depth

    def search_leaf(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        allowed = self.allowed.copy()
        for row, column in zip(self.rows, leaf, strict=False):
            allowed[row] = 1 << column
        found = self.found if request.room else self.found[:0]
        count, nodes = fill_rows(self.row_array, allowed, self.stacks, found)
        if request.room and count:
            if count > len(found):
                self.found = found = np.empty((2 * count, self.board.n), dtype=np.uint8)
                fill_rows(self.row_array, allowed, self.stacks, found)
            block = found[:count]
            for row, column in self.board.givens.items():
                block[:, row] = column + 1
            result.solutions.append(block[np.lexsort(block.T[::-1])])
        result.count += self.weight * count
        result.nodes += nodes - len(leaf)
        if self.group and count:
            result.symmetric += self.weight * count_symmetric(allowed)


class MirrorTree(VectorTree):
    """Visits one of each solution and its left-right mirror image, and counts it twice.

    That is the one with the top row's queen in the left half or, if that queen is in the middle
    column, with the second row's queen there.
    """

    weight = 2
    shallowest_leaf = 2

    def moves(self, path: Path) -> Sequence[int]:
        middle = (self.board.n - 1) / 2
        columns = super().moves(path)
        if path in ((), (middle,)):
            return [column for column in columns if column <= middle]
        return columns

    def label(self, path: Path) -> str:
        square, mirrored = super().label(path), self.board.n - 1 - path[0]
        if len(path) > 1 or mirrored == path[0]:
            return square
        return f"{square} or {super().label((mirrored,))}"
