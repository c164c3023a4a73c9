"""The classroom search: add items in non-decreasing order while they fit, and prune nothing.

A node is a filling, and a move is the index of the item added.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ..contract.tree import UNLIMITED, Allowance, Find, Path, Request, Solution, SubtreeResult, Tree
from ..kernels.decorators import inline, kernel, spent
from .ceiling import ceiling
from .checker import total
from .items import Integers, Items, Shelf, numbers_of
from .records import narrowed, quota, record, sheet

DEEPEST = 10_000
"""The most copies in a filling, since each is a move of a stored path."""


class Walk(NamedTuple):
    """Where the search stands and what it has found."""

    stack: Integers
    """The items added, in order."""
    copies: Integers
    lightest: Integers
    """The least weight from each item on, which says when to stop looking for one that fits."""
    found: Integers
    """A row for each filling visited, or no rows."""
    best: Integers


class TextbookTree(Tree):
    def __init__(self, instance: str, find: Find) -> None:
        self._find = find
        self._items = Items.from_text(instance)
        self._shelf = shelf = Shelf.of(numbers_of(instance))
        self._depth = shelf.most_copies()
        if self._depth > DEEPEST:
            raise InputError(
                f"{self._depth:,} copies fit, and textbook adds at most {DEEPEST:,}:"
                " use --strategy fast"
            )
        weights = np.where(shelf.limits > 0, shelf.weights, UNLIMITED)
        self._lightest = np.minimum.accumulate(weights[::-1])[::-1].copy()

    def moves(self, path: Path) -> Sequence[int]:
        capacity, weights, _, limits = self._shelf
        copies, first = self._copies(path), path[-1] if path else 0
        allowed = (copies < limits) & (weights <= capacity - copies @ weights)
        moves: list[int] = (first + np.flatnonzero(allowed[first:])).tolist()
        return moves

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        optimising = self._find == "best"
        copies = self._copies(path)
        stack = np.empty(self._depth + 1, np.int64)
        stack[: len(path)] = path
        found = sheet(0 if optimising else request.room, len(copies))
        walk = Walk(stack, copies, self._lightest, found, np.empty_like(copies))
        floor = UNLIMITED if not optimising else -1 if request.floor is None else request.floor
        most = UNLIMITED if optimising else quota(found, request)
        visited, depth, value = _visit(self._shelf, walk, len(path), floor, most, request.allowance)
        result = SubtreeResult(count=0 if optimising else visited, nodes=visited - (not path))
        if depth:
            result.cursor = tuple(stack[:depth].tolist())
        if value > floor:
            result.value, result.solutions = value, [walk.best[None]]
        elif len(found):
            result.solutions = [narrowed(found[:visited])]
        return result

    def label(self, path: Path) -> str:
        return self._items.name(path[-1])

    def state(self, path: Path) -> str:
        items, filling = self._items, self.solution(path)
        weight = items.weight(total(items.weights, filling))
        value = items.value(total(items.values, filling))
        return f"copies {','.join(map(str, filling))}  weight {weight:f}  value {value:f}"

    def solution(self, path: Path) -> Solution:
        filling: Solution = self._copies(path).tolist()
        return filling

    def bound(self, path: Path) -> int:
        return ceiling(self._shelf)

    def _copies(self, path: Path) -> Integers:
        return np.bincount(np.array(path, np.int64), minlength=len(self._lightest))


@kernel
def _visit(
    shelf: Shelf, walk: Walk, top: int, floor: int, most: int, allowance: Allowance
) -> tuple[int, int, int]:
    """Give the fillings visited, the depth of the next one or 0, and the floor as now raised."""
    stack, copies = walk.stack, walk.copies
    room, value = shelf.capacity, 0
    for item in stack[:top]:
        room -= shelf.weights[item]
        value += shelf.values[item]
    depth, visited = top, 0
    while True:
        if len(walk.found):
            record(walk.found[visited], copies)
        if value > floor:
            floor = value
            record(walk.best, copies)
        visited += 1
        item = _next_that_fits(shelf, walk, stack[depth - 1] if depth else 0, room)
        while item < 0:
            if depth == top:
                return visited, 0, floor
            depth -= 1
            item = stack[depth]
            copies[item] -= 1
            room += shelf.weights[item]
            value -= shelf.values[item]
            item = _next_that_fits(shelf, walk, item + 1, room)
        stack[depth] = item
        depth += 1
        copies[item] += 1
        room -= shelf.weights[item]
        value += shelf.values[item]
        if visited >= most or spent(allowance, visited):
            return visited, depth, floor


@inline
def _next_that_fits(shelf: Shelf, walk: Walk, item: int, room: int) -> int:
    while item < len(walk.copies) and walk.lightest[item] <= room:
        if shelf.weights[item] <= room and walk.copies[item] < shelf.limits[item]:
            return item
        item += 1
    return -1
