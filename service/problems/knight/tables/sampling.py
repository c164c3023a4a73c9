"""Estimates a count of tours with a frontier table that is kept small.

Whenever the table has too many states, their counts are divided by one factor and rounded up or
down at random, so that most become 0 and are dropped. That changes no expected value, so the last
count times all the factors is an unbiased estimate. Unlike a random walk of the knight, it follows
thousands of partial tours at once, and keeps those that are reached in most ways.
"""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ....contract.tree import allow
from ..board import Tours
from ..impossibility import why_impossible
from .frontier import FrontierTree
from .table import fill, stages_of
from .table_kernels import COUNT, MOST_SUCCESSORS, Stage, advance, initial_table

WIDEST = 10
"""The widest board that can be sampled, since the kernel's window must hold two of its rows."""
STATES = 6_000


class TourSampler:
    def __init__(self, tours: Tours) -> None:
        self._tree = FrontierTree(tours)
        self._stages: dict[int, list[Stage]] = {}

    def sample(self, seed: int) -> Fraction:
        """Estimate the whole count from one origin, drawn at random, which stands for them all."""
        random = np.random.PCG64(seed).random_raw
        origin = self._weighted_origins[random() % len(self._weighted_origins)]
        if origin not in self._stages:
            graph = self._tree.graph((origin,))
            self._stages[origin] = list(stages_of(graph, origin, self._tree.scan_order))
        chance = Fraction(self._weighted_origins.count(origin), len(self._weighted_origins))
        rows, factor = initial_table(), self._tree.images[origin] / chance
        for stage in self._stages[origin]:
            rows = self._after[: fill(advance, stage, rows, self._after, self._index, allow())]
            ways = np.cumsum(rows[:, COUNT])
            if not len(ways):
                return Fraction()
            divisor = -(-int(ways[-1]) // STATES)
            kept = np.diff((ways + random() % divisor) // divisor, prepend=0)
            rows, factor = rows[kept > 0], factor * divisor
            rows[:, COUNT] = kept[kept > 0]
        return factor * int(rows[0, COUNT])

    @cached_property
    def _weighted_origins(self) -> list[int]:
        """List the origins to draw from, each as often as its weight.

        An origin with few neighbours begins far more tours, and so weighs more.
        """
        tours, origins = self._tree.tours, []
        for origin, images in self._tree.images.items():
            if not why_impossible(replace(tours, start=origin)):
                neighbours = max(1, len(tours.board.around(origin)))
                origins += [origin] * images * (64 // neighbours**2)
        return origins or list(self._tree.images)

    @cached_property
    def _after(self) -> np.ndarray:
        return np.empty(((STATES + 1) * MOST_SUCCESSORS, COUNT + 1), np.int64)

    @cached_property
    def _index(self) -> np.ndarray:
        return np.empty(2 ** (2 * len(self._after)).bit_length(), np.uint32)
