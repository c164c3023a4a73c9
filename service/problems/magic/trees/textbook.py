"""The plain backtracking search: write n², then n² − 1, and so on, trying each empty cell in turn.

A move is a cell's index in reading order. `trace` walks the tree by the Python methods here, so
they must allow the same moves as the kernel.

In the kernel, a set of cells is a word with bit 8·row + column for each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.cells import cell_name
from ....contract.tree import Path, Solution
from ....kernels.decorators import inline, kernel, spent
from ....kernels.simd.scalars import trailing_zeros
from ..square import Givens, lines, magic_sum
from .filling import FillingTree, Walk

TOP_ROW = 0xFF
LEFT_COLUMN = 0x0101010101010101


class NumberTree(FillingTree):
    def __init__(self, order: int, givens: Givens) -> None:
        super().__init__(order, givens)
        self.numbers = np.array(self.free[::-1], dtype=np.int64)

    def moves(self, path: Path) -> list[int]:
        if len(path) == len(self.numbers):
            return []
        square, number = self._square(path), int(self.numbers[len(path)])
        rows = [self._allows(row, number) for row in square]
        columns = [self._allows(list(column), number) for column in zip(*square, strict=True)]
        return [
            row * self.order + column
            for row, column in np.ndindex(self.order, self.order)
            if not square[row][column] and rows[row] and columns[column]
        ]

    def label(self, path: Path) -> str:
        return f"{cell_name(*divmod(path[-1], self.order))}={self.numbers[len(path) - 1]}"

    def state(self, path: Path) -> str:
        rows = (" ".join(str(number or ".") for number in row) for row in self._square(path))
        return " / ".join(rows)

    def solution(self, path: Path) -> Solution | None:
        square = self._square(path)
        sums = {sum(square[r][c] for r, c in line) for line in lines(self.order).values()}
        full = len(path) == len(self.numbers)
        return square if full and sums == {magic_sum(self.order)} else None

    def _square(self, path: Path) -> Solution:
        grid = self.grid.copy()
        grid[list(path)] = self.numbers[: len(path)]
        return list(grid.reshape(self.order, self.order).tolist())

    def _allows(self, line: list[int], number: int) -> bool:
        """Tell whether a row or column, with 0 in its empty cells, can take this number."""
        lack = magic_sum(self.order) - sum(line) - number
        left = line.count(0) - 1
        if left == 0:
            return lack == 0
        return 1 <= lack <= self.order**2 if left == 1 else lack >= 0

    def _search(self, walk: Walk) -> tuple[int, int, int]:
        return search(self.order, self.grid, self.numbers, walk)


class PartialSquare(NamedTuple):
    order: int
    grid: NDArray[np.uint8]
    lack: NDArray[np.int64]
    """What each row, and then each column, lacks of the magic sum."""
    empty: NDArray[np.int64]
    """How many empty cells each row, and then each column, has."""


@inline
def update_lines(square: PartialSquare, bit: int, number: int, sign: int) -> None:
    """Add a number to the sums of its cell's row and column or, with a sign of −1, take it out."""
    for line in (bit >> 3, square.order + (bit & 7)):
        square.lack[line] -= sign * number
        square.empty[line] -= sign


@inline
def viable(order: int, lack: int, left: int) -> bool:
    """Tell whether a line may lack this much with so many cells left."""
    least = 1 if left == 1 else 0
    most = left * order * order if left < 2 else lack
    return bool((least <= lack) & (lack <= most))


@inline
def cells_for(square: PartialSquare, number: int) -> int:
    """Return the cells, empty or not, whose row and column both allow the number."""
    order, _, lack, empty = square
    rows = columns = 0
    for row in range(order):
        rows |= viable(order, lack[row] - number, empty[row] - 1) * TOP_ROW << 8 * row
    for column in range(order):
        line = order + column
        columns |= viable(order, lack[line] - number, empty[line] - 1) * LEFT_COLUMN << column
    return rows & columns


@inline
def diagonals_add_up(square: PartialSquare, target: int) -> bool:
    main = anti = 0
    for row in range(square.order):
        main += square.grid[row * square.order + row]
        anti += square.grid[(row + 1) * (square.order - 1)]
    return main == target and anti == target


@kernel
def search(
    order: int, givens: NDArray[np.uint8], numbers: NDArray[np.int64], walk: Walk
) -> tuple[int, int, int]:
    """Search below `walk.path`. Return the nodes, the finds, and the depth of the cursor or 0."""
    path, depth, last = walk.path, walk.depth, len(numbers)
    target = order * (order * order + 1) // 2
    square = PartialSquare(
        order, givens.copy(), np.full(2 * order, target), np.full(2 * order, order)
    )
    for level in range(depth):
        square.grid[path[level]] = numbers[level]
    vacant = 0
    for cell, number in enumerate(square.grid):
        bit = cell // order * 8 + cell % order
        if number:
            update_lines(square, bit, number, 1)
        else:
            vacant |= 1 << bit

    untried = np.zeros(last + 1, dtype=np.int64)
    taken = np.zeros(last, dtype=np.int64)
    nodes = finds = 0
    while True:
        nodes += 1
        if depth < last:
            untried[depth] = vacant & cells_for(square, numbers[depth])
        elif diagonals_add_up(square, target):
            for cell in range(order * order if len(walk.squares) else 0):
                walk.squares[finds, cell] = square.grid[cell]
            finds += 1
        while not untried[depth]:
            if depth == walk.depth:
                return nodes, finds, 0
            depth -= 1
            update_lines(square, taken[depth], numbers[depth], -1)
            vacant |= 1 << taken[depth]
        taken[depth] = bit = trailing_zeros(untried[depth])
        untried[depth] ^= 1 << bit
        path[depth] = (bit >> 3) * order + (bit & 7)
        if finds >= walk.wanted or spent(walk.allowance, nodes):
            return nodes, finds, depth + 1
        square.grid[path[depth]] = numbers[depth]
        update_lines(square, bit, numbers[depth], 1)
        vacant ^= 1 << bit
        depth += 1
