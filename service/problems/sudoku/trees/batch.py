"""Solves many quick puzzles in one call. Each lane of a vector solves a different puzzle.

The counts, nodes and solutions are exactly those that the fast tree gives for each puzzle.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ....contract.problem import SolvedMany
from ....contract.tree import Request
from ..grid import SIDES, digit_rows
from .lanes import LaneSolver, in_task_order

MOST_NODES = 10_000
"""The nodes after which a puzzle is left to the fast tree, which can be checkpointed and split."""


def solve_many(puzzles: Sequence[str], request: Request) -> SolvedMany:
    """Solve puzzles from the start of the list, and return the results of those that finished.

    Stop when the allowance runs out, or before a puzzle that is of another size, takes over
    MOST_NODES, or has more solutions than still fit in `request.room`.
    """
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
    solutions, task_of = in_task_order(steps)
    kept = int(np.searchsorted(task_of, end))
    block = solutions[:kept].reshape(kept, side, side)
    return SolvedMany(work.counts[:end], work.nodes[:end], block, task_of[:kept])
