"""The bitmask search, on many nodes at once.

Each level of the search has a stack of open nodes, kept field by field so that a vector holds one
field of several nodes. Every field is a mask of columns, as seen from the level's row:

    . . Q . . . . .
    . . . . . Q . .
    . . 1 . . 1 . .   COLUMNS   attacked from straight above
    1 . . . 1 . . .   LEFTWARD  attacked along a diagonal that runs down to the left
    . . . . 1 . 1 .   RIGHTWARD
    . 1 . 1 . . . 1   UNTRIED   open, and not yet tried

A step gives every node of a batch its lowest untried square. The nodes with more to try, and the
children with an open square, are then packed onto their stacks. No branch depends on a node.
"""

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline, kernel
from ..kernels.simd.compress import compress
from ..kernels.simd.scalars import popcount, trailing_zeros
from ..kernels.simd.vectors import VECTOR_BITS, Vector, load, mask, splat, store

Stacks = NDArray[np.uint32]

LANES = VECTOR_BITS // 32
BATCH = 256
"""Nodes in a step: enough to hide the loop's own cost, and few enough for the first cache."""
HEIGHT = 2 * BATCH + LANES
"""A stack is worked once it holds a batch, so it never holds two."""

UNTRIED, COLUMNS, LEFTWARD, RIGHTWARD, TRAIL = range(5)
TRAIL_FIELDS = 5
"""Kept only when solutions are wanted. Field TRAIL + b marks the columns whose queen is in a row
with bit b set, so the five spell each column's row."""


def new_stacks(levels: int) -> Stacks:
    return np.empty((levels, TRAIL + TRAIL_FIELDS, HEIGHT), dtype=np.uint32)


@inline
def _push(stack: Stacks, field: int, at: int, nodes: Vector, chosen: int) -> None:
    store(stack, field * HEIGHT + at, compress(nodes, chosen))


@inline
def _step(
    stacks: Stacks, sizes: NDArray[np.int64], level: int, move: tuple[int, int, int], trail: bool
) -> int:
    """Try one more square for a batch of nodes. Returns the number of queens placed."""
    row, next_row, allowed = move
    parents, children = stacks[level], stacks[level + 1]
    top = sizes[level]
    bottom = max(top - BATCH, 0)
    kept, born = bottom, sizes[level + 1]
    store(parents, UNTRIED * HEIGHT + top, splat(np.uint32(0), LANES))
    for at in range(bottom, top, LANES):
        untried = load(parents, UNTRIED * HEIGHT + at, LANES)
        columns = load(parents, COLUMNS * HEIGHT + at, LANES)
        leftward = load(parents, LEFTWARD * HEIGHT + at, LANES)
        rightward = load(parents, RIGHTWARD * HEIGHT + at, LANES)
        later = untried & (untried - 1)
        queen = untried ^ later
        new_columns = columns | queen
        new_leftward = (leftward | queen) >> (next_row - row)
        new_rightward = (rightward | queen) << (next_row - row)
        open_squares = ~(new_columns | new_leftward | new_rightward) & allowed
        staying = mask(later != 0)
        alive = mask((open_squares != 0) & (untried != 0))
        _push(parents, UNTRIED, kept, later, staying)
        _push(parents, COLUMNS, kept, columns, staying)
        _push(parents, LEFTWARD, kept, leftward, staying)
        _push(parents, RIGHTWARD, kept, rightward, staying)
        _push(children, UNTRIED, born, open_squares, alive)
        _push(children, COLUMNS, born, new_columns, alive)
        _push(children, LEFTWARD, born, new_leftward, alive)
        _push(children, RIGHTWARD, born, new_rightward, alive)
        if trail:
            for bit in range(TRAIL_FIELDS):
                marked = load(parents, (TRAIL + bit) * HEIGHT + at, LANES)
                _push(parents, TRAIL + bit, kept, marked, staying)
                _push(children, TRAIL + bit, born, marked | queen & -(row >> bit & 1), alive)
        kept += popcount(staying)
        born += popcount(alive)
    sizes[level], sizes[level + 1] = kept, born
    return int(top - bottom)


@inline
def _spell(stack: Stacks, at: int, last_row: int, solution: NDArray[np.uint8]) -> None:
    """Write out a node of the last level, where the one open square completes a solution."""
    solution[last_row] = trailing_zeros(stack[UNTRIED, at]) + 1
    for column in range(len(solution)):
        if stack[COLUMNS, at] >> column & 1:
            row = 0
            for bit in range(TRAIL_FIELDS):
                row |= (stack[TRAIL + bit, at] >> column & 1) << bit
            solution[row] = column + 1


@kernel
def fill_rows(
    rows: NDArray[np.int64], allowed: NDArray[np.int64], stacks: Stacks, found: NDArray[np.uint8]
) -> tuple[int, int]:
    """Count the ways to put a queen on an allowed square of each of `rows`, and the nodes.

    As many solutions as `found` has room for are written there, in no particular order.
    """
    last = len(rows) - 1
    sizes = np.zeros(len(rows), dtype=np.int64)
    for field in range(TRAIL + TRAIL_FIELDS):
        stacks[0, field, 0] = 0
    stacks[0, UNTRIED, 0], sizes[0] = allowed[rows[0]], 1
    count = nodes = 0
    level = draining = 0  # Only the highest level that has nodes left works on short batches.
    while draining <= last:
        if level < last and sizes[level + 1] >= BATCH:
            level += 1
        elif level > draining and sizes[level] < BATCH:
            level -= 1
        elif sizes[level] == 0:
            level = draining = draining + 1
        elif level < last:
            move = rows[level], rows[level + 1], allowed[rows[level + 1]]
            nodes += _step(stacks, sizes, level, move, len(found) > 0)
        else:
            for at in range(min(sizes[last], len(found) - count)):
                _spell(stacks[last], at, rows[last], found[count + at])
            count += sizes[last]
            sizes[last] = 0
    return count, nodes + count
