"""The tree `core-1`, which finds the most valuable filling.

Dynamic programming solves most instances at the root: see `expanding_core.py`, and `unlimited.py`
for unlimited copies. If its table outgrows the limits, branch and bound searches the rest.

A move is the rank of a change to the greedy filling (see `greedy.py`), and ranks fall along a path.
The table depends only on the instance, so every process builds the same one. The search skips the
moves whose ranks the table covers.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ....contract.tree import (
    ABANDON,
    UNLIMITED,
    Allowance,
    Path,
    Request,
    SubtreeResult,
    Tree,
)
from ..items import Integers, ItemArrays, numbers_of
from .bound import upper_bound
from .branch_and_bound import SearchData, branch_and_bound, running_sums
from .expanding_core import CoreTable, expand_core
from .greedy import fill_greedily
from .unlimited import step_off

FIRST_TRY = 2**12, 2**17
"""Limits on states and work for a first, small table. It solves most instances in less time than
computing the upper bound would take."""
FULL_TRY = 2**21, 2**30
"""The limits for the full table: 100 MB of states, a few seconds of work, and 135 MB of archive,
which is all that the 24 bits of a history's link can address."""


class BestTree(Tree):
    _found: tuple[int, Integers] | None = None
    """The best value and filling that the table methods found."""
    _search_data: SearchData | None = None
    """What branch and bound needs, or None if that filling is already proved best."""

    def __init__(self, instance: str) -> None:
        self._numbers = numbers_of(instance)

    def moves(self, path: Path) -> Sequence[int]:
        return range(path[-1] if path else self._change_count)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        found = self._found = self._found or self._run_table_methods(request.allowance)
        if found is None:
            return SubtreeResult(cursor=path)
        result = SubtreeResult(nodes=1 if path else 0)
        floor = -1 if request.floor is None else request.floor
        if found[0] > floor:
            floor = result.value = found[0]
            result.solutions = [found[1]]
        if self._search_data is not None and floor < self._search_data.upper_bound:
            stack = np.empty(len(self._search_data.greedy.changes), np.int64)
            stack[: len(path)] = path
            best = np.empty_like(found[1])
            # The root returns at once, so that its subtrees can be shared among processes.
            allowance = request.allowance if path else np.zeros(1, np.int64)
            visited, depth, value = branch_and_bound(
                self._search_data, stack, len(path), floor, best[0], allowance
            )
            result.nodes += visited - 1
            result.cursor = tuple(stack[:depth].tolist()) or None
            if value > floor:
                result.value, result.solutions = value, [best]
        return result

    def label(self, path: Path) -> str:
        return f"change {path[-1] + 1}"

    def bound(self, path: Path) -> int:
        return self._upper_bound

    @cached_property
    def _upper_bound(self) -> int:
        return upper_bound(ItemArrays.of(self._numbers))

    @cached_property
    def _change_count(self) -> int:
        """Count the bundles that `greedy.py` makes, without loading its kernel."""
        arrays = ItemArrays.of(self._numbers)
        limits = arrays.limits[(arrays.values > 0) & (arrays.weights > 0)]
        return sum(map(int.bit_length, limits.tolist()))

    def _run_table_methods(self, allowance: Allowance) -> tuple[int, Integers] | None:
        """Try the table methods, the cheapest first. Return None if the work was abandoned."""
        value, filling, table = expand_core(self._numbers, *FIRST_TRY, UNLIMITED, allowance)
        if table is None or value == self._upper_bound:
            return value, filling
        if found := step_off(ItemArrays.of(self._numbers), allowance):
            return found
        value, filling, table = expand_core(self._numbers, *FULL_TRY, self._upper_bound, allowance)
        if table is not None:
            if allowance[0] == ABANDON:
                return None
            greedy = fill_greedily(self._numbers)
            sums = running_sums(greedy.changes)
            self._search_data = SearchData(greedy, CoreTable(*table), sums, self._upper_bound)
        return value, filling
