"""The fast tree deduces all it can, guesses a digit, and deduces again.

The root's only move is DEDUCE, so that a job can be submitted without compiling a kernel. Every
other move is a guess. A node is the grid that deduction reaches from the givens and the guesses on
the node's path.

One depth-first search uses only one lane of a vector. A long search is therefore done in two parts.
The walker, in one lane, descends to nearly solved grids, called endgames. The finisher then
searches a group of endgames at once, one in each lane. The nodes are the same either way.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ....contract.tree import UNLIMITED, Path, Request, SubtreeResult
from ..grid import Grids, PlacementTree, encode
from .lanes import LaneSolver, in_task_order

DEDUCE = 0
LONG_SEARCH = 1000
"""The nodes or solutions past which a search uses endgames. A shorter one can stop exactly, whereas
a group of endgames may overshoot."""
ENDGAME_CELLS = {4: 0, 9: 33, 16: 44}
"""For each side, the most open cells that an endgame has. A higher number keeps more lanes busy,
and a lower one makes a group end sooner."""
FEWEST_ENDGAMES, MOST_ENDGAMES = 16, 256
GROUP_NODES = 20_000
"""The nodes that a group of endgames is sized to take, since it cannot be interrupted."""


class FastTree(PlacementTree):
    @cached_property
    def _walker(self) -> LaneSolver:
        return LaneSolver(self.side)

    @cached_property
    def _finisher(self) -> LaneSolver:
        return LaneSolver(self.side)

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return (DEDUCE,)
        self._walker.start(self.grid(path[1:])[np.newaxis], keep=False)
        self._walker.advance(most_nodes=1)
        return [encode(cell, digit) for cell, digits in self._walker.guesses() for digit in digits]

    def label(self, path: Path) -> str:
        return "deduce" if len(path) == 1 else super().label(path)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        path = path or (DEDUCE,)
        wanted = min(request.limit, request.room or UNLIMITED)
        long = min(wanted, request.allowance[0]) > LONG_SEARCH
        open_cells = ENDGAME_CELLS[self.side] if long else 0
        walker, result = self._walker, SubtreeResult()
        walker.start(self.grid(path[1:])[np.newaxis], keep=True, open_cells=open_cells)
        group = FEWEST_ENDGAMES
        while True:
            most_leaves = group if open_cells else wanted - result.count
            nodes, leaves, _ = walker.advance(int(request.allowance[0]) - result.nodes, most_leaves)
            result.nodes += nodes
            if open_cells and len(leaves):
                leaves = self._finish(leaves, result, keep=request.room > 0)
                fitting = int(GROUP_NODES / self._finisher.work.nodes.mean())
                group = max(FEWEST_ENDGAMES, min(fitting, 2 * group, MOST_ENDGAMES))
            else:
                result.count += len(leaves)
            if request.room and len(leaves):
                result.solutions.append(leaves.reshape(-1, self.side, self.side))
            if not walker.busy:
                return result
            if result.count >= wanted or result.nodes >= request.allowance[0]:
                below = (encode(cell, digits[0]) for cell, digits in walker.guesses())
                result.cursor = (*path, *below)
                return result

    def _finish(self, endgames: Grids, result: SubtreeResult, keep: bool) -> Grids:
        """Search these grids to the end and add to `result`. Return the solutions, if `keep`."""
        finisher = self._finisher
        finisher.start(endgames, keep)
        steps = [finisher.advance()]
        while finisher.busy:
            steps.append(finisher.advance())
        result.count += int(finisher.work.counts.sum())
        # The walker has already counted a node for each endgame.
        result.nodes += int(finisher.work.nodes.sum()) - len(endgames)
        return in_task_order(steps)[0]
