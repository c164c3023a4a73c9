"""The tree `fillings-1`, which counts or lists every filling that fits.

Items are sorted from the lightest up. A node is a filling, and each of its children adds some
copies of one item that comes before all those in it. Moves number the children from 0, by item and
then by copies.

A subtree therefore holds the fillings of the first few items in the space that is left. `counts.py`
can often count those without visiting them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....contract.tree import Allowance, Find, Path, Request, Solution, SubtreeResult, Tree
from ....kernels.decorators import inline, kernel, spent
from ..items import Integers, ItemArrays, numbers_of
from .counts import CountTable, lightest_items, unconstrained, weight_sums
from .output import compact, copy_filling, count_limit, output_rows


class Node(NamedTuple):
    """A path, decoded into the filling that it leads to."""

    stack: Integers
    """The items taken, the heaviest first. The first `depth` elements are in use."""
    depth: int
    copies: Integers
    space: int
    """The capacity that is still free."""
    free: int
    """How many of the lightest items the node's subtree may add."""


class Lightest(NamedTuple):
    """The lightest items, whose fillings are counted by a look-up instead of being visited."""

    items: int
    """The number of items that are looked up."""
    sums: Integers
    """The weights of all fillings of the lightest items, ascending."""


NO_LOOKUP = Lightest(0, np.zeros(1, np.int64))


class FillingsTree(Tree):
    """The tree of all fillings that fit.

    Under `all`, every filling is a node. Under `count`, only the heavier items are moves, and a
    node counts all the ways to complete it with the lightest ones. If a `CountTable` holds every
    item, or all fit together, the root is the only node.
    """

    def __init__(self, instance: str, find: Find) -> None:
        arrays = ItemArrays.of(numbers_of(instance))
        by_weight = np.argsort(arrays.weights, kind="stable")
        self._size, self._order = len(by_weight), by_weight[arrays.limits[by_weight] > 0]
        self._arrays = arrays = arrays.only(self._order)
        self._all_weight = np.cumsum(np.append(0, arrays.weights * arrays.limits))
        self._light = lightest_items(arrays)
        table = CountTable(arrays)
        self._table = table if table.fits and self._light < len(self._order) else None
        self._listing = find == "all"
        at_once = self._table is not None or self._all_weight[-1] <= arrays.capacity
        looked_up = len(self._order) if at_once else self._light
        self._first = 0 if self._listing else looked_up
        """The lightest item that is a move."""

    def moves(self, path: Path) -> Sequence[int]:
        node = self._node(path)
        return range(int(self._fitting(node.free, node.space).sum()))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        node = self._node(path)
        if not request.room and self._all_weight[node.free] <= node.space and self._may_skip(node):
            count = unconstrained(self._arrays.limits[: node.free])
            return self._result(path, count, 1)
        if not request.room and self._table and node.free > self._light:
            counted = self._table.count(node.free, node.space, request.allowance)
            return SubtreeResult(cursor=path) if counted is None else self._result(path, counted, 1)
        found = output_rows(request.room, self._size)
        lightest = NO_LOOKUP if request.room else self._lightest
        most = count_limit(found, request)
        count, visited, depth = _visit(self._arrays, node, lightest, found, most, request.allowance)
        result = self._result(path, count, visited)
        if depth:
            result.cursor = self._path(node.stack[:depth], node.copies)
        if request.room:
            result.solutions = [self._in_input_order(compact(found[:count, : len(self._order)]))]
        return result

    def label(self, path: Path) -> str:
        node = self._node(path)
        return f"{node.copies[node.free]} × item{self._order[node.free] + 1}"

    def solution(self, path: Path) -> Solution:
        filling: Solution = self._in_input_order(self._node(path).copies[None])[0].tolist()
        return filling

    def _may_skip(self, node: Node) -> bool:
        """Tell whether the number of nodes below this one is known without visiting them."""
        return self._listing or node.free <= self._first

    def _result(self, path: Path, count: int, visited: int) -> SubtreeResult:
        nodes = count if self._listing else visited
        return SubtreeResult(count, nodes if path else nodes - 1)

    @cached_property
    def _lightest(self) -> Lightest:
        listed = self._light if self._light > 1 else 0
        return Lightest(self._light, weight_sums(self._arrays, listed))

    def _fitting(self, free: int, space: int) -> Integers:
        """Count the copies that fit of each item that a node may add. Each copy gives a child."""
        _, weights, _, limits = self._arrays
        weights, limits = weights[self._first : free], limits[self._first : free]
        return np.where(weights > 0, np.minimum(limits, space // np.maximum(weights, 1)), limits)

    def _node(self, path: Path) -> Node:
        space, free = self._arrays.capacity, len(self._order)
        stack, copies = np.empty(free, np.int64), np.zeros(free, np.int64)
        for depth, move in enumerate(path):
            ends = np.cumsum(self._fitting(free, space))
            at = int(np.searchsorted(ends, move, side="right"))
            stack[depth] = free = self._first + at
            copies[free] = move + 1 - (ends[at - 1] if at else 0)
            space -= int(copies[free] * self._arrays.weights[free])
        return Node(stack, len(path), copies, space, free)

    def _path(self, items: Integers, copies: Integers) -> Path:
        moves, space = [], self._arrays.capacity
        for item in items.tolist():
            moves.append(int(self._fitting(item, space).sum() + copies[item] - 1))
            space -= int(copies[item] * self._arrays.weights[item])
        return tuple(moves)

    def _in_input_order(self, fillings: np.ndarray) -> np.ndarray:
        block = np.zeros((len(fillings), self._size), fillings.dtype)
        block[:, self._order] = fillings
        return block


@kernel
def _visit(
    arrays: ItemArrays,
    node: Node,
    lightest: Lightest,
    found: Integers,
    most: int,
    allowance: Allowance,
) -> tuple[int, int, int]:
    """Search a node's subtree, and write fillings into `found` if it has rows.

    Return the fillings counted, the nodes visited, and the depth of the next node (0 if the
    subtree is finished).
    """
    weights = arrays.weights
    stack, depth, copies, space, free = node
    count = visited = 0
    while True:
        if len(found):
            copy_filling(found[count], copies)
        item = lightest.items if free >= lightest.items else 0
        count += _look_up(arrays, lightest, space) if item else 1
        visited += 1
        while item >= free or weights[item] > space:
            if depth == node.depth:
                return count, visited, 0
            depth -= 1
            item, free = stack[depth], stack[depth - 1] if depth else len(weights)
            if copies[item] == arrays.limits[item] or weights[item] > space:
                space += copies[item] * weights[item]
                copies[item] = 0
                item += 1
        stack[depth] = free = item
        depth += 1
        copies[item] += 1
        space -= weights[item]
        if count >= most or spent(allowance, visited):
            return count, visited, depth


@inline
def _look_up(arrays: ItemArrays, lightest: Lightest, space: int) -> int:
    """Count the fillings of the lightest items that fit in this much space."""
    if lightest.items > 1:
        return int(np.searchsorted(lightest.sums, space, side="right"))
    weight, limit = arrays.weights[0], arrays.limits[0]
    return int(1 + (min(limit, space // weight) if weight else limit))
