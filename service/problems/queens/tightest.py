"""One solution of a large board, by always filling the row or column with fewest open squares.

Such a search either succeeds almost without going back, or is lost for ages below an early choice.
So the tree begins with short attempts, each trying the squares in another order. Only then comes
the search without a budget, which makes the tree complete.
"""

from collections.abc import Sequence

import numpy as np

from ..contract.tree import Allowance, Path, Request, SubtreeResult, Tree, allow
from .start import Start
from .tightest_kernel import Outcome, search

RESTARTS, EXHAUSTIVE = 0, 1
ATTEMPTS = 200
SPARE_NODES = 5000
"""An attempt's budget beyond one node a queen: enough to rearrange the last twenty or so."""


class TightestTree(Tree):
    """Below RESTARTS a move is an attempt. Below EXHAUSTIVE, move i takes the i-th open square."""

    def __init__(self, start: Start) -> None:
        self.impossible = start.obstacle()
        self.budget = start.n + SPARE_NODES
        self.givens = np.full(start.n, -1, dtype=np.int64)
        self.givens[list(start.givens)] = list(start.givens.values())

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
