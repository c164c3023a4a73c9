"""The tree that chooses whole rows as sets of numbers, for orders 3 to 5.

A move is the index of a series. The first move picks the row that holds the middle number (the
*pivot*), wherever in the square that row lies. A leaf has two rows at order 5, and one at smaller
orders. Below it, `series_kernel.py` chooses the other lines in under a millisecond.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ....algorithms.leaf_tree import LeafTree
from ....contract.cells import Cell
from ....contract.tree import Path, Request, SubtreeResult
from ..square import Givens, lines, magic_sum
from .series_kernel import SeriesInput, search
from .series_layout import Layouts, layouts, transposing_keeps_givens
from .transversals import COLUMN, DIAGONAL, DOUBLED, PARTNER, Workspace, new_workspace


def bits(numbers: Iterable[int]) -> int:
    """Pack a set of numbers into a word, with bit v − 1 for each number v."""
    return sum(1 << number - 1 for number in numbers)


@cache
def magic_series(order: int) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """List every series in lexicographic order, and the index of each one's complement."""
    top, target = order * order, magic_sum(order)
    series = [
        (*most, last)
        for most in combinations(range(1, top + 1), order - 1)
        if most[-1] < (last := target - sum(most)) <= top
    ]
    index = {bits(numbers): at for at, numbers in enumerate(series)}
    complements = [index[bits(top + 1 - number for number in numbers)] for numbers in series]
    return np.array(list(index), dtype=np.uint32), np.array(complements)


class SeriesTree(LeafTree):
    """The tree in which a move chooses a series as a row.

    When `counting`, transposing and complementing each halve the work, if the givens allow. Both
    are decided by the pivot's row and column. A series' rank is its index or, if complements are
    used, the lower of its own and its complement's.
    - Complementing needs an odd order, where it keeps the pivot. Of a row and its complement only
      the earlier is searched, and it counts for both.
    - Transposing swaps the pivot's row and column. A column that outranks the row is skipped, and
      one that ranks lower counts twice.
    """

    def __init__(self, order: int, givens: Givens, counting: bool) -> None:
        self.order, self.givens = order, givens
        self.series, complements = magic_series(order)
        self.pivot = bits([(order * order + 1) // 2])
        self.leaf_depth = max(1, order - 3)

        every_line = list(lines(order).values())
        diagonals, rows, columns = every_line[:2], every_line[2:-order], every_line[-order:]
        self.transposing = counting and transposing_keeps_givens(order, givens)
        indices = np.arange(len(self.series))
        self.twins = complements if counting and order % 2 and not givens else indices
        self.ranks = np.minimum(indices, self.twins)

        # The diagonal with more givens has fewer series to try, so it is chosen first.
        partner, diagonal = sorted(map(self._given_on, diagonals), key=int.bit_count)
        self.is_row = self._holding(map(self._given_on, rows))
        flags = self._holding(map(self._given_on, columns)) << COLUMN
        flags |= self._holding([diagonal]) << DIAGONAL | self._holding([partner]) << PARTNER
        self._cross_ranks = self.ranks[flags != 0]
        self._inputs = SeriesInput(
            order=order,
            row_series=self.series[self.is_row],
            cross_series=(self.series | flags)[flags != 0].astype(np.uint32),
            pivot=self.pivot,
            has_givens=bool(givens),
        )
        self._inputs_by_first: dict[int, SeriesInput] = {}

    def moves(self, path: Path) -> list[int]:
        if self.is_leaf(path):
            return []
        used = sum(int(self.series[move]) for move in path)
        least_unused = ~used & (used + 1)
        through = least_unused if path else self.pivot
        fits = self.is_row & (self.series & (used | through) == through)
        return [m for m in np.flatnonzero(fits).tolist() if path or self.ranks[m] == m]

    def label(self, path: Path) -> str:
        series = int(self.series[path[-1]])
        numbers = "+".join(str(bit + 1) for bit in range(series.bit_length()) if series >> bit & 1)
        return f"a row of {numbers}" + (", and images" if self.transposing else "")

    def is_leaf(self, path: Path) -> bool:
        return len(path) == self.leaf_depth

    def search_leaf(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        """Add what lies below a leaf to `result`, counting squares first to size their array."""
        nodes, count = self._search(leaf, self._layouts)
        result.nodes += nodes
        result.count += count if self.twins[leaf[0]] == leaf[0] else 2 * count
        if count and request.room:
            squares = np.empty((count, self.order**2), dtype=np.uint8)
            self._search(leaf, self._layouts._replace(squares=squares))
            result.solutions.append(squares.reshape(count, self.order, self.order))

    def _search(self, leaf: Path, out: Layouts) -> tuple[int, int]:
        work = self._workspace
        work.rows[: len(leaf)] = self.series[list(leaf)]
        out.total[0] = 0
        return search(self._inputs_below(leaf[0]), len(leaf), work, out), int(out.total[0])

    def _inputs_below(self, first: int) -> SeriesInput:
        """Return the kernel's inputs below a first move, with columns flagged for transposing."""
        if not self.transposing:
            return self._inputs
        if first not in self._inputs_by_first:
            series = self._inputs.cross_series.copy()
            at_pivot = series & self.pivot != 0
            series[at_pivot & (self._cross_ranks > first)] &= ~np.uint32(1 << COLUMN)
            series[at_pivot & (self._cross_ranks < first)] |= 1 << DOUBLED
            self._inputs_by_first[first] = self._inputs._replace(cross_series=series)
        return self._inputs_by_first[first]

    def _given_on(self, line: list[Cell]) -> int:
        return bits(self.givens[cell] for cell in line if cell in self.givens)

    def _holding(self, choices: Iterable[int]) -> NDArray[np.bool_]:
        """Tell which series hold one of these sets of givens, and no other given."""
        return np.isin(self.series & bits(self.givens.values()), list(choices))

    @cached_property
    def _layouts(self) -> Layouts:
        return layouts(self.order, self.givens)

    @cached_property
    def _workspace(self) -> Workspace:
        return new_workspace()
