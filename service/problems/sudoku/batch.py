"""Many quick puzzles in one go, a lane for each, with the results of the fast tree."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..contract.problem import BatchResult
from ..contract.tree import Request
from .grid import SIDES, digit_rows
from .lane_solver import LaneSolver, in_task_order

MOST_NODES = 10_000
"""Nodes after which a puzzle is left to its tree, which can be checkpointed and divided."""


def solve_many(puzzles: Sequence[str], request: Request) -> BatchResult:
    """Finish the first puzzles, up to one that is long, overfills the room or is another size."""
    cells, alike = next(groupby(puzzles, len))
    side = SIDES[cells]
    solver = LaneSolver(side)
    solver.start(digit_rows(list(alike)), keep=request.room > 0, limit=request.limit)
    work, steps = solver.work, []
    nodes = kept = 0
    while True:
        steps.append(step := solver.advance())
        nodes += step.nodes
        kept += len(step.leaves)
        end = solver.finished
        if not solver.busy or work.nodes[end] > MOST_NODES:
            break
        if kept > request.room or nodes >= request.allowance[0]:
            break
    if request.room:
        end = int(np.searchsorted(work.counts[:end].cumsum(), request.room, side="right"))
    solutions, owners = in_task_order(steps)
    kept = int(np.searchsorted(owners, end))
    block = solutions[:kept].reshape(kept, side, side)
    return BatchResult(work.counts[:end], work.nodes[:end], block, owners[:kept])
