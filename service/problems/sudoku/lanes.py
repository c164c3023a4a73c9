"""Depth-first searches that run side by side, one in each lane of a vector.

All lanes are swept together. Whenever one settles or dies it alone guesses, backtracks or starts
on the next task, so no lane waits for another. A task is a grid of digits with 0 for blanks.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.decorators import inline, kernel
from ..kernels.simd.scalars import trailing_zeros
from .cell_choice import choose_cell, count_open
from .deduction import LANES, Words, sweep
from .grid import Grids, Integers

IDLE = -1
NEXT_TASK, BUSY, UNSETTLED, SWEEPS = range(4)
"""`Lanes.status`: tasks begun; lanes at work; lanes that the last sweep changed; sweeps made."""
CELL, UNTRIED = range(2)
"""`Lanes.guesses`: where the guess is, and the candidates left there, the lowest being on trial."""


class Lanes(NamedTuple):
    """Searches under way. They go on from one call of `advance` to the next."""

    box: int
    peers: Words
    board: Words
    notes: Words
    weights: Words
    saved: Words
    """By lane and depth, flat: the settled grid in which a guess was made."""
    guesses: Integers
    """By lane and depth."""
    depth: Integers
    task: Integers
    status: Integers


class Work(NamedTuple):
    tasks: Grids
    counts: Integers
    nodes: Integers
    """For each task, the grids that have settled or died, its own included."""
    limit: int
    """A task ends at this count."""
    open_cells: int
    """A grid is a find, and is searched no further, once at most so many cells are open."""
    leaves: Grids
    """Room for a find at each node of a call, or none if leaves are only counted."""
    owners: Integers
    """The task of each find."""


@kernel
def advance(lanes: Lanes, work: Work, most_nodes: int, most_leaves: int) -> tuple[int, int]:
    """Search until the tasks end or either bound is met. Return the nodes and the leaves kept."""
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
        changed, dead = _sweep(lanes)
        # A grid has settled once a sweep in each direction has left it alone.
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
                    work.owners[found] = task
                    found += 1
            if work.counts[task] >= work.limit or not _backtrack(lanes, lane):
                lanes.task[lane] = IDLE
                busy ^= 1 << lane
    status[BUSY], status[UNSETTLED] = busy, unsettled
    return nodes, found


@inline
def _sweep(lanes: Lanes) -> tuple[int, int]:
    """Sweep rows and columns in turn. A constant box lets the compiler unroll the rules."""
    lanes.status[SWEEPS] += 1
    by_rows = lanes.status[SWEEPS] % 2 == 0
    if lanes.box == 3:
        return sweep(lanes.board, lanes.notes, 3, by_rows)
    if lanes.box == 4:
        return sweep(lanes.board, lanes.notes, 4, by_rows)
    return sweep(lanes.board, lanes.notes, 2, by_rows)


@inline
def _begin(lanes: Lanes, lane: int, tasks: Grids) -> None:
    task = lanes.task[lane] = lanes.status[NEXT_TASK]
    lanes.status[NEXT_TASK] += 1
    lanes.depth[lane] = 0
    every_digit = (1 << lanes.box * lanes.box) - 1
    for cell in range(tasks.shape[1]):
        given = 1 << tasks[task, cell] >> 1
        lanes.board[np.uint64(cell * LANES + lane)] = given if given else every_digit


@inline
def _saved_at(lanes: Lanes, lane: int, depth: int) -> int:
    cells, size = lanes.peers.shape
    return int((lane * cells + depth) * size)


@inline
def _save(lanes: Lanes, lane: int) -> int:
    """Copy a lane's grid to the top of its stack, and tell where that is."""
    start = _saved_at(lanes, lane, lanes.depth[lane])
    for cell in range(len(lanes.peers)):
        lanes.saved[np.uint64(start + cell)] = lanes.board[np.uint64(cell * LANES + lane)]
    return start


@inline
def _guess(lanes: Lanes, lane: int, start: int) -> None:
    cell = choose_cell(lanes.saved, start, lanes.peers, lanes.weights)
    depth, untried = lanes.depth[lane], np.int64(lanes.saved[start + cell])
    lanes.guesses[lane, depth, CELL] = cell
    lanes.guesses[lane, depth, UNTRIED] = untried
    lanes.depth[lane] = depth + 1
    lanes.board[cell * LANES + lane] = untried & -untried


@inline
def _backtrack(lanes: Lanes, lane: int) -> bool:
    """Try the next digit of the deepest guess that has one."""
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
