"""Branch and bound over the changes that the core's table does not cover.

A node is a set of changes to the greedy filling, chosen from the highest rank down. Its subtree may
add any change of lower rank than its last; `free` is the number of those. The ranks inside the core
need no search, since one binary search of the table gives the best that they can add.
"""

from typing import NamedTuple

import numpy as np

from ....contract.tree import Allowance
from ....kernels.decorators import inline, kernel, spent
from ..items import Integers
from .expanding_core import HISTORY, WORTH, CoreTable, heaviest_within, replay
from .greedy import VALUE, WEIGHT, Greedy, apply_change, promising
from .output import copy_filling

ADDED, REMOVED = range(2)


class SearchData(NamedTuple):
    """The fixed data that every subtree of an instance is searched with."""

    greedy: Greedy
    table: CoreTable
    sums: Integers
    """Totals of the changes below each rank, as positive numbers. The indices are [ADDED or
    REMOVED, WEIGHT or VALUE, rank]."""
    upper_bound: int


def running_sums(changes: Integers) -> Integers:
    sums = np.zeros((2, changes.shape[1], len(changes) + 1), np.int64)
    for side, sign in ((ADDED, 1), (REMOVED, -1)):
        for column in (WEIGHT, VALUE):
            np.cumsum(np.maximum(sign * changes[:, column], 0), out=sums[side, column, 1:])
    return sums


@kernel
def branch_and_bound(
    data: SearchData, stack: Integers, top: int, floor: int, best: Integers, allowance: Allowance
) -> tuple[int, int, int]:
    """Search below the first `top` ranks on the stack for a filling worth more than `floor`.

    The best such filling is written into `best`. Return the nodes visited, the depth of the next
    node (0 if the subtree is finished) and the new floor.
    """
    greedy, changes, table = data.greedy, data.greedy.changes, data.table
    excess, value = greedy.excess, greedy.value
    for rank in stack[:top]:
        excess += changes[rank, WEIGHT]
        value += changes[rank, VALUE]
    depth, visited = top, 0
    while True:
        visited += 1
        free = stack[depth - 1] if depth else len(changes)
        rank = free
        if _may_beat(data, free, excess, value - floor):
            # The search never moves into the core, but a caller's path may. The table is then
            # unusable, since it could repeat a change of the path.
            rank = table.ranks if free >= table.ranks else 0
            found, history = _complete(data, rank > 0, excess, value)
            if found > floor:
                floor = found
                _write_filling(data, stack[:depth], history, best)
        while rank >= free:
            if depth == top or floor >= data.upper_bound:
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
def _may_beat(data: SearchData, free: int, excess: int, margin: int) -> bool:
    """Tell whether the linear relaxation lets this node's subtree beat the floor.

    `margin` is the node's value minus the floor. The relaxation makes free changes in order of
    rank, the last one in part, until the weight equals the capacity.
    """
    side, sign = (REMOVED, -1) if excess > 0 else (ADDED, 1)
    weights, values = data.sums[side, WEIGHT], data.sums[side, VALUE]
    whole = np.searchsorted(weights[: free + 1], abs(excess), side="right") - 1
    excess += sign * weights[whole]
    margin += sign * values[whole]
    if whole == free:
        return excess <= 0 and promising(data.greedy, 0, margin, 0.0)
    part = data.greedy.changes[whole]
    return promising(data.greedy, excess, margin, part[VALUE] / part[WEIGHT])


@inline
def _complete(data: SearchData, by_table: bool, excess: int, value: int) -> tuple[int, int]:
    """Combine a node with the best state of the table that still fits.

    Return the total value, or -1 if nothing fits, and that state's history.
    """
    greedy, states = data.greedy, data.table.states
    if not by_table:
        return value if excess <= 0 else -1, 0
    state = heaviest_within(states, greedy.excess - excess)
    if state < 0:
        return -1, 0
    return value - greedy.value + states[state, WORTH], states[state, HISTORY]


@inline
def _write_filling(data: SearchData, ranks: Integers, history: int, best: Integers) -> None:
    copy_filling(best, data.greedy.copies)
    replay(best, data.greedy.changes, data.table.archive, history)
    for rank in ranks:
        apply_change(best, data.greedy.changes, rank)
