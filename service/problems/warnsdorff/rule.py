"""One ride by Warnsdorff's rule."""

import numpy as np

from ..kernels.decorators import kernel
from ..kernels.random import below, seeded
from ..knight.board import JUMPS, Squares

ANYWHERE = -1
"""The start when the seed picks it."""
FAN = len(JUMPS)


@kernel
def ride(neighbours: Squares, start: int, seed: int) -> tuple[Squares, int, int]:
    """Jump until stuck. Returns each square's step or 0, and the squares visited and scored."""
    rng, area = seeded(seed), len(neighbours)
    steps = np.zeros(area + 1, np.int32)
    steps[area] = -1  # Where jumps off the board land.
    tied = np.empty(FAN, np.int32)
    here = below(rng, area) if start == ANYWHERE else start
    visited = scored = 0
    while True:
        visited += 1
        steps[here] = visited
        fewest, ties = FAN, 0
        for k in range(FAN):
            there = neighbours[here, k]
            if steps[there]:
                continue
            scored += 1
            exits = 0
            for j in range(FAN):
                exits += steps[neighbours[there, j]] == 0
            if exits < fewest:
                fewest, ties = exits, 0
            if exits == fewest:
                tied[ties] = there
                ties += 1
        if not ties:
            return steps[:area], visited, scored
        here = tied[below(rng, ties)]
