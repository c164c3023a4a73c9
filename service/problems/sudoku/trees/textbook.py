"""The textbook tree fills the first empty cell with each legal digit in turn."""

from collections.abc import Sequence

import numpy as np

from ....contract.tree import UNLIMITED, Path, Request, Solution, SubtreeResult
from ..grid import cell_units, units
from .backtracking import fill
from .placements import PlacementTree, encode

MOST_KEPT = 50_000
"""The most solutions that one call returns, however large `request.room` is."""


class TextbookTree(PlacementTree):
    def moves(self, path: Path) -> Sequence[int]:
        grid = self.grid(path)
        if grid.all():
            return ()
        cell = int(grid.argmin())
        taken = set(grid[units(self.side)[cell_units(self.side)[cell]]].ravel().tolist())
        return [encode(cell, digit) for digit in range(1, self.side + 1) if digit not in taken]

    def state(self, path: Path) -> str:
        return "".join(self.symbols[digit] for digit in self.grid(path).tolist())

    def solution(self, path: Path) -> Solution | None:
        grid = self.grid(path)
        return grid.reshape(self.side, self.side).tolist() if grid.all() else None

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        grid = self.grid(path)
        blanks = np.flatnonzero(grid == 0)
        kept = np.empty((min(request.room, MOST_KEPT), len(grid)), np.uint8)
        limit = min(request.limit, len(kept) or UNLIMITED)
        count, nodes, depth = fill(
            grid, blanks, cell_units(self.side), kept, limit, request.allowance
        )
        result = SubtreeResult(count, nodes if path else nodes - 1)
        if count and request.room:
            result.solutions = [kept[:count].reshape(count, self.side, self.side).copy()]
        if depth:
            below = (encode(cell, int(grid[cell])) for cell in blanks[:depth].tolist())
            result.cursor = (*path, *below)
        return result
