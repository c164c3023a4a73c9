"""The kernel of Warnsdorff's rule: always jump to the square with the fewest onward moves."""

import numpy as np

from ...kernels.decorators import kernel
from ...kernels.random import below, seeded
from ..knight.board import JUMPS, Squares

ANYWHERE = -1
"""The start square that lets the seed pick one."""
MOST_JUMPS = len(JUMPS)


@kernel
def follow_rule(neighbours: Squares, start: int, seed: int) -> tuple[Squares, int, int]:
    """Jump by the rule until the knight is stuck, breaking ties at random.

    Return the step number of each square (0 if unvisited), the number of squares visited, and the
    number of squares whose onward moves were counted.
    """
    rng, area = seeded(seed), len(neighbours)
    steps = np.zeros(area + 1, np.int32)
    steps[area] = -1  # Where jumps off the board land.
    tied = np.empty(MOST_JUMPS, np.int32)
    here = below(rng, area) if start == ANYWHERE else start
    visited = scored = 0
    while True:
        visited += 1
        steps[here] = visited
        fewest, ties = MOST_JUMPS, 0
        for k in range(MOST_JUMPS):
            there = neighbours[here, k]
            if steps[there]:
                continue
            scored += 1
            exits = 0
            for j in range(MOST_JUMPS):
                exits += steps[neighbours[there, j]] == 0
            if exits < fewest:
                fewest, ties = exits, 0
            if exits == fewest:
                tied[ties] = there
                ties += 1
        if not ties:
            return steps[:area], visited, scored
        here = tied[below(rng, ties)]
