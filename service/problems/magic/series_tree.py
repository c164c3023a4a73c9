"""Row by row, with each row a set of numbers, for orders 3 to 5.

A move is the index of a series. The first is the row that holds the middle number, wherever in
the square that row lies. A leaf has all rows but three or fewer, and takes about a millisecond.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..cells import Cell
from ..tree import Harvest, Path, Request, Tree
from .series_kernel import COLUMN, DIAGONAL, DOUBLED, Queue, Tables, Task, search, workspace
from .series_layout import Layouts, layouts
from .square import Givens, lines, magic_sum


def bits(numbers: Iterable[int]) -> int:
    return sum(1 << number - 1 for number in numbers)


@cache
def magic_series(order: int) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Every series in lexicographic order, and the index of its complement, v ↔ n² + 1 − v."""
    top, target = order * order, magic_sum(order)
    series = [
        (*most, last)
        for most in combinations(range(1, top + 1), order - 1)
        if most[-1] < (last := target - sum(most)) <= top
    ]
    index = {bits(numbers): at for at, numbers in enumerate(series)}
    complements = [index[bits(top + 1 - number for number in numbers)] for numbers in series]
    return np.array(list(index), dtype=np.uint32), np.array(complements)


class SeriesTree(Tree):
    """With `symmetric`, transposing and, at odd orders, complementing each halve the work.

    Both keep the middle number, so they act on its row and its column. A series and its
    complement share a rank. The row is the first of such a pair, and ranks no lower than the
    column; a column that ranks lower stands for the transposed square too.
    """

    def __init__(self, order: int, givens: Givens, symmetric: bool) -> None:
        self.order, self.givens, self.symmetric = order, givens, symmetric
        self.series, complements = magic_series(order)
        self.pivot = bits([(order * order + 1) // 2])
        self.leaf_depth = max(1, order - 3)

        indices = np.arange(len(self.series))
        self.twins = complements if symmetric and order % 2 else indices
        self.ranks = np.minimum(indices, self.twins)
        every_line = list(lines(order).values())
        self.diagonals = every_line[:2]
        self.is_row = self._suiting(every_line[2 : 2 + order])
        self.flags = self._suiting(every_line[-order:]) << COLUMN
        self.flags |= self._suiting(self.diagonals) << DIAGONAL
        self._last_task: tuple[int, Task] | None = None

    def moves(self, path: Path) -> list[int]:
        if len(path) == self.leaf_depth:
            return []
        used = sum(int(self.series[move]) for move in path)
        through = ~used & used + 1 if path else self.pivot
        fits = self.is_row & (self.series & (used | through) == through)
        return [m for m in np.flatnonzero(fits).tolist() if path or self.ranks[m] == m]

    def label(self, path: Path) -> str:
        series = int(self.series[path[-1]])
        numbers = "+".join(str(bit + 1) for bit in range(series.bit_length()) if series >> bit & 1)
        return f"a row of {numbers}" + (", and images" if self.symmetric else "")

    def explore(self, path: Path, request: Request) -> Harvest:
        harvest = Harvest(nodes=1)
        if len(path) == self.leaf_depth:
            self._reap(path, request, harvest)
        enough = min(request.room or request.limit, request.limit)
        for move in self.moves(path):
            if harvest.nodes >= request.allowance[0] or harvest.count >= enough:
                harvest.cursor = (*path, move)
                break
            harvest.nodes += 1
            self._reap((*path, move), request, harvest)
        return harvest

    def _reap(self, leaf: Path, request: Request, harvest: Harvest) -> None:
        """Add a leaf to the harvest. Counting its squares first tells how much room they need."""
        nodes, count = self._search(leaf, self._layouts)
        harvest.nodes += nodes
        harvest.count += count if self.twins[leaf[0]] == leaf[0] else 2 * count
        if count and request.room:
            squares = np.empty((count, self.order**2), dtype=np.uint8)
            self._search(leaf, self._layouts._replace(squares=squares))
            harvest.solutions.append(squares.reshape(count, self.order, self.order))

    def _search(self, leaf: Path, out: Layouts) -> tuple[int, int]:
        tables, queue = self._workspace
        tables.rows[: len(leaf)] = self.series[list(leaf)]
        out.count[0] = 0
        return search(self._task(leaf[0]), len(leaf), tables, queue, out), int(out.count[0])

    def _task(self, first: int) -> Task:
        if self._last_task is None or self._last_task[0] != first:
            flags = self.flags.copy()
            if self.symmetric:
                at_pivot = self.series & self.pivot != 0
                flags[at_pivot & (self.ranks > first)] &= ~(1 << COLUMN)
                flags[at_pivot & (self.ranks < first)] |= 1 << DOUBLED
            crosses = (self.series | flags)[flags != 0].astype(np.uint32)
            given = bits(self.givens.values())
            on_diagonals = self._given_on(self.diagonals[0]) | self._given_on(self.diagonals[1])
            rows = self.series[self.is_row]
            task = Task(self.order, rows, crosses, self.pivot, given, on_diagonals)
            self._last_task = first, task
        return self._last_task[1]

    def _given_on(self, line: list[Cell]) -> int:
        return bits(self.givens[cell] for cell in line if cell in self.givens)

    def _suiting(self, places: list[list[Cell]]) -> NDArray[np.bool_]:
        """Which series hold the givens of one of these lines, and no other given."""
        held = self.series & bits(self.givens.values())
        return np.isin(held, [self._given_on(line) for line in places])

    @cached_property
    def _layouts(self) -> Layouts:
        return layouts(self.order, self.givens)

    @cached_property
    def _workspace(self) -> tuple[Tables, Queue]:
        return workspace()
