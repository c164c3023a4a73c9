"""The tree `textbook-1`: plain backtracking that visits every filling and prunes nothing.

A node is a filling, and a move is the index of the item of which one copy is added. Indices never
fall along a path, so each filling is reached once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....contract.tree import (
    UNLIMITED,
    Allowance,
    Find,
    Path,
    Request,
    Solution,
    SubtreeResult,
    Tree,
)
from ....errors import InputError
from ....kernels.decorators import inline, kernel, spent
from ..checker import total
from ..items import Integers, ItemArrays, Items, numbers_of
from .bound import upper_bound
from .output import compact, copy_filling, count_limit, output_rows

DEEPEST = 10_000
"""The most copies in a filling, since each is a move of a stored path."""


class SearchState(NamedTuple):
    """The search's stack, and what it has found."""

    stack: Integers
    """The items added, in order."""
    copies: Integers
    lightest: Integers
    """For each item, the least weight of it and all later items. If that does not fit, none of them
    does."""
    found: Integers
    """A row for each filling visited, or no rows."""
    best: Integers


class TextbookTree(Tree):
    def __init__(self, instance: str, find: Find) -> None:
        self._find = find
        self._items = Items.from_text(instance)
        self._arrays = arrays = ItemArrays.of(numbers_of(instance))
        self._depth = arrays.most_copies()
        if self._depth > DEEPEST:
            raise InputError(
                f"{self._depth:,} copies fit, and textbook adds at most {DEEPEST:,}:"
                " use --strategy fast"
            )
        weights = np.where(arrays.limits > 0, arrays.weights, UNLIMITED)
        self._lightest = np.minimum.accumulate(weights[::-1])[::-1].copy()

    def moves(self, path: Path) -> Sequence[int]:
        capacity, weights, _, limits = self._arrays
        copies, first = self._copies(path), path[-1] if path else 0
        allowed = (copies < limits) & (weights <= capacity - copies @ weights)
        moves: list[int] = (first + np.flatnonzero(allowed[first:])).tolist()
        return moves

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        optimising = self._find == "best"
        copies = self._copies(path)
        stack = np.empty(self._depth + 1, np.int64)
        stack[: len(path)] = path
        found = output_rows(0 if optimising else request.room, len(copies))
        state = SearchState(stack, copies, self._lightest, found, np.empty_like(copies))
        if optimising:
            floor, most = -1 if request.floor is None else request.floor, UNLIMITED
        else:
            floor, most = UNLIMITED, count_limit(found, request)
        visited, depth, value = _visit(
            self._arrays, state, len(path), floor, most, request.allowance
        )
        nodes = visited if path else visited - 1
        result = SubtreeResult(0 if optimising else visited, nodes)
        if depth:
            result.cursor = tuple(stack[:depth].tolist())
        if value > floor:
            result.value, result.solutions = value, [state.best[None]]
        elif len(found):
            result.solutions = [compact(found[:visited])]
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
        return upper_bound(self._arrays)

    def _copies(self, path: Path) -> Integers:
        return np.bincount(np.array(path, np.int64), minlength=len(self._lightest))


@kernel
def _visit(
    arrays: ItemArrays, state: SearchState, top: int, floor: int, most: int, allowance: Allowance
) -> tuple[int, int, int]:
    """Search below the first `top` items on the stack, for at most `most` fillings.

    Return the fillings visited, the depth of the next one (0 if the subtree is finished), and the
    higher of `floor` and the best value found.
    """
    stack, copies = state.stack, state.copies
    space, value = arrays.capacity, 0
    for item in stack[:top]:
        space -= arrays.weights[item]
        value += arrays.values[item]
    depth, visited = top, 0
    while True:
        if len(state.found):
            copy_filling(state.found[visited], copies)
        if value > floor:
            floor = value
            copy_filling(state.best, copies)
        visited += 1
        item = _next_that_fits(arrays, state, stack[depth - 1] if depth else 0, space)
        while item < 0:
            if depth == top:
                return visited, 0, floor
            depth -= 1
            item = stack[depth]
            copies[item] -= 1
            space += arrays.weights[item]
            value -= arrays.values[item]
            item = _next_that_fits(arrays, state, item + 1, space)
        stack[depth] = item
        depth += 1
        copies[item] += 1
        space -= arrays.weights[item]
        value += arrays.values[item]
        if visited >= most or spent(allowance, visited):
            return visited, depth, floor


@inline
def _next_that_fits(arrays: ItemArrays, state: SearchState, item: int, space: int) -> int:
    """Return the first item from this one on of which another copy can be added, or -1."""
    while item < len(state.copies) and state.lightest[item] <= space:
        if arrays.weights[item] <= space and state.copies[item] < arrays.limits[item]:
            return item
        item += 1
    return -1
