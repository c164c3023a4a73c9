"""The tree that fills one cell with each move, and its kernel.

The next cell is always on a line with the fewest empty cells, so that lines are completed early
and their sums rule out most numbers. The order of the cells depends on the givens, not the moves.

The kernel tries in each cell only the numbers with which all its lines can still reach the magic
sum. Its numbers count from 0, and a set of them is a 64-bit word with a bit for each. When a line
has two cells left and lacks s, a number v is of use only if s − v is free too. So the free numbers
are also kept mirrored, with v at bit 63 − v, and one shift of that word gives every such v:

    free       ... 0 1 0 1 1 0    {1, 2, 4}
    mirrored   0 1 1 0 1 0 ...
    shifted    ... 0 1 1 0 1 0    for s = 5: {1, 3, 4}, so the pair is 1 and 4
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.cells import Cell, cell_name
from ....contract.tree import SLICE_OVER, Path, Request, allow
from ....kernels.decorators import inline, kernel, spent
from ....kernels.simd.scalars import leading_zeros, trailing_zeros
from ..square import Givens, lines, magic_sum, shuffle_count
from .filling import FillingTree, Walk

WORD = 64
TOP = WORD - 1


class Schedule(NamedTuple):
    """The order of filling, as tables. Step i fills the i-th cell.

    A *crossing* is a step together with one of the lines through its cell.
    """

    grid: NDArray[np.uint8]
    """The givens, and 0 in the other cells."""
    cell: NDArray[np.int64]
    """For each step, the index of its cell in reading order."""
    start: NDArray[np.int64]
    """For each step, the number that is tried first. Move m writes (start + m) mod 64."""
    above: NDArray[np.int64]
    """For each step, the earlier step whose number it must exceed, or −1."""
    crossings: NDArray[np.int64]
    """Step i has the crossings from `crossings[i]` up to `crossings[i + 1]`."""
    left: NDArray[np.int64]
    """For each crossing, how many cells of its line are filled later."""
    before: NDArray[np.int64]
    """For each crossing, the index in `lack` of what its line lacked before it."""
    lack: NDArray[np.int64]
    """For each crossing, what its line then lacks of the magic sum; the kernel updates these.
    After them, for each line, what it lacks with only the givens."""


@inline
def shift_down(word: int, places: int) -> int:
    """Shift right, filling with zeros."""
    return int(np.int64(np.uint64(word) >> np.uint64(places & TOP)))


@inline
def rotate_down(word: int, places: int) -> int:
    return shift_down(word, places) | word << (-places & TOP)


@inline
def candidates(schedule: Schedule, step: int, free: int, mirrored: int, least: int) -> int:
    """Return the free numbers, from `least` up, that a step may write.

    After such a number, each of the cell's lines lacks a sum that is neither too small nor too
    large for its remaining cells.
    """
    lowest, highest = trailing_zeros(free), TOP - leading_zeros(free)
    most = highest
    for crossing in range(schedule.crossings[step], schedule.crossings[step + 1]):
        lack, left = schedule.lack[schedule.before[crossing]], schedule.left[crossing]
        spread = left * (left - 1) >> 1
        least = max(least, lack - left * highest + spread)
        most = min(most, lack - left * lowest - spread)
        if left == 1:
            free &= shift_down(mirrored, TOP - lack) if lack <= TOP else mirrored << lack - TOP
    return free & -1 << least & shift_down(-1, TOP - most) if least <= most else 0


@kernel
def search(schedule: Schedule, walk: Walk, untried: NDArray[np.int64]) -> tuple[int, int, int]:
    """Search below `walk.path`. Return the nodes, the finds, and the depth of the cursor or 0.

    At the cursor's level, `untried` is left holding the cursor's move and the later ones.
    """
    path, last = walk.path, len(schedule.cell)
    numbers = np.full(last + 1, -1)  # An `above` of −1 reads the extra one at the end.
    free, mirrored = np.zeros((2, last + 1), dtype=np.int64)
    for number in range(len(schedule.grid)):
        free[0] |= 1 << number
        mirrored[0] |= 1 << TOP - number
    for given in schedule.grid:
        if given:
            free[0] ^= 1 << given - 1
            mirrored[0] ^= 1 << TOP - (given - 1)

    depth = nodes = finds = 0
    while True:
        nodes += depth >= walk.depth
        if depth < last:
            least = numbers[schedule.above[depth]] + 1
            choices = candidates(schedule, depth, free[depth], mirrored[depth], least)
            untried[depth] = rotate_down(choices, schedule.start[depth])
        else:
            if len(walk.squares):
                record(schedule, numbers, walk.squares[finds])
            untried[depth] = 0
            finds += 1

        if depth < walk.depth:
            if not untried[depth] >> path[depth] & 1:
                return 1, 0, 0  # First moves are listed unchecked, so one may be a dead end.
        else:
            while not untried[depth]:
                if depth == walk.depth:
                    return nodes, finds, 0
                depth -= 1
            path[depth] = trailing_zeros(untried[depth])
            if finds >= walk.wanted or spent(walk.allowance, nodes):
                return nodes, finds, depth + 1
            untried[depth] ^= 1 << path[depth]

        numbers[depth] = number = (schedule.start[depth] + path[depth]) & TOP
        free[depth + 1] = free[depth] ^ 1 << number
        mirrored[depth + 1] = mirrored[depth] ^ 1 << TOP - number
        for crossing in range(schedule.crossings[depth], schedule.crossings[depth + 1]):
            schedule.lack[crossing] = schedule.lack[schedule.before[crossing]] - number
        depth += 1


@inline
def record(schedule: Schedule, numbers: NDArray[np.int64], square: NDArray[np.uint8]) -> None:
    """Write out the finished square, with numbers from 1."""
    for cell, given in enumerate(schedule.grid):
        square[cell] = given
    for step, cell in enumerate(schedule.cell):
        square[cell] = numbers[step] + 1


class CellTree(FillingTree):
    """The tree in which a move picks the next cell's number, as an offset from its `starts`.

    With `symmetric`, the search finds only one of the squares that shuffles turn into each other,
    and counts it for them all. At odd orders it also keeps the centre at or below the middle
    number, and a square with a smaller centre counts for its complement too.
    """

    def __init__(self, order: int, givens: Givens, symmetric: bool = False) -> None:
        super().__init__(order, givens)
        self.symmetric = symmetric
        self.cells = _filling_order(order, self.givens, diagonals_first=symmetric)
        self.starts = np.zeros(len(self.cells), dtype=np.int64)
        self._middle = (order * order + 1) // 2 if symmetric and order % 2 else None
        self._untried = np.zeros(len(self.cells) + 1, dtype=np.int64)

    def moves(self, path: Path) -> list[int]:
        if not path:
            most = self._middle or self.order**2
            return sorted((n - 1 - int(self.starts[0])) % WORD for n in self.free if n <= most)
        # With no allowance the kernel stops at the first child, and leaves the moves in `_untried`.
        if not self._search(self._walk(path, Request(allow(SLICE_OVER))))[2]:
            return []
        untried = int(self._untried[len(path)])
        return [move for move in range(WORD) if untried >> move & 1]

    def label(self, path: Path) -> str:
        text = f"{cell_name(*self.cells[len(path) - 1])}={self._number(path)}"
        if len(path) > 1 or not self.symmetric:
            return text
        if self._is_paired(path):
            return f"{text} or {self.order**2 + 1 - self._number(path)}"
        return text if self._middle else f"{text} as the least on the diagonals, and images"

    def _number(self, path: Path) -> int:
        """Return the number that the last move of a path writes."""
        # Labelling a first move must not build the schedule, which in a subclass takes a search.
        starts = self.starts if len(path) == 1 else self._schedule.start
        return (int(starts[len(path) - 1]) + path[-1]) % WORD + 1

    def _is_paired(self, path: Path) -> bool:
        """Tell whether the squares below this path also stand for their complements."""
        return self._middle is not None and self._number(path[:1]) < self._middle

    def _weight(self, path: Path) -> int:
        if not self.symmetric:
            return 1
        return shuffle_count(self.order) * (2 if self._is_paired(path) else 1)

    def _search(self, walk: Walk) -> tuple[int, int, int]:
        return search(self._schedule, walk, self._untried)

    @cached_property
    def _schedule(self) -> Schedule:
        return self._make_schedule()

    def _make_schedule(self) -> Schedule:
        order, steps = self.order, {cell: step for step, cell in enumerate(self.cells)}
        every_line = list(lines(order).values())
        crossings = [
            (step, index)
            for cell, step in steps.items()
            for index, line in enumerate(every_line)
            if cell in line
        ]
        latest = [len(crossings) + index for index in range(len(every_line))]
        left, before = [], []
        for crossing, (step, index) in enumerate(crossings):
            left.append(sum(steps.get(cell, -1) > step for cell in every_line[index]))
            before.append(latest[index])
            latest[index] = crossing
        # The kernel's numbers count from 0, which takes 1 off a line for each of its cells.
        lack = [magic_sum(order) - sum(self.givens.get(c, 1) for c in line) for line in every_line]
        smaller = _smaller_cells(order) if self.symmetric else {}
        return Schedule(
            grid=self.grid,
            cell=np.array([row * order + column for row, column in self.cells]),
            start=self.starts,
            above=np.array(
                [steps[smaller[cell]] if cell in smaller else -1 for cell in self.cells]
            ),
            crossings=np.searchsorted([step for step, _ in crossings], range(len(steps) + 1)),
            left=np.array(left),
            before=np.array(before),
            lack=np.array([0] * len(crossings) + lack),
        )


def _filling_order(order: int, givens: Givens, diagonals_first: bool) -> list[Cell]:
    """Return the empty cells, in the order in which the search fills them."""
    every_line = list(lines(order).values())
    filled = dict.fromkeys(givens)
    if diagonals_first:
        centre = [(order // 2, order // 2)] if order % 2 else []
        filled |= dict.fromkeys(centre + every_line[0] + every_line[1])

    while len(filled) < order * order:
        gaps = [[cell for cell in line if cell not in filled] for line in every_line]
        tightest = min(filter(None, gaps), key=len)
        # Among its cells, take the one that brings other lines nearest to being full.
        pressure = [sum(1 << order - len(gap) for gap in gaps if cell in gap) for cell in tightest]
        filled[tightest[pressure.index(max(pressure))]] = None
    return list(filled)[len(givens) :]


def _smaller_cells(order: int) -> dict[Cell, Cell]:
    """Map cells of the diagonals to a cell whose number must be smaller.

    Exactly one shuffle of any square meets all these conditions.

    At order 5:   a . . . e      a < b < c     orders the rows, and with them the columns
                  . b . f .      a < d, f, g   puts the least in the top left corner
                  . . * . .      a < e < h     settles the transposition
                  . g . c .
                  h . . . d
    """
    last = order - 1
    smaller = {(row, last - row): (0, 0) for row in range(last) if 2 * row != last}
    smaller[last, 0] = (0, last)
    for row in range(order // 2):
        smaller[last - row, last - row] = (row, row)
        if row:
            smaller[row, row] = (row - 1, row - 1)
    return smaller
