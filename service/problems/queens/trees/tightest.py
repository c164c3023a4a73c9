"""Finds one solution of a large board, always filling the row or column with fewest open squares.

Such a search either succeeds with almost no backtracking, or spends a very long time below one bad
early choice. So the tree begins with short attempts, each trying the squares in a different order.
After them comes a search with no limit on its nodes, so a solution is found whenever one exists.
"""

from collections.abc import Sequence

import numpy as np

from ....contract.tree import Allowance, Path, Request, SubtreeResult, Tree, allow
from .starting_board import StartingBoard
from .tightest_kernel import Outcome, search

RESTARTS, EXHAUSTIVE = 0, 1
ATTEMPTS = 200
SPARE_NODES = 5000
"""The nodes that an attempt gets beyond one for each queen: enough to rearrange the last twenty."""


class TightestTree(Tree):
    """A path is (RESTARTS, attempt), or EXHAUSTIVE and then moves of the full search, where move i
    takes the i-th open square of the row or column being filled."""

    def __init__(self, board: StartingBoard) -> None:
        self.impossible = board.why_impossible()
        self.budget = board.n + SPARE_NODES
        self.givens = np.full(board.n, -1, dtype=np.int64)
        self.givens[list(board.givens)] = list(board.givens.values())

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return [] if self.impossible else [RESTARTS, EXHAUSTIVE]
        if path[0] == RESTARTS:
            return range(ATTEMPTS if len(path) == 1 else 0)
        return range(self._search(path[1:], ATTEMPTS, allow(0)).choices)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        if path == (RESTARTS,):
            return SubtreeResult(nodes=1, cursor=(RESTARTS, 0))
        if path[0] == RESTARTS:
            outcome, cursor = self._search((), path[1], allow(self.budget)), None
        else:
            outcome = self._search(path[1:], ATTEMPTS, request.allowance)
            cursor = (EXHAUSTIVE, *outcome.cursor.tolist()) if len(outcome.cursor) else None
        if not outcome.solved:
            return SubtreeResult(nodes=outcome.nodes, cursor=cursor)
        return SubtreeResult(
            1, outcome.nodes, solutions=[outcome.queens[None].astype(np.uint16) + 1]
        )

    def _search(self, path: Path, seed: int, allowance: Allowance) -> Outcome:
        return search(self.givens, np.array(path, dtype=np.int64), seed, allowance)

    def label(self, path: Path) -> str:
        if len(path) == 1:
            return "short attempts" if path[0] == RESTARTS else "exhaustive search"
        return f"{'attempt' if path[0] == RESTARTS else 'choice'} {path[-1] + 1}"
