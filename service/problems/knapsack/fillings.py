"""Every filling, counted or listed.

Items are sorted from the lightest up. A node is a filling, and its children each add some copies of
one item that is lighter than all those in it. Moves number the children from 0, by item and then by
copies. So a subtree holds the fillings of the first few items in the room that is left, which is
what the tables of `counts` tell.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..contract.tree import Allowance, Find, Path, Request, Solution, SubtreeResult, Tree
from ..kernels.decorators import inline, kernel, spent
from .counts import CountTable, lightest_items, unconstrained, weight_sums
from .items import Integers, Shelf, numbers_of
from .records import narrowed, quota, record, sheet


class Node(NamedTuple):
    stack: Integers
    """Its items, the heaviest first, and space for more."""
    depth: int
    copies: Integers
    room: int
    free: int
    """How many of the lightest items its subtree may add."""


class Lightest(NamedTuple):
    """The items whose fillings are looked up, not visited."""

    items: int
    sums: Integers


NO_LOOKUP = Lightest(0, np.zeros(1, np.int64))


class FillingsTree(Tree):
    """Under `all` every filling is a node.

    Under `count` the items that are looked up are no moves, and a node stands for all its fillings
    with them. If a table holds every item, the root is the only node.
    """

    def __init__(self, instance: str, find: Find) -> None:
        shelf = Shelf.of(numbers_of(instance))
        by_weight = np.argsort(shelf.weights, kind="stable")
        self._size, self._order = len(by_weight), by_weight[shelf.limits[by_weight] > 0]
        self._shelf = shelf = shelf.only(self._order)
        self._all_weight = np.cumsum(np.append(0, shelf.weights * shelf.limits))
        self._light = lightest_items(shelf)
        table = CountTable(shelf)
        self._table = table if table.fits and self._light < len(self._order) else None
        self._listing = find == "all"
        at_once = self._table is not None or self._all_weight[-1] <= shelf.capacity
        self._first = 0 if self._listing else len(self._order) if at_once else self._light
        """The lightest item that is a move."""

    def moves(self, path: Path) -> Sequence[int]:
        node = self._node(path)
        return range(int(self._fitting(node.free, node.room).sum()))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        node = self._node(path)
        if not request.room and self._all_weight[node.free] <= node.room and self._may_skip(node):
            count = unconstrained(self._shelf.limits[: node.free])
            return self._result(path, count, 1)
        if not request.room and self._table and node.free > self._light:
            counted = self._table.count(node.free, node.room, request.allowance)
            return SubtreeResult(cursor=path) if counted is None else self._result(path, counted, 1)
        found = sheet(request.room, self._size)
        lightest = NO_LOOKUP if request.room else self._lightest
        most = quota(found, request)
        count, visited, depth = _visit(self._shelf, node, lightest, found, most, request.allowance)
        result = self._result(path, count, visited)
        if depth:
            result.cursor = self._path(node.stack[:depth], node.copies)
        if request.room:
            result.solutions = [self._in_input_order(narrowed(found[:count, : len(self._order)]))]
        return result

    def label(self, path: Path) -> str:
        node = self._node(path)
        return f"{node.copies[node.free]} × item{self._order[node.free] + 1}"

    def solution(self, path: Path) -> Solution:
        filling: Solution = self._in_input_order(self._node(path).copies[None])[0].tolist()
        return filling

    def _may_skip(self, node: Node) -> bool:
        """Whether the nodes below this one are known without a visit."""
        return self._listing or node.free <= self._first

    def _result(self, path: Path, count: int, visited: int) -> SubtreeResult:
        return SubtreeResult(count, nodes=(count if self._listing else visited) - (not path))

    @cached_property
    def _lightest(self) -> Lightest:
        listed = self._light if self._light > 1 else 0
        return Lightest(self._light, weight_sums(self._shelf, listed))

    def _fitting(self, free: int, room: int) -> Integers:
        """How many children a node has with each item that is a move."""
        _, weights, _, limits = self._shelf
        weights, limits = weights[self._first : free], limits[self._first : free]
        return np.where(weights > 0, np.minimum(limits, room // np.maximum(weights, 1)), limits)

    def _node(self, path: Path) -> Node:
        room, free = self._shelf.capacity, len(self._order)
        stack, copies = np.empty(free, np.int64), np.zeros(free, np.int64)
        for depth, move in enumerate(path):
            ends = np.cumsum(self._fitting(free, room))
            at = int(np.searchsorted(ends, move, side="right"))
            stack[depth] = free = self._first + at
            copies[free] = move + 1 - (ends[at - 1] if at else 0)
            room -= int(copies[free] * self._shelf.weights[free])
        return Node(stack, len(path), copies, room, free)

    def _path(self, items: Integers, copies: Integers) -> Path:
        moves, room = [], self._shelf.capacity
        for item in items.tolist():
            moves.append(int(self._fitting(item, room).sum() + copies[item] - 1))
            room -= int(copies[item] * self._shelf.weights[item])
        return tuple(moves)

    def _in_input_order(self, fillings: np.ndarray) -> np.ndarray:
        block = np.zeros((len(fillings), self._size), fillings.dtype)
        block[:, self._order] = fillings
        return block


@kernel
def _visit(
    shelf: Shelf, node: Node, lightest: Lightest, found: Integers, most: int, allowance: Allowance
) -> tuple[int, int, int]:
    """Give the fillings counted, the nodes visited, and the depth of the next one or 0."""
    weights = shelf.weights
    stack, depth, copies, room, free = node
    count = visited = 0
    while True:
        if len(found):
            record(found[count], copies)
        item = lightest.items if free >= lightest.items else 0
        count += _look_up(shelf, lightest, room) if item else 1
        visited += 1
        while item >= free or weights[item] > room:
            if depth == node.depth:
                return count, visited, 0
            depth -= 1
            item, free = stack[depth], stack[depth - 1] if depth else len(weights)
            if copies[item] == shelf.limits[item] or weights[item] > room:
                room += copies[item] * weights[item]
                copies[item] = 0
                item += 1
        stack[depth] = free = item
        depth += 1
        copies[item] += 1
        room -= weights[item]
        if count >= most or spent(allowance, visited):
            return count, visited, depth


@inline
def _look_up(shelf: Shelf, lightest: Lightest, room: int) -> int:
    """How many fillings of the lightest items fit in a room."""
    if lightest.items > 1:
        return int(np.searchsorted(lightest.sums, room, side="right"))
    weight, limit = shelf.weights[0], shelf.limits[0]
    return int(1 + (min(limit, room // weight) if weight else limit))
