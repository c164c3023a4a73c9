"""Counts Hamiltonian paths by dynamic programming over a frontier.

The squares are scanned in a fixed order. At each stage one square gets the edges that it still
lacks, to squares not yet scanned, in every possible way. The edges chosen so far form fragments of
a path, whose ends lie on the frontier: the unscanned squares next to the scanned ones.

All that matters for the rest of the scan is how many edges each of those squares has, and which
ends belong to the same fragment. That is a state, and the table holds the number of ways to reach
each state. This file runs the scan; `table_kernels.py` computes one stage.
"""

from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ....contract.tree import ABANDON, Allowance
from .table_kernels import (
    COUNT,
    HUB,
    LIMB_BITS,
    ORIGIN,
    OUTSIDE,
    RING,
    UNFINISHED,
    VERTICES,
    Index,
    Rows,
    Stage,
    advance,
    initial_table,
)

Graph = list[set[int]]
"""The neighbours of each square, followed by those of the hub (see `frontier.py`)."""
StageKernel = Callable[[Stage, Rows, Rows, Index, Allowance], int]

TABLE_WORDS = 12 * 2**20
"""The size of each of the two tables, 96 MiB: three million states with small counts. With an index
of 32 MiB that is 224 MiB in all. The tree divides wherever a table overflows, so changing this
needs a new version of the tree."""
INDEX_PLACES = 2**23
INDEX_PER_STATE = 4
"""Places in the hash index for each state of the previous stage. The index is kept at most half
full, so this lets the states double, which few stages do."""
SMALLEST_INDEX = 1024


class PathCount(NamedTuple):
    paths: int
    states: int
    """The states of all stages together, which are reported as nodes."""


def count_paths(
    graph: Graph, origin: int, scan: list[int], allowance: Allowance
) -> PathCount | None:
    """Count the paths from the origin to the hub; None if the table overflows or is abandoned."""
    tables = np.empty(TABLE_WORDS, np.int64), np.empty(TABLE_WORDS, np.int64)
    index = np.empty(INDEX_PLACES, np.uint32)
    rows, states = initial_table(), 0
    for stage, table in zip(stages_of(graph, origin, scan), cycle(tables)):
        # Counts are big integers in words called limbs. Add one before the highest can overflow.
        words = rows.shape[1]
        if rows[:, -1].max() >= 2 ** (LIMB_BITS - 1):
            words += 1
        after = table[: TABLE_WORDS - TABLE_WORDS % words].reshape(-1, words)
        filled = fill(advance, stage, rows, after, index, allowance)
        if filled == UNFINISHED:
            return None
        if not filled:
            return PathCount(0, states)
        rows, states = after[:filled], states + filled
    # Only one state is left after the last stage: the complete path.
    limbs = rows[0, COUNT:].tolist()
    return PathCount(sum(limb << LIMB_BITS * place for place, limb in enumerate(limbs)), states)


def fill(
    kernel: StageKernel, stage: Stage, rows: Rows, after: Rows, index: Index, allowance: Allowance
) -> int:
    """Compute one stage, retrying with a larger hash index while that is what overflows.

    A small index is quicker to clear, and stays in the cache.
    """
    places = max(SMALLEST_INDEX, 2 ** (INDEX_PER_STATE * len(rows)).bit_length())
    while True:
        part = index[:places]
        part[:] = 0
        most_rows = min(len(after), len(part) // 2)
        filled = kernel(stage, rows, after[:most_rows], part, allowance)
        if filled != UNFINISHED or most_rows == len(after) or allowance[0] == ABANDON:
            return filled
        places *= INDEX_PER_STATE


def stages_of(graph: Graph, origin: int, scan: list[int]) -> Iterator[Stage]:
    """Describe each square of the scan in the kernel's vertex numbers.

    The next RING squares form a sliding window, and a square that enters it takes the number of the
    one that left. The origin and the hub keep their numbers throughout.
    """
    queue = [square for square in scan if square != origin]
    number = {square: place % RING for place, square in enumerate(queue)}
    number |= {origin: ORIGIN, len(graph) - 1: HUB}
    waiting = set(number)
    passed = 0
    for square in scan:
        window = waiting & {*queue[passed : passed + RING], origin, len(graph) - 1}
        waiting.remove(square)
        window.remove(square)
        if square != origin:
            passed += 1
        links = np.full(VERTICES, OUTSIDE[2], np.uint32)
        for other in window:
            inside = graph[other] & window
            outside = len(graph[other] & waiting) - len(inside)
            links[number[other]] = sum(1 << number[s] for s in inside) | OUTSIDE[min(outside, 2)]
        yield Stage(
            vertex=number[square],
            neighbours=sum(1 << number[other] for other in graph[square] & waiting),
            links=links,
            remaining=sum(1 << number[other] for other in window) if window == waiting else -1,
        )
