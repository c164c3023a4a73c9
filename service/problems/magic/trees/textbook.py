"""The plain backtracking search: write n², then n² − 1, and so on, trying each empty cell in turn.

A move is a cell's index in reading order. `trace` walks the tree by the Python methods here, so
they must allow the same moves as the kernel.
"""

import numpy as np

from ....contract.cells import cell_name
from ....contract.tree import Path, Solution
from ..square import Givens, lines, magic_sum
from .filling import FillingTree, Walk
from .textbook_kernel import search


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
        """Whether a row or column, with 0 in its empty cells, can take this number."""
        short = magic_sum(self.order) - sum(line) - number
        left = line.count(0) - 1
        return short == 0 if left == 0 else 1 <= short <= self.order**2 if left == 1 else short >= 0

    def _search(self, walk: Walk) -> tuple[int, int, int]:
        return search(self.order, self.grid, self.numbers, walk)
