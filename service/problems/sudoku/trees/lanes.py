"""Runs many depth-first searches at once, one in each lane of a vector.

A task is a grid to search, with 0 for its blanks. A pass (see `deduction.py`) applies the rules to
the grids of all lanes together. A grid has settled when the rules change nothing more, and is dead
when they find a contradiction. Either is one node. That lane then guesses, backtracks or takes the
next task by itself, so no lane waits for another.

A leaf is a settled grid that is counted and not searched further. It is a solution, unless
`Work.open_cells` asks the search to stop earlier.

Python calls the kernel through `LaneSolver`, in short steps. The kernel does not read the
allowance, so callers check it between steps.
"""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np

from ....contract.tree import UNLIMITED
from ....kernels.decorators import inline, kernel
from ....kernels.simd.arrays import aligned_zeros
from ....kernels.simd.scalars import trailing_zeros
from ..grid import Grids, Integers
from .cell_choice import choose_cell, count_open, padded, peer_table
from .deduction import LANES, NOTES_SIZE, Words, apply_rules

STEP_NODES = 2048
"""The most nodes in a step. They take from 1 ms, up to 50 ms for a 16×16 grid in a single lane."""
IDLE = -1
NEXT_TASK, BUSY, UNSETTLED, PASSES = range(4)
"""Indices of `Lanes.status`: the next task to start, a bit mask of the lanes that have a task, a
bit mask of those whose grid changed in or after the last pass, and the number of passes made."""
CELL, UNTRIED = range(2)
"""Last index of `Lanes.guesses`: the cell of a guess, and the candidates not yet ruled out there.
The lowest of them is the one being tried."""


class Lanes(NamedTuple):
    """The state of the searches, which lasts from one call of `advance` to the next."""

    box: int
    """The side of a box: 2, 3 or 4."""
    peers: Words
    board: Words
    """The current candidates of every lane, at `cell * LANES + lane`."""
    notes: Words
    """Scratch space for `apply_rules`."""
    weights: Words
    """Scratch space for `choose_cell`."""
    saved: Words
    """A stack for each lane, of the grids as they were before each guess. See `_saved_at`."""
    guesses: Integers
    """The guess made in each lane at each depth."""
    depth: Integers
    task: Integers
    """The task that each lane is searching, or IDLE."""
    status: Integers


class Work(NamedTuple):
    """The tasks to search, and the arrays that receive their results."""

    tasks: Grids
    counts: Integers
    """For each task, the leaves found so far."""
    nodes: Integers
    """For each task, the nodes visited so far, including its starting grid."""
    limit: int
    """The number of leaves at which a task ends."""
    open_cells: int
    """The most open cells in a settled grid that is a leaf. With 0, leaves are solutions."""
    leaves: Grids
    """The array for the leaves of one call, with 0 for an open cell. With no rows, none are
    kept."""
    task_of: Integers
    """The task that each row of `leaves` belongs to."""


class Step(NamedTuple):
    """What one call of the kernel did: the nodes visited, the leaves kept and the task of each."""

    nodes: int
    leaves: Grids
    task_of: Integers


def in_task_order(steps: list[Step]) -> tuple[Grids, Integers]:
    """Join the steps' leaves and their tasks, in the order of searching one task after another."""
    task_of = np.concatenate([step.task_of for step in steps])
    order = task_of.argsort(kind="stable")
    return np.concatenate([step.leaves for step in steps]).take(order, axis=0), task_of[order]


