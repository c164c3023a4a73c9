"""Counting Hamiltonian paths by dynamic programming over a frontier.

The squares are swept in order, and each gets the edges that it lacks, to squares still to come.
What the swept part means for the rest is a state (see `table_kernels`), and the table holds the
number of ways to reach each state.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ..contract.tree import ABANDON, Allowance
from .table_kernels import (
    COUNT,
    HUB,
    INDEX_BITS,
    LIMB_BITS,
    ORIGIN,
    OUTSIDE,
    RING,
    SLOTS,
    UNFINISHED,
    Index,
    Rows,
    Stage,
    advance,
    opening,
)

Graph = list[set[int]]
"""The neighbours of each square, and then those of the hub."""

TABLE_WORDS = 12 * 2**20
"""The size of each of two tables, 96 MiB: three million states with small counts. With an index
of 32 MiB that is 224 MiB in all. What overflows shapes the tree, so this is part of its version."""
INDEX_PER_STATE = 4
"""Places in the index for each state of the stage before. Few stages double their states."""
SMALLEST_INDEX = 1024


class Tally(NamedTuple):
    paths: int
    states: int


def count_paths(graph: Graph, origin: int, sweep: list[int], allowance: Allowance) -> Tally | None:
    """Count the paths from the origin to the hub; None if the table overflows or is abandoned."""
    tables = np.empty(TABLE_WORDS, np.int64), np.empty(TABLE_WORDS, np.int64)
    index = np.empty(2**INDEX_BITS, np.uint32)
    rows, states = opening(), 0
    for stage, table in zip(_stages(graph, origin, sweep), cycle(tables)):
        # One more limb as soon as a carry into the highest could spill over.
        words = rows.shape[1] + int(rows[:, -1].max() >= 2 ** (LIMB_BITS - 1))
        after = table[: TABLE_WORDS - TABLE_WORDS % words].reshape(-1, words)
        filled = _fill(stage, rows, after, index, allowance)
        if filled == UNFINISHED:
            return None
        if not filled:
            return Tally(0, states)
        rows, states = after[:filled], states + filled
    # One state is left, in which the cycle is closed.
    limbs = rows[0, COUNT:].tolist()
    return Tally(sum(limb << LIMB_BITS * place for place, limb in enumerate(limbs)), states)


def _fill(stage: Stage, rows: Rows, after: Rows, index: Index, allowance: Allowance) -> int:
    """Advance with as small an index as will do: it is quicker to clear, and stays in the cache."""
    places = max(SMALLEST_INDEX, 2 ** (INDEX_PER_STATE * len(rows)).bit_length())
    while True:
        part = index[:places]
        part[:] = 0
        room = min(len(after), len(part) // 2)
        filled = advance(stage, rows, after[:room], part, allowance)
        if filled != UNFINISHED or room == len(after) or allowance[0] == ABANDON:
            return filled
        places *= INDEX_PER_STATE


def _stages(graph: Graph, origin: int, sweep: list[int]) -> Iterator[Stage]:
    """Tell each step of the sweep in slots. The origin and the hub keep theirs throughout."""
    queue = [square for square in sweep if square != origin]
    slot = {square: place % RING for place, square in enumerate(queue)}
    slot |= {origin: ORIGIN, len(graph) - 1: HUB}
    waiting = set(slot)
    passed = 0
    for square in sweep:
        window = waiting & {*queue[passed : passed + RING], origin, len(graph) - 1}
        waiting.remove(square)
        window.remove(square)
        passed += square != origin
        links = np.full(SLOTS, OUTSIDE[2], np.uint32)
        for other in window:
            inside = graph[other] & window
            outside = len(graph[other] & waiting) - len(inside)
            links[slot[other]] = sum(1 << slot[s] for s in inside) | OUTSIDE[min(outside, 2)]
        yield Stage(
            slot=slot[square],
            neighbours=sum(1 << slot[other] for other in graph[square] & waiting),
            links=links,
            remaining=sum(1 << slot[other] for other in window) if window == waiting else -1,
        )
