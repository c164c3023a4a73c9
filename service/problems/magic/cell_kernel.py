"""Filling cells in a planned order, each with the numbers that all its lines can still take.

Numbers count from 0 here, and a set of them is a word with a bit for each. The free numbers are
also kept mirrored, with v at bit 63 − v. One shift of that word gives every v for which s − v is
free, which is what a line needs when it has two cells left and lacks s:

    free       ... 0 1 0 1 1 0    {1, 2, 4}
    mirrored   0 1 1 0 1 0 ...
    shifted    ... 0 1 1 0 1 0    for s = 5: {1, 3, 4}, so the pair is 1 and 4
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline, kernel, spent
from ..kernels.simd.scalars import leading_zeros, trailing_zeros
from .filling import Walk

TOP = 63


class Plan(NamedTuple):
    """The cells in the order of filling. A crossing is a cell together with one of its lines."""

    grid: NDArray[np.uint8]
    """The givens, and 0 in the other cells."""
    cell: NDArray[np.int64]
    start: NDArray[np.int64]
    """The number that is tried first. Move m writes (start + m) mod 64."""
    above: NDArray[np.int64]
    """The earlier step whose number this one must exceed, or −1."""
    crossings: NDArray[np.int64]
    """Step i has the crossings from `crossings[i]` up to `crossings[i + 1]`."""
    left: NDArray[np.int64]
    """For each crossing, how many cells of its line are filled later."""
    before: NDArray[np.int64]
    """For each crossing, the one before it on its line, or else the line's own place in `short`."""
    short: NDArray[np.int64]
    """What a line lacks after each crossing; then, for each line, what its givens leave."""


@inline
def shift_down(word: int, places: int) -> int:
    return int(np.int64(np.uint64(word) >> np.uint64(places & TOP)))


@inline
def rotate_down(word: int, places: int) -> int:
    return shift_down(word, places) | word << (-places & TOP)


@inline
def candidates(plan: Plan, step: int, free: int, mirrored: int, least: int) -> int:
    """The free numbers, from `least` up, that leave each line a sum that others might make."""
    lowest, highest = trailing_zeros(free), TOP - leading_zeros(free)
    most = highest
    for crossing in range(plan.crossings[step], plan.crossings[step + 1]):
        short, left = plan.short[plan.before[crossing]], plan.left[crossing]
        spread = left * (left - 1) >> 1
        least = max(least, short - left * highest + spread)
        most = min(most, short - left * lowest - spread)
        if left == 1:
            free &= shift_down(mirrored, TOP - short) if short <= TOP else mirrored << short - TOP
    return free & -1 << least & shift_down(-1, TOP - most) if least <= most else 0


@kernel
def search(plan: Plan, walk: Walk, untried: NDArray[np.int64]) -> tuple[int, int, int]:
    """Returns the nodes, the finds, and the depth of the cursor or 0.

    `untried` is left holding the cursor and its later siblings, as a set of moves at their level.
    """
    path, last = walk.path, len(plan.cell)
    numbers = np.full(last + 1, -1)  # The spare at the end is what an `above` of −1 reads.
    free, mirrored = np.zeros((2, last + 1), dtype=np.int64)
    for number in range(len(plan.grid)):
        free[0] |= 1 << number
        mirrored[0] |= 1 << TOP - number
    for given in plan.grid:
        if given:
            free[0] ^= 1 << given - 1
            mirrored[0] ^= 1 << TOP - (given - 1)

    depth = nodes = finds = 0
    while True:
        nodes += depth >= walk.depth
        if depth < last:
            least = numbers[plan.above[depth]] + 1
            choices = candidates(plan, depth, free[depth], mirrored[depth], least)
            untried[depth] = rotate_down(choices, plan.start[depth])
        else:
            if len(walk.squares):
                record(plan, numbers, walk.squares[finds])
            untried[depth] = 0
            finds += 1

        if depth < walk.depth:
            if not untried[depth] >> path[depth] & 1:
                return 1, 0, 0  # The root offers every free number, suitable or not.
        else:
            while not untried[depth]:
                if depth == walk.depth:
                    return nodes, finds, 0
                depth -= 1
            path[depth] = trailing_zeros(untried[depth])
            if finds >= walk.wanted or spent(walk.allowance, nodes):
                return nodes, finds, depth + 1
            untried[depth] ^= 1 << path[depth]

        numbers[depth] = number = (plan.start[depth] + path[depth]) & TOP
        free[depth + 1] = free[depth] ^ 1 << number
        mirrored[depth + 1] = mirrored[depth] ^ 1 << TOP - number
        for crossing in range(plan.crossings[depth], plan.crossings[depth + 1]):
            plan.short[crossing] = plan.short[plan.before[crossing]] - number
        depth += 1


@inline
def record(plan: Plan, numbers: NDArray[np.int64], square: NDArray[np.uint8]) -> None:
    for cell, given in enumerate(plan.grid):
        square[cell] = given
    for step, cell in enumerate(plan.cell):
        square[cell] = numbers[step] + 1
