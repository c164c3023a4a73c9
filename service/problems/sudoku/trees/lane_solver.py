"""Wraps the kernel of `lanes.py` for Python: allocates its arrays and runs it in short steps.

The kernel does not read the allowance, so callers check it between steps.
"""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np

from ....contract.tree import UNLIMITED
from ..grid import Grids, Integers
from .cell_choice import padded, peer_table
from .deduction import LANES, NOTES_SIZE, Words
from .lanes import BUSY, IDLE, NEXT_TASK, Lanes, Work, advance

CACHE_LINE = 64
STEP_NODES = 2048
"""The most nodes in a step. They take from 1 ms, up to 50 ms for a 16×16 grid in a single lane."""


def _aligned(size: int) -> Words:
    """An array of zeros that starts on a cache line, so that no vector straddles two lines."""
    words = np.zeros(size + CACHE_LINE, np.uint16)
    skip = -words.ctypes.data % CACHE_LINE // words.itemsize
    return words[skip : skip + size]


class Step(NamedTuple):
    """What one call of the kernel did: the nodes visited, the leaves kept and the task of each."""

    nodes: int
    leaves: Grids
    owners: Integers


def in_task_order(steps: list[Step]) -> tuple[Grids, Integers]:
    """Join the steps' leaves and owners, in the order of searching one task after another."""
    owners = np.concatenate([step.owners for step in steps])
    order = owners.argsort(kind="stable")
    return np.concatenate([step.leaves for step in steps]).take(order, axis=0), owners[order]


class LaneSolver:
    """Searches grids of one size. Calling `start` again reuses its arrays for other grids."""

    work: Work

    def __init__(self, side: int) -> None:
        cells = side * side
        self.lanes = Lanes(
            box=isqrt(side),
            peers=peer_table(side),
            board=_aligned(cells * LANES),
            notes=_aligned(NOTES_SIZE),
            weights=_aligned(padded(cells)),
            saved=_aligned(LANES * cells * padded(cells)),
            guesses=np.empty((LANES, cells, 2), np.int64),
            depth=np.empty(LANES, np.int64),
            task=np.empty(LANES, np.int64),
            status=np.empty(4, np.int64),
        )

    def start(self, tasks: Grids, keep: bool, limit: int = UNLIMITED, open_cells: int = 0) -> None:
        """Drop any searches under way and take new tasks. Without `keep`, only count leaves."""
        self.lanes.status.fill(0)
        self.lanes.task.fill(IDLE)
        counts, nodes = np.zeros((2, len(tasks)), np.int64)
        rows = STEP_NODES + LANES if keep else 0
        leaves, owners = np.empty((rows, tasks.shape[1]), np.uint8), np.empty(rows, np.int64)
        self.work = Work(tasks, counts, nodes, limit, open_cells, leaves, owners)

    def advance(self, most_nodes: int = STEP_NODES, most_leaves: int = STEP_NODES) -> Step:
        """Search for one step, of at least one node.

        Several lanes can reach a node in the same sweep, so either bound may be passed by up to
        LANES - 1.
        """
        most_nodes = max(1, min(most_nodes, STEP_NODES))
        nodes, found = advance(self.lanes, self.work, most_nodes, max(1, most_leaves))
        return Step(nodes, self.work.leaves[:found].copy(), self.work.owners[:found].copy())

    @property
    def busy(self) -> bool:
        return bool(self.lanes.status[BUSY])

    @property
    def finished(self) -> int:
        """The index of the first task that is not finished. Later ones may be finished too."""
        under_way = self.lanes.task[self.lanes.task != IDLE]
        return int(under_way.min(initial=self.lanes.status[NEXT_TASK]))

    def guesses(self) -> Iterator[tuple[int, list[int]]]:
        """The guesses on the current path, when there is a single task.

        Each is a cell and the digits that remain to be tried there, starting with the current one.
        """
        for cell, untried in self.lanes.guesses[0, : self.lanes.depth[0]].tolist():
            yield cell, [bit + 1 for bit in range(untried.bit_length()) if untried >> bit & 1]
