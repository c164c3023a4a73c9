"""Gets out of a stalled search for a few solutions of a 16×16 puzzle.

A sparse puzzle has very many solutions, but one unlucky early guess can lead into a barren subtree
of billions of nodes. The same puzzle with its digits, rows and columns shuffled gets other guesses,
and most such searches end within a few hundred nodes. So many are tried, each for a short while.

The outcome depends only on the puzzle and the limit, and so not on slices or on the processor.
"""

import random
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from ....contract.tree import ABANDON, Path, Request, SubtreeResult, allow
from ..grid import MOST_DIGITS, Grids, Integers
from .fast import LONG_SEARCH, FastTree
from .lanes import LaneSolver, in_task_order

PLAIN_NODES = 80_000
"""The nodes of the plain search, which comes first and takes about a third of a second."""
SHUFFLES_AT_ONCE = 16
"""The shuffles of a round. Each needs a lane of its own, and every processor has at least 16."""
ROUNDS = (500,) * 8 + (2_000,) * 4 + (8_000,) * 2
"""The nodes that each shuffle may take in each round, apart from two for each solution."""
BOX = 4


class Shuffle(NamedTuple):
    """A reordering of a grid's cells and a renaming of its digits, which keep it a sudoku."""

    cells: Integers
    """The original cell that each cell shows."""
    digits: Grids
    """What each digit becomes. 0 stays a blank."""

    def apply(self, grid: Grids) -> Grids:
        return self.digits[grid[self.cells]]

    def undo(self, grids: Grids) -> Grids:
        return self.digits.argsort().astype(np.uint8)[grids[:, self.cells.argsort()]]


class RestartingTree(FastTree):
    """A `FastTree` that tries shuffles, though only at its root, before any division."""

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        has_room = not request.room or request.room >= request.limit
        if path or self.side != MOST_DIGITS or request.limit > LONG_SEARCH or not has_room:
            return super().explore(path, request)
        plain = super().explore(path, Request(allow(PLAIN_NODES), request.room, request.limit))
        if plain.cursor is None or plain.count >= request.limit:
            return plain
        solver, shuffles = LaneSolver(self.side), _shuffles()
        for most_nodes in ROUNDS:
            if request.allowance[0] == ABANDON:
                return SubtreeResult(cursor=path)
            tried = [next(shuffles) for _ in range(SHUFFLES_AT_ONCE)]
            grids = np.array([each.apply(self.givens) for each in tried])
            bound = most_nodes + 2 * request.limit
            if found := _first_to_finish(solver, grids, request.limit, bound):
                winner, solutions, nodes = found
                result = SubtreeResult(len(solutions), plain.nodes + nodes)
                if request.room:
                    block = tried[winner].undo(solutions)
                    result.solutions = [block.reshape(-1, self.side, self.side)]
                return result
        return plain


def _first_to_finish(
    solver: LaneSolver, grids: Grids, limit: int, most_nodes: int
) -> tuple[int, Grids, int] | None:
    """Find the first grid whose search ends in so many nodes, with its solutions and nodes."""
    solver.start(grids, keep=True, limit=limit)
    steps, nodes = [solver.advance()], solver.work.nodes
    for task in range(len(grids)):
        while task in solver.lanes.task and nodes[task] <= most_nodes:
            steps.append(solver.advance())
        if nodes[task] <= most_nodes:
            solutions, task_of = in_task_order(steps)
            return task, solutions[task_of == task], int(nodes[task])
    return None


def _shuffles() -> Iterator[Shuffle]:
    for seed in count():
        rng = random.Random(seed)
        rows, columns = (
            [BOX * band + at for band in _order(rng, BOX) for at in _order(rng, BOX)]
            for _ in range(2)
        )
        cells = np.add.outer(MOST_DIGITS * np.array(rows), columns).ravel()
        digits = [0, *(1 + each for each in _order(rng, MOST_DIGITS))]
        yield Shuffle(cells, np.array(digits, np.uint8))


def _order(rng: random.Random, size: int) -> list[int]:
    """Shuffle 0 to `size` - 1 by `random()` alone, which gives the same in every Python."""
    return sorted(range(size), key=lambda _: rng.random())
