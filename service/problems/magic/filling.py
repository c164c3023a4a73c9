"""What the trees that write one number with each move have in common."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Allowance, Path, Request, SubtreeResult, Tree
from .square import Givens

MOST_SQUARES = 1 << 16
"""How many squares one call returns at most."""


class Walk(NamedTuple):
    """What a kernel is asked, and where it answers."""

    path: NDArray[np.int64]
    """The moves to the node to explore and, on return, to the cursor."""
    depth: int
    wanted: int
    """The kernel stops at this many finds."""
    allowance: Allowance
    squares: NDArray[np.uint8]
    """A row of n² numbers for each find; no rows to only count."""


class FillingTree(Tree):
    def __init__(self, order: int, givens: Givens) -> None:
        self.order = order
        # The root cannot be a solution, so a full grid has its last number written again.
        self.givens = dict(list(givens.items())[: order * order - 1])
        self.free = sorted(set(range(1, order * order + 1)) - set(self.givens.values()))
        self.grid = np.zeros(order * order, dtype=np.uint8)
        for (row, column), number in self.givens.items():
            self.grid[row * order + column] = number

    @abstractmethod
    def _search(self, walk: Walk) -> tuple[int, int, int]:
        """Run the kernel: its nodes, its finds, and the cursor's depth or 0."""

    def _weight(self, path: Path) -> int:
        """How many squares a find below this node stands for."""
        return 1

    def _walk(self, path: Path, request: Request) -> Walk:
        moves = np.zeros(len(self.free), dtype=np.int64)
        moves[: len(path)] = path
        room = min(request.room, MOST_SQUARES)
        wanted = min(room or request.limit, -(-request.limit // self._weight(path)))
        squares = np.empty((room, self.order**2), dtype=np.uint8)
        return Walk(moves, len(path), wanted, request.allowance, squares)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        walk = self._walk(path, request)
        nodes, finds, depth = self._search(walk)
        result = SubtreeResult(finds * self._weight(path), nodes)
        # Numbers differ, so only the single cell is left unchanged by a symmetry: by all seven.
        result.symmetric = 7 * finds if self.order == 1 else 0
        if finds and request.room:
            result.solutions = [walk.squares[:finds].reshape(-1, self.order, self.order).copy()]
        result.cursor = tuple(walk.path[:depth].tolist()) or None
        return result
