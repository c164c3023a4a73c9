"""The most valuable filling: by a table if that is quick, else by branch and bound beyond it.

A move is the rank of a change to the greedy filling, lower than that of the move before. The table
depends on the instance alone, so each worker builds the same one and the cursor skips its ranks.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..contract.tree import ABANDON, UNLIMITED, Allowance, Find, Path, Request, SubtreeResult, Tree
from .branching import Forest, descend, running_sums
from .ceiling import ceiling
from .changes import arrange
from .core import Table, tabulate
from .items import Integers, Shelf, numbers_of
from .unlimited import step_off

FIRST_TRY = 2**12, 2**17
"""States and work. So few solve most instances, in less time than the ceiling alone takes."""
FULL_TRY = 2**21, 2**30
"""100 MB of states, 135 MB of archive, which links of 24 bits just reach, and a few seconds."""


class BestTree(Tree):
    _found: tuple[int, Integers] | None = None
    """The best value and filling that the table method found."""
    _forest: Forest | None = None
    """What is left to search, unless that filling is proved."""

    def __init__(self, instance: str, find: Find) -> None:
        self._numbers = numbers_of(instance)

    def moves(self, path: Path) -> Sequence[int]:
        return range(path[-1] if path else self._changes)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        found = self._found = self._found or self._tabulate(request.allowance)
        if found is None:
            return SubtreeResult(cursor=path)
        result = SubtreeResult(nodes=1 if path else 0)
        floor = -1 if request.floor is None else request.floor
        if found[0] > floor:
            floor = result.value = found[0]
            result.solutions = [found[1]]
        if self._forest is not None and floor < self._forest.ceiling:
            stack = np.empty(len(self._forest.greedy.changes), np.int64)
            stack[: len(path)] = path
            best = np.empty_like(found[1])
            # The root returns at once, so that other workers can join in.
            allowance = request.allowance if path else np.zeros(1, np.int64)
            visited, depth, value = descend(
                self._forest, stack, len(path), floor, best[0], allowance
            )
            result.nodes += visited - 1
            result.cursor = tuple(stack[:depth].tolist()) or None
            if value > floor:
                result.value, result.solutions = value, [best]
        return result

    def label(self, path: Path) -> str:
        return f"change {path[-1] + 1}"

    def bound(self, path: Path) -> int:
        return self._ceiling

    @cached_property
    def _ceiling(self) -> int:
        return ceiling(Shelf.of(self._numbers))

    @cached_property
    def _changes(self) -> int:
        shelf = Shelf.of(self._numbers)
        limits = shelf.limits[(shelf.values > 0) & (shelf.weights > 0)]
        return sum(map(int.bit_length, limits.tolist()))

    def _tabulate(self, allowance: Allowance) -> tuple[int, Integers] | None:
        """Run the table methods, the cheapest first. Gives None if they were abandoned."""
        value, filling, table = tabulate(self._numbers, *FIRST_TRY, UNLIMITED, allowance)
        if table is None or value == self._ceiling:
            return value, filling
        if found := step_off(Shelf.of(self._numbers), allowance):
            return found
        value, filling, table = tabulate(self._numbers, *FULL_TRY, self._ceiling, allowance)
        if table is not None:
            if allowance[0] == ABANDON:
                return None
            greedy = arrange(self._numbers)
            sums = running_sums(greedy.changes)
            self._forest = Forest(greedy, Table(*table), sums, self._ceiling)
        return value, filling
