"""The row-by-row trees whose first rows are placed in Python, and the rest by a vector kernel.

The kernel is the usual bit-mask search, run on several nodes at once in the lanes of a vector.

Each level of the search has a stack of open nodes, kept field by field so that a vector holds one
field of several nodes. Every field is a mask of columns, as seen from the level's row:

    . . Q . . . . .
    . . . . . Q . .
    . . 1 . . 1 . .   COLUMNS   attacked from straight above
    1 . . . 1 . . .   LEFTWARD  attacked along a diagonal that runs down to the left
    . . . . 1 . 1 .   RIGHTWARD
    . 1 . 1 . . . 1   UNTRIED   open, and not yet tried

A step takes nodes from the top of one stack and puts a queen on the lowest untried square of each.
Nodes with more to try go back on that stack, and children with an open square go on the next one.
Both are selected by masks, so the processor has no conditional jump on a node to mispredict.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ....algorithms.leaf_tree import LeafTree
from ....contract.tree import Path, Request, SubtreeResult
from ....kernels.decorators import inline, kernel
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.shuffles import compress
from ....kernels.simd.vectors import VECTOR_BITS, Vector, load, mask, splat, store
from .rotations import count_symmetric
from .starting_board import RowByRowTree, StartingBoard

Stacks = NDArray[np.uint32]

LANES = VECTOR_BITS // 32
STEP_NODES = 256
"""Nodes in a step: enough to hide the loop's own cost, and few enough for the L1 cache."""
HEIGHT = 2 * STEP_NODES + LANES
"""A stack's capacity. Nothing is added to one that holds STEP_NODES, so twice that is enough."""

UNTRIED, COLUMNS, LEFTWARD, RIGHTWARD, TRAIL = range(5)
TRAIL_FIELDS = 5
"""The trail records where the queens stand, and is kept only when solutions are wanted. Field
TRAIL + b marks the columns whose queen's row number has bit b set, so five fields give the rows."""
FIRST_CAPACITY = 1024
"""How many solutions the buffer holds at first. It grows when a leaf has more."""


def leaf_rows(n: int) -> int:
    """Return how many rows the kernel fills in about a millisecond.

    On a larger board more queens stand above them and leave fewer open squares, so it can fill
    more.
    """
    return min(8 + n // 3, 16)


class VectorTree(RowByRowTree, LeafTree):
    """The tree that visits every solution, so that each first move counts just its own."""

    weight = 1
    """How many solutions each one found stands for."""
    shallowest_leaf = 1

    def __init__(self, board: StartingBoard) -> None:
        super().__init__(board)
        self.leaf_depth = max(len(self.rows) - leaf_rows(board.n), self.shallowest_leaf)
        self.stacks = new_stacks(len(self.rows))
        self.found = np.empty((FIRST_CAPACITY, board.n), dtype=np.uint8)

    def moves(self, path: Path) -> Sequence[int]:
        return [] if self.is_leaf(path) else super().moves(path)

    def is_leaf(self, path: Path) -> bool:
        return len(path) == self.leaf_depth

    def search_leaf(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        allowed = self.allowed.copy()
        for row, column in zip(self.rows, leaf, strict=False):
            allowed[row] = 1 << column
        found = self.found if request.room else self.found[:0]
        count, nodes = fill_rows(self.row_array, allowed, self.stacks, found)
        if request.room and count:
            if count > len(found):
                self.found = found = np.empty((2 * count, self.board.n), dtype=np.uint8)
                fill_rows(self.row_array, allowed, self.stacks, found)
            block = found[:count]
            for row, column in self.board.givens.items():
                block[:, row] = column + 1
            result.solutions.append(block[np.lexsort(block.T[::-1])])
        result.count += self.weight * count
        result.nodes += nodes - len(leaf)
        if self.group and count:
            result.symmetric += self.weight * count_symmetric(allowed)


class MirrorTree(VectorTree):
    """The tree that visits one of each solution and its mirror image, and counts it twice.

    That is the one with the top row's queen in the left half or, if that queen is in the middle
    column, with the second row's queen there.
    """

    weight = 2
    shallowest_leaf = 2

    def moves(self, path: Path) -> Sequence[int]:
        middle = (self.board.n - 1) / 2
        columns = super().moves(path)
        if not path or path == (middle,):
            return [column for column in columns if column <= middle]
        return columns

    def label(self, path: Path) -> str:
        square, mirrored = super().label(path), self.board.n - 1 - path[0]
        if len(path) > 1 or mirrored == path[0]:
            return square
        return f"{square} or {super().label((mirrored,))}"


def new_stacks(levels: int) -> Stacks:
    return np.empty((levels, TRAIL + TRAIL_FIELDS, HEIGHT), dtype=np.uint32)


@inline
def _push(stack: Stacks, field: int, at: int, nodes: Vector, chosen: int) -> None:
    """Store the chosen lanes side by side in one field of a stack."""
    store(stack, field * HEIGHT + at, compress(nodes, chosen))


@inline
def _step(
    stacks: Stacks, sizes: NDArray[np.int64], level: int, move: tuple[int, int, int], trail: bool
) -> int:
    """Try one more square for up to STEP_NODES nodes. Return the number of queens placed."""
    row, next_row, allowed = move
    parents, children = stacks[level], stacks[level + 1]
    top = sizes[level]
    bottom = max(top - STEP_NODES, 0)
    kept, added = bottom, sizes[level + 1]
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
        _push(children, UNTRIED, added, open_squares, alive)
        _push(children, COLUMNS, added, new_columns, alive)
        _push(children, LEFTWARD, added, new_leftward, alive)
        _push(children, RIGHTWARD, added, new_rightward, alive)
        if trail:
            for bit in range(TRAIL_FIELDS):
                marked = load(parents, (TRAIL + bit) * HEIGHT + at, LANES)
                _push(parents, TRAIL + bit, kept, marked, staying)
                _push(children, TRAIL + bit, added, marked | queen & -(row >> bit & 1), alive)
        kept += popcount(staying)
        added += popcount(alive)
    sizes[level], sizes[level + 1] = kept, added
    return int(top - bottom)


@inline
def _write_solution(stack: Stacks, at: int, last_row: int, solution: NDArray[np.uint8]) -> None:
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
    # Only `draining`, the shallowest level with nodes left, takes steps of under STEP_NODES.
    level = draining = 0
    while draining <= last:
        if level < last and sizes[level + 1] >= STEP_NODES:
            level += 1
        elif level > draining and sizes[level] < STEP_NODES:
            level -= 1
        elif sizes[level] == 0:
            level = draining = draining + 1
        elif level < last:
            move = rows[level], rows[level + 1], allowed[rows[level + 1]]
            nodes += _step(stacks, sizes, level, move, len(found) > 0)
        else:
            for at in range(min(sizes[last], len(found) - count)):
                _write_solution(stacks[last], at, rows[last], found[count + at])
            count += sizes[last]
            sizes[last] = 0
    return count, nodes + count
