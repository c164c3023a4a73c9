"""Counting by joining half-boards, with all eight symmetries.

The board is cut into four quarters and, if n is odd, the middle row and column between them.
Neighbouring quarters share out the lines (rows or columns) of one arm of that cross:

            top
         NW  │  NE          An arm is the set of its lines whose queen is in the west (top, bottom)
    left ────┼──── right    or in the north (left, right). Bit i is the i-th line from the centre.
         SW  │  SE
           bottom

With the top and bottom arms fixed, the two halves can meet only on diagonals. A join lists all
western and all eastern halves, and counts the pairs that share none.

Symmetries move the arms around, so they are used thus:
- Where the middle row and column have a queen each, these tell the eight images apart. The search
  takes the one that has them in the left and top arms, the left one nearer to the centre.
- Otherwise each arm has a rank, shared with its complement. The search takes the images whose top
  arm ranks highest and has the innermost row in the west.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np

from ..cells import Cell, cell_name
from ..tree import Harvest, Path, Request
from .joins import join_all
from .leaves import LeafTree
from .quarters import Quarters, empty_quarters
from .start import SYMMETRIES, Start, members
from .turns import count_turns


def joins_in_leaf(side: int) -> int:
    """As many as take some milliseconds, for quarters of this side."""
    return int(8 ** (11 - side))


class Cross:
    """The queens between the quarters, and the arms that go with them."""

    def __init__(self, n: int, queens: Sequence[Cell]) -> None:
        self.n, self.queens, self.side = n, queens, n // 2
        self.ranked = len(queens) < 2

    @cached_property
    def ranks(self) -> list[int]:
        """By arm. Lopsided arms have few halves, and rank high to even out the first moves."""
        full = (1 << self.side) - 1

        def evenness(arm: int) -> tuple[int, int]:
            lines = members(arm)
            imbalance = 2 * sum(lines) - len(lines) * (self.side - 1)
            return comb(self.side, len(lines)), -abs(imbalance)

        order = sorted(range(1, full + 1, 2), key=evenness, reverse=True)
        ranks = [0] * (full + 1)
        for rank, arm in enumerate(order):
            ranks[arm] = ranks[full ^ arm] = rank
        return ranks

    @cached_property
    def tops(self) -> list[int]:
        arms = range(1 << self.side)
        if self.ranked:
            return list(arms[1::2])
        taken = self.side - 1 - self.queens[0][0]
        return [arm for arm in arms if not arm >> taken & 1]

    def ceiling(self, top: int) -> int:
        """The rank that no other arm may exceed."""
        return self.ranks[top] if self.ranked else len(self.ranks)

    def bottoms(self, top: int) -> list[int]:
        western_queens = self.side if self.ranked else self.side - 1
        ceiling = self.ceiling(top)
        arms = self._by_size[western_queens - top.bit_count()]
        return [arm for arm in arms if self.ranks[arm] <= ceiling]

    @cached_property
    def _by_size(self) -> list[list[int]]:
        arms = range(1 << self.side)
        return [[arm for arm in arms if arm.bit_count() == size] for size in range(self.side + 1)]


def crosses(n: int) -> list[Cross]:
    middle = n // 2
    if n % 2 == 0:
        return [Cross(n, [])]
    pairs = combinations(range(middle), 2)
    off_centre = [Cross(n, [(row, middle), (middle, column)]) for row, column in pairs]
    return [*off_centre, Cross(n, [(middle, middle)])]


class HalvesTree(LeafTree):
    """The moves are a cross (if n is odd), a top arm, and a batch of bottom arms."""

    group = SYMMETRIES

    def __init__(self, start: Start) -> None:
        self.n = start.n
        self.crosses = crosses(self.n)
        self.batch = joins_in_leaf(self.n // 2)
        self._loaded: tuple[Cross, Quarters] | None = None

    def _split(self, path: Path) -> tuple[Cross, Path]:
        return (self.crosses[path[0]], path[1:]) if self.n % 2 else (self.crosses[0], path)

    def moves(self, path: Path) -> Sequence[int]:
        if self.n % 2 and not path:
            return range(len(self.crosses))
        cross, below = self._split(path)
        if not below:
            return cross.tops
        return range(0, len(cross.bottoms(below[0])), self.batch) if len(below) == 1 else []

    def is_leaf(self, path: Path) -> bool:
        return len(path) == 2 + self.n % 2

    def reap(self, leaf: Path, request: Request, harvest: Harvest) -> None:
        cross, (top, first) = self._split(leaf)
        if self._loaded is None or self._loaded[0] is not cross:
            self._loaded = cross, empty_quarters(self.n, cross.queens, cross.ranks)
        bottoms = np.array(cross.bottoms(top)[first : first + self.batch], dtype=np.int64)
        count, halves = join_all(self._loaded[1], top, bottoms, cross.ceiling(top))
        harvest.count += count
        harvest.nodes += halves
        if cross.ranked and first == 0:
            harvest.symmetric += 2 * self._turns(top)

    def _turns(self, top: int) -> int:
        """The symmetric pairs with this top arm. Its complement, the mirror image, has as many."""
        side, full = self.n // 2, (1 << self.n) - 1
        west = (1 << side) - 1
        allowed = np.full(self.n, full, dtype=np.int64)
        allowed[:side] = [west if top >> line & 1 else full ^ west for line in range(side)][::-1]
        return count_turns(allowed)

    def label(self, path: Path) -> str:
        cross, below = self._split(path)
        if not below:
            return " ".join(cell_name(*queen) for queen in cross.queens) + " and images"
        if len(below) == 1:
            rows = [str(cross.side - line) for line in reversed(members(below[0]))]
            return f"top-left rows {','.join(rows) or 'none'} and images"
        return f"joins from {below[1] + 1}"
