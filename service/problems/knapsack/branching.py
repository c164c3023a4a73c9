"""Branch and bound over the changes that the table did not reach.

A node is a set of changes, from the highest rank down, so its subtree is free to make any of lower
rank. One search of the table gives the best that the ranks inside the core can add.
"""

from typing import NamedTuple

import numpy as np

from ..contract.tree import Allowance
from ..kernels.decorators import inline, kernel, spent
from .changes import VALUE, WEIGHT, Greedy, make, promising
from .core import HISTORY, WORTH, Table, heaviest_within, replay
from .items import Integers
from .records import record

ADDED, REMOVED = range(2)


class Forest(NamedTuple):
    """What every subtree of an instance is searched with."""

    greedy: Greedy
    table: Table
    sums: Integers
    """Of the changes below each rank: [ADDED or REMOVED, WEIGHT or VALUE, rank], all positive."""
    ceiling: int


def running_sums(changes: Integers) -> Integers:
    sums = np.zeros((2, changes.shape[1], len(changes) + 1), np.int64)
    for side, sign in ((ADDED, 1), (REMOVED, -1)):
        for column in (WEIGHT, VALUE):
            np.cumsum(np.maximum(sign * changes[:, column], 0), out=sums[side, column, 1:])
    return sums


@kernel
def descend(
    forest: Forest, stack: Integers, top: int, floor: int, best: Integers, allowance: Allowance
) -> tuple[int, int, int]:
    """Give the nodes visited, the depth of the next one or 0, and the floor as now raised.

    The first `top` ranks on the stack are the path. A filling above the floor goes into `best`.
    """
    greedy, changes, table = forest.greedy, forest.greedy.changes, forest.table
    excess, value = greedy.excess, greedy.value
    for rank in stack[:top]:
        excess += changes[rank, WEIGHT]
        value += changes[rank, VALUE]
    depth, visited = top, 0
    while True:
        visited += 1
        free = stack[depth - 1] if depth else len(changes)
        rank = free
        if _may_beat(forest, free, excess, value - floor):
            # Only a path that the search itself never takes can end inside the core.
            rank = table.ranks if free >= table.ranks else 0
            found, history = _complete(forest, rank > 0, excess, value)
            if found > floor:
                floor = found
                _write_down(forest, stack[:depth], history, best)
        while rank >= free:
            if depth == top or floor >= forest.ceiling:
                return visited, 0, floor
            depth -= 1
            excess -= changes[stack[depth], WEIGHT]
            value -= changes[stack[depth], VALUE]
            rank, free = stack[depth] + 1, stack[depth - 1] if depth else len(changes)
        stack[depth] = rank
        depth += 1
        excess += changes[rank, WEIGHT]
        value += changes[rank, VALUE]
        if spent(allowance, visited):
            return visited, depth, floor


@inline
def _may_beat(forest: Forest, free: int, excess: int, margin: int) -> bool:
    """The linear relaxation: add or remove, by rank, until the weight is just the capacity."""
    side, sign = (REMOVED, -1) if excess > 0 else (ADDED, 1)
    weights, values = forest.sums[side, WEIGHT], forest.sums[side, VALUE]
    whole = np.searchsorted(weights[: free + 1], abs(excess), side="right") - 1
    excess += sign * weights[whole]
    margin += sign * values[whole]
    if whole == free:
        return excess <= 0 and promising(forest.greedy, 0, margin, 0.0)
    part = forest.greedy.changes[whole]
    return promising(forest.greedy, excess, margin, part[VALUE] / part[WEIGHT])


@inline
def _complete(forest: Forest, by_table: bool, excess: int, value: int) -> tuple[int, int]:
    """The value of a node with the best state that fits beside it, or -1; and the history."""
    greedy, states = forest.greedy, forest.table.states
    if not by_table:
        return value if excess <= 0 else -1, 0
    state = heaviest_within(states, greedy.excess - excess)
    if state < 0:
        return -1, 0
    return value - greedy.value + states[state, WORTH], states[state, HISTORY]


@inline
def _write_down(forest: Forest, ranks: Integers, history: int, best: Integers) -> None:
    record(best, forest.greedy.copies)
    replay(best, forest.greedy.changes, forest.table.archive, history)
    for rank in ranks:
        make(best, forest.greedy.changes, rank)