class LaneSolver:
    """A searcher of grids of one size. Calling `start` again reuses its arrays for other grids."""

    work: Work

    def __init__(self, side: int) -> None:
        cells = side * side
        self.lanes = Lanes(
            box=isqrt(side),
            peers=peer_table(side),
            board=aligned_zeros(cells * LANES, np.uint16),
            notes=aligned_zeros(NOTES_SIZE, np.uint16),
            weights=aligned_zeros(padded(cells), np.uint16),
            saved=aligned_zeros(LANES * cells * padded(cells), np.uint16),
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
        leaves, task_of = np.empty((rows, tasks.shape[1]), np.uint8), np.empty(rows, np.int64)
        self.work = Work(tasks, counts, nodes, limit, open_cells, leaves, task_of)

    def advance(self, most_nodes: int = STEP_NODES, most_leaves: int = STEP_NODES) -> Step:
        """Search for one step, of at least one node.

        Several lanes can reach a node in the same pass, so either bound may be exceeded by up to
        LANES - 1.
        """
        most_nodes = max(1, min(most_nodes, STEP_NODES))
        nodes, found = advance(self.lanes, self.work, most_nodes, max(1, most_leaves))
        return Step(nodes, self.work.leaves[:found].copy(), self.work.task_of[:found].copy())

    @property
    def busy(self) -> bool:
        return bool(self.lanes.status[BUSY])

    @property
    def finished(self) -> int:
        """Return the index of the first unfinished task. Some later ones may be finished."""
        under_way = self.lanes.task[self.lanes.task != IDLE]
        return int(under_way.min(initial=self.lanes.status[NEXT_TASK]))

    def guesses(self) -> Iterator[tuple[int, list[int]]]:
        """Yield the guesses on the current path, when there is a single task.

        Each is a cell and the digits that remain to be tried there, starting with the current one.
        """
        for cell, untried in self.lanes.guesses[0, : self.lanes.depth[0]].tolist():
            yield cell, [bit + 1 for bit in range(untried.bit_length()) if untried >> bit & 1]


@kernel
def advance(lanes: Lanes, work: Work, most_nodes: int, most_leaves: int) -> tuple[int, int]:
    """Search until the tasks end or a bound is met. Return the nodes visited and leaves kept."""
    status = lanes.status
    busy, unsettled = status[BUSY], status[UNSETTLED]
    nodes = found = 0
    while True:
        while status[NEXT_TASK] < len(work.tasks) and busy != (1 << LANES) - 1:
            lane = trailing_zeros(~busy)
            _begin(lanes, lane, work.tasks)
            busy |= 1 << lane
            unsettled |= 1 << lane
        if not busy or nodes >= most_nodes or found >= most_leaves:
            break
        changed, dead = _make_pass(lanes)
        # A grid has settled once two passes in a row, one in each direction, have not changed it.
        ready = busy & (dead | ~(changed | unsettled))
        unsettled = changed | ready
        while ready:
            lane = trailing_zeros(ready)
            ready &= ready - 1
            task = lanes.task[lane]
            work.nodes[task] += 1
            nodes += 1
            if not dead >> lane & 1:
                start = _save(lanes, lane)
                if count_open(lanes.saved, start, lanes.peers.shape[1]) > work.open_cells:
                    _guess(lanes, lane, start)
                    continue
                work.counts[task] += 1
                if len(work.leaves):
                    _write_digits(lanes.saved, start, work.leaves, found)
                    work.task_of[found] = task
                    found += 1
            if work.counts[task] >= work.limit or not _backtrack(lanes, lane):
                lanes.task[lane] = IDLE
                busy ^= 1 << lane
    status[BUSY], status[UNSETTLED] = busy, unsettled
    return nodes, found


@inline
def _make_pass(lanes: Lanes) -> tuple[int, int]:
    """Make a pass by rows or by columns, in turn. A constant `box` lets the loops be unrolled."""
    lanes.status[PASSES] += 1
    by_rows = lanes.status[PASSES] % 2 == 0
    if lanes.box == 3:
        return apply_rules(lanes.board, lanes.notes, 3, by_rows)
    if lanes.box == 4:
        return apply_rules(lanes.board, lanes.notes, 4, by_rows)
    return apply_rules(lanes.board, lanes.notes, 2, by_rows)


@inline
def _begin(lanes: Lanes, lane: int, tasks: Grids) -> None:
    """Load the next task into a lane."""
    task = lanes.task[lane] = lanes.status[NEXT_TASK]
    lanes.status[NEXT_TASK] += 1
    lanes.depth[lane] = 0
    every_digit = (1 << lanes.box * lanes.box) - 1
    for cell in range(tasks.shape[1]):
        given = 1 << tasks[task, cell] >> 1
        lanes.board[np.uint64(cell * LANES + lane)] = given if given else every_digit


@inline
def _saved_at(lanes: Lanes, lane: int, depth: int) -> int:
    """Return where `lanes.saved` holds the grid of this lane and depth."""
    cells, size = lanes.peers.shape
    return int((lane * cells + depth) * size)


@inline
def _save(lanes: Lanes, lane: int) -> int:
    """Copy a lane's grid to the top of its stack, and return its index in `lanes.saved`."""
    start = _saved_at(lanes, lane, lanes.depth[lane])
    for cell in range(len(lanes.peers)):
        lanes.saved[np.uint64(start + cell)] = lanes.board[np.uint64(cell * LANES + lane)]
    return start


@inline
def _guess(lanes: Lanes, lane: int, start: int) -> None:
    """Choose a cell of the grid just saved at `start`, and try its lowest candidate."""
    cell = choose_cell(lanes.saved, start, lanes.peers, lanes.weights)
    depth, untried = lanes.depth[lane], np.int64(lanes.saved[start + cell])
    lanes.guesses[lane, depth, CELL] = cell
    lanes.guesses[lane, depth, UNTRIED] = untried
    lanes.depth[lane] = depth + 1
    lanes.board[cell * LANES + lane] = untried & -untried


@inline
def _backtrack(lanes: Lanes, lane: int) -> bool:
    """Try the next digit of the deepest guess that has one left. Return False if none has."""
    for depth in range(lanes.depth[lane] - 1, -1, -1):
        untried = lanes.guesses[lane, depth, UNTRIED]
        untried &= untried - 1
        if untried:
            lanes.guesses[lane, depth, UNTRIED] = untried
            lanes.depth[lane] = depth + 1
            start = _saved_at(lanes, lane, depth)
            for cell in range(len(lanes.peers)):
                lanes.board[np.uint64(cell * LANES + lane)] = lanes.saved[np.uint64(start + cell)]
            lanes.board[lanes.guesses[lane, depth, CELL] * LANES + lane] = untried & -untried
            return True
    return False


@inline
def _write_digits(saved: Words, start: int, leaves: Grids, index: int) -> None:
    for cell in range(leaves.shape[1]):
        digits = saved[np.uint64(start + cell)]
        leaves[index, cell] = 0 if digits & (digits - 1) else trailing_zeros(digits) + 1
