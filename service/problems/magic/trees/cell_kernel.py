"""The kernel of the cell tree: a depth-first search that fills the cells in a fixed order.

In each cell it tries only the numbers with which all its lines can still reach the magic sum.

Numbers count from 0 here, and a set of them is a 64-bit word with a bit for each. When a line has
two cells left and lacks s, a number v is of use only if s − v is free too. So the free numbers are
also kept mirrored, with v at bit 63 − v, and one shift of that word gives every such v:

    free       ... 0 1 0 1 1 0    {1, 2, 4}
    mirrored   0 1 1 0 1 0 ...
    shifted    ... 0 1 1 0 1 0    for s = 5: {1, 3, 4}, so the pair is 1 and 4
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import inline, kernel, spent
from ....kernels.simd.scalars import leading_zeros, trailing_zeros
from .filling import Walk

TOP = 63


class Schedule(NamedTuple):
    """The order of filling, as tables. Step i fills the i-th cell.

    A *crossing* is a step together with one of the lines through its cell.
    """

    grid: NDArray[np.uint8]
    """The givens, and 0 in the other cells."""
    cell: NDArray[np.int64]
    """For each step, the index of its cell in reading order."""
    start: NDArray[np.int64]
    """For each step, the number that is tried first. Move m writes (start + m) mod 64."""
    above: NDArray[np.int64]
    """For each step, the earlier step whose number it must exceed, or −1."""
    crossings: NDArray[np.int64]
    """Step i has the crossings from `crossings[i]` up to `crossings[i + 1]`."""
    left: NDArray[np.int64]
    """For each crossing, how many cells of its line are filled later."""
    before: NDArray[np.int64]
    """For each crossing, the index in `short` of what its line lacked before it."""
    short: NDArray[np.int64]
    """For each crossing, what its line then lacks of the magic sum; the kernel updates these.
    After them, for each line, what it lacks with only the givens."""


@inline
def shift_down(word: int, places: int) -> int:
    """Shift right, filling with zeros."""
    return int(np.int64(np.uint64(word) >> np.uint64(places & TOP)))


@inline
def rotate_down(word: int, places: int) -> int:
    return shift_down(word, places) | word << (-places & TOP)


@inline
def candidates(schedule: Schedule, step: int, free: int, mirrored: int, least: int) -> int:
    """The free numbers, from `least` up, after which each of the cell's lines lacks a sum that is
    neither too small nor too large for its remaining cells."""
    lowest, highest = trailing_zeros(free), TOP - leading_zeros(free)
    most = highest
    for crossing in range(schedule.crossings[step], schedule.crossings[step + 1]):
        short, left = schedule.short[schedule.before[crossing]], schedule.left[crossing]
        spread = left * (left - 1) >> 1
        least = max(least, short - left * highest + spread)
        most = min(most, short - left * lowest - spread)
        if left == 1:
            free &= shift_down(mirrored, TOP - short) if short <= TOP else mirrored << short - TOP
    return free & -1 << least & shift_down(-1, TOP - most) if least <= most else 0


@kernel
def search(schedule: Schedule, walk: Walk, untried: NDArray[np.int64]) -> tuple[int, int, int]:
    """Search below `walk.path`. Returns the nodes, the finds, and the depth of the cursor or 0.

    At the cursor's level, `untried` is left holding the cursor's move and the later ones.
    """
    path, last = walk.path, len(schedule.cell)
    numbers = np.full(last + 1, -1)  # An `above` of −1 reads the extra one at the end.
    free, mirrored = np.zeros((2, last + 1), dtype=np.int64)
    for number in range(len(schedule.grid)):
        free[0] |= 1 << number
        mirrored[0] |= 1 << TOP - number
    for given in schedule.grid:
        if given:
            free[0] ^= 1 << given - 1
            mirrored[0] ^= 1 << TOP - (given - 1)

    depth = nodes = finds = 0
    while True:
        nodes += depth >= walk.depth
        if depth < last:
            least = numbers[schedule.above[depth]] + 1
            choices = candidates(schedule, depth, free[depth], mirrored[depth], least)
            untried[depth] = rotate_down(choices, schedule.start[depth])
        else:
            if len(walk.squares):
                record(schedule, numbers, walk.squares[finds])
            untried[depth] = 0
            finds += 1

        if depth < walk.depth:
            if not untried[depth] >> path[depth] & 1:
                return 1, 0, 0  # First moves are listed unchecked, so one may be a dead end.
        else:
            while not untried[depth]:
                if depth == walk.depth:
                    return nodes, finds, 0
                depth -= 1
            path[depth] = trailing_zeros(untried[depth])
            if finds >= walk.wanted or spent(walk.allowance, nodes):
                return nodes, finds, depth + 1
            untried[depth] ^= 1 << path[depth]

        numbers[depth] = number = (schedule.start[depth] + path[depth]) & TOP
        free[depth + 1] = free[depth] ^ 1 << number
        mirrored[depth + 1] = mirrored[depth] ^ 1 << TOP - number
        for crossing in range(schedule.crossings[depth], schedule.crossings[depth + 1]):
            schedule.short[crossing] = schedule.short[schedule.before[crossing]] - number
        depth += 1


@inline
def record(schedule: Schedule, numbers: NDArray[np.int64], square: NDArray[np.uint8]) -> None:
    """Write out the finished square, with numbers from 1."""
    for cell, given in enumerate(schedule.grid):
        square[cell] = given
    for step, cell in enumerate(schedule.cell):
        square[cell] = numbers[step] + 1
