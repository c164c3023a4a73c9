"""The textbook tree, which fills the first empty cell with each legal digit in turn.

In its kernel, `taken` holds the digits that each unit already has, with digit d at bit d.
"""

from collections.abc import Sequence

import numpy as np

from ....contract.tree import UNLIMITED, Allowance, Path, Request, Solution, SubtreeResult
from ....kernels.decorators import inline, kernel, spent
from ....kernels.simd.scalars import trailing_zeros
from ..grid import Grids, Integers, PlacementTree, cell_units, encode, units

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


@kernel
def fill(
    grid: Grids,
    blanks: Integers,
    cell_units: Integers,
    kept: Grids,
    limit: int,
    allowance: Allowance,
) -> tuple[int, int, int]:
    """Search from this grid. Return the solutions counted, the nodes visited, and a depth.

    The starting grid counts as a node. A depth of 0 means that the search is finished. Otherwise
    the first `depth` blanks are left filled in `grid`, and they are the path of the next node.
    Solutions are copied to `kept`, unless it has no rows.
    """
    side = cell_units[-1, 0] + 1
    taken = np.zeros(3 * side, np.int64)
    for cell in range(len(grid)):
        if grid[cell]:
            _toggle(taken, cell_units, cell, grid[cell])
    count = nodes = depth = 0
    while True:
        nodes += 1
        if depth == len(blanks):
            if len(kept):
                for cell in range(len(grid)):
                    kept[count, cell] = grid[cell]
            count += 1
            depth -= 1
        while depth >= 0 and not _next_digit(grid, taken, cell_units, blanks[depth], side):
            depth -= 1
        depth += 1
        if depth == 0 or count >= limit or spent(allowance, nodes):
            return count, nodes, depth


@inline
def _next_digit(grid: Grids, taken: Integers, cell_units: Integers, cell: int, side: int) -> bool:
    """Put the next higher legal digit in a cell. If there is none, empty it and return False."""
    digit: int = grid[cell]
    if digit:
        _toggle(taken, cell_units, cell, digit)
    seen = taken[cell_units[cell, 0]] | taken[cell_units[cell, 1]] | taken[cell_units[cell, 2]]
    digit += 1 + trailing_zeros(~seen >> (digit + 1))
    if digit > side:
        grid[cell] = 0
        return False
    grid[cell] = digit
    _toggle(taken, cell_units, cell, digit)
    return True


@inline
def _toggle(taken: Integers, cell_units: Integers, cell: int, digit: int) -> None:
    for unit_type in range(3):
        taken[cell_units[cell, unit_type]] ^= 1 << digit
