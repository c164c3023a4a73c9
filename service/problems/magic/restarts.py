"""Finding one large square.

A depth-first search is quick after a lucky start and endless after an unlucky one. So the first
branch makes many short attempts, each trying the numbers in another order. The second is the
whole search, which is reached only if they all fail, and so settles whether a square exists.
"""

from dataclasses import replace

from ..tree import Harvest, Path, Request, Tree, allow
from .cell_tree import CellTree
from .square import Givens

ATTEMPTS, WHOLE_SEARCH = 0, 1
MOST_ATTEMPTS = 1000
ATTEMPT_NODES = 300_000
"""A few milliseconds. Most attempts that succeed at all do so within this."""


class RestartTree(Tree):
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

    def explore(self, path: Path, request: Request) -> Harvest:
        if len(path) == 1:
            return Harvest(nodes=1, cursor=(*path, self.moves(path)[0]))
        if path[0] == ATTEMPTS:
            self.attempt.scramble(path[1])
            harvest = self.attempt.explore((), replace(request, allowance=allow(ATTEMPT_NODES)))
            return replace(harvest, cursor=None)
        harvest = self.whole.explore(path[1:], request)
        return replace(harvest, cursor=harvest.cursor and (WHOLE_SEARCH, *harvest.cursor))
