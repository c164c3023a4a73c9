"""Row-by-row trees whose last rows are filled by the vector kernel."""

from collections.abc import Sequence

import numpy as np

from ..contract.tree import Path, Request, SubtreeResult
from .leaves import LeafTree
from .start import RowByRow, Start
from .turns import count_turns
from .vector_kernel import fill_rows, new_stacks

FIRST_ROOM = 1024
"""The solutions of one leaf that there is room for, until a leaf has more."""


def leaf_rows(n: int) -> int:
    """How many rows take the kernel about a millisecond. The more queens stand above, the more."""
    return min(8 + n // 3, 16)


class VectorTree(RowByRow, LeafTree):
    """Every solution, with true subtotals."""

    weight = 1
    """How many solutions each one found stands for."""
    shallowest_leaf = 1

    def __init__(self, start: Start) -> None:
        super().__init__(start)
        self.leaf_depth = max(len(self.rows) - leaf_rows(start.n), self.shallowest_leaf)
        self.allowed = np.array(start.allowed, dtype=np.int64)
        self.stacks = new_stacks(len(self.rows))
        self.found = np.empty((FIRST_ROOM, start.n), dtype=np.uint8)

    def moves(self, path: Path) -> Sequence[int]:
        return [] if self.is_leaf(path) else super().moves(path)

    def is_leaf(self, path: Path) -> bool:
        return len(path) == self.leaf_depth

    def reap(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        allowed = self.allowed.copy()
        for row, column in zip(self.rows, leaf, strict=False):
            allowed[row] = 1 << column
        found = self.found if request.room else self.found[:0]
        count, nodes = fill_rows(self.row_array, allowed, self.stacks, found)
        if request.room and count:
            if count > len(found):
                self.found = found = np.empty((2 * count, self.start.n), dtype=np.uint8)
                fill_rows(self.row_array, allowed, self.stacks, found)
            block = found[:count]
            for row, column in self.start.givens.items():
                block[:, row] = column + 1
            result.solutions.append(block[np.lexsort(block.T[::-1])])
        result.count += self.weight * count
        result.nodes += nodes - len(leaf)
        if self.group and count:
            result.symmetric += self.weight * count_turns(allowed)


class MirrorTree(VectorTree):
    """Of each solution and its mirror image, the one whose first queen off the middle is left."""

    weight = 2
    shallowest_leaf = 2

    def moves(self, path: Path) -> Sequence[int]:
        middle = (self.start.n - 1) / 2
        columns = super().moves(path)
        if path in ((), (middle,)):
            return [column for column in columns if column <= middle]
        return columns

    def label(self, path: Path) -> str:
        square, mirrored = super().label(path), self.start.n - 1 - path[0]
        if len(path) > 1 or mirrored == path[0]:
            return square
        return f"{square} or {super().label((mirrored,))}"
