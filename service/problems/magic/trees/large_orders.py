"""The trees that find squares of orders 6 to 8, which have too many to count.

Both build on the cell tree. Trying small numbers first leaves too many large ones for the last
lines, so each cell starts from a number drawn at random. About one draw in two then leads quickly
to a square, and the others take practically for ever. So many short attempts beat one long one.
"""

from dataclasses import replace

import numpy as np

from ....contract.tree import Path, Request, SubtreeResult, Tree, allow
from ..square import Givens
from .cell_tree import CellTree, Schedule

ATTEMPT_NODES = 100_000
"""The nodes of one attempt: about two milliseconds. Most that succeed at all do so within this."""
MOST_ATTEMPTS = 1000
MOST_TRIALS = 24
"""How many draws a `ScrambledTree` tries. They are few, since they cannot be interrupted."""
ATTEMPTS, WHOLE_SEARCH = 0, 1


def scramble(tree: CellTree, seed: int) -> None:
    """Draw the number that each cell tries first."""
    # Stored paths depend on these numbers, and NumPy promises never to change RandomState's.
    tree.starts[:] = np.random.RandomState(seed).randint(tree.order**2, size=len(tree.starts))


class ScrambledTree(CellTree):
    """The complete cell tree, with the first of a few draws that quickly leads to a square.

    The first cell's starting number is fixed, so that the first moves are known without a search.
    """

    def __init__(self, order: int, givens: Givens, symmetric: bool = False) -> None:
        super().__init__(order, givens, symmetric)
        self.starts[0] = 0 if symmetric else order * order // 2

    def _make_schedule(self) -> Schedule:
        trial = CellTree(self.order, self.givens, self.symmetric)
        for seed in range(MOST_TRIALS):
            scramble(trial, seed)
            trial.starts[0] = self.starts[0]
            result = trial.explore((), Request(allow(ATTEMPT_NODES), limit=1))
            if result.count or result.cursor is None:
                break
        return super()._make_schedule()._replace(start=trial.starts)


class RestartTree(Tree):
    """The tree for `first`. One branch makes short attempts, each with a different draw. If they
    all fail, the other branch does the complete search, which settles whether a square exists."""

    def __init__(self, order: int, givens: Givens) -> None:
        self.attempt, self.whole = CellTree(order, givens), CellTree(order, givens)

    def moves(self, path: Path) -> list[int]:
        if not path:
            return [ATTEMPTS, WHOLE_SEARCH]
        if path[0] == WHOLE_SEARCH:
            return self.whole.moves(path[1:])
        return list(range(MOST_ATTEMPTS)) if len(path) == 1 else []

    def label(self, path: Path) -> str:
        if len(path) == 1:
            return "short attempts" if path[0] == ATTEMPTS else "whole search"
        return f"attempt {path[1] + 1}" if path[0] == ATTEMPTS else self.whole.label(path[1:])

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        if len(path) == 1:
            return SubtreeResult(nodes=1, cursor=(*path, self.moves(path)[0]))
        if path[0] == ATTEMPTS:
            scramble(self.attempt, path[1])
            result = self.attempt.explore((), replace(request, allowance=allow(ATTEMPT_NODES)))
            return replace(result, cursor=None)
        result = self.whole.explore(path[1:], request)
        return replace(result, cursor=result.cursor and (WHOLE_SEARCH, *result.cursor))
