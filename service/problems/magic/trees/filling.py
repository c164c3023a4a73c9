"""The base of the cell tree and the textbook tree, in which each move writes one number."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Allowance, Path, Request, SubtreeResult, Tree
from ..square import Givens

MOST_SQUARES = 1 << 16
"""How many squares one call returns at most."""


class Walk(NamedTuple):
    """The arguments that both kernels take, with the arrays for their answers."""

    path: NDArray[np.int64]
    """On entry, the moves to the node to explore. On return, the moves to the cursor."""
    depth: int
    """The length of the explored path."""
    wanted: int
    """The number of finds at which the kernel stops."""
    allowance: Allowance
    squares: NDArray[np.uint8]
    """The array that receives n² numbers for each find. It has no rows when only counting."""


class FillingTree(Tree):
    def __init__(self, order: int, givens: Givens) -> None:
        self.order = order
        # The root cannot be a solution, so a full grid leaves its last number to the search.
        self.givens = dict(list(givens.items())[: order * order - 1])
        self.free = sorted(set(range(1, order * order + 1)) - set(self.givens.values()))
        self.grid = np.zeros(order * order, dtype=np.uint8)
        for (row, column), number in self.givens.items():
            self.grid[row * order + column] = number

    @abstractmethod
    def _search(self, walk: Walk) -> tuple[int, int, int]:
        """Run the kernel. Return its nodes, its finds, and the cursor's depth or 0."""

    def _weight(self, path: Path) -> int:
        """Return how many squares a find below this node stands for."""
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
        # All numbers differ, so no symmetry keeps a square, except that all seven keep the 1×1.
        result.symmetric = 7 * finds if self.order == 1 else 0
        if finds and request.room:
            result.solutions = [walk.squares[:finds].reshape(-1, self.order, self.order).copy()]
        result.cursor = tuple(walk.path[:depth].tolist()) or None
        return result
