"""The classroom searches: row by row to count, square by square for a first solution."""

from collections.abc import Sequence

import numpy as np

from ..contract.cells import Cell, cell_name
from ..contract.tree import Path, Request, Solution, SubtreeResult, Tree
from .start import RowByRow, Start, members
from .textbook_kernels import Walk, search_rows, search_squares

MOST_AT_ONCE = 100_000
"""Solutions in one call, whatever room is asked for."""


class RowsTree(RowByRow):
    def __init__(self, start: Start) -> None:
        super().__init__(start)
        self.allowed = np.array(start.allowed, dtype=np.int64)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        queens = np.array(self.columns(path), dtype=np.int64) - 1
        found = np.empty((min(request.room, MOST_AT_ONCE), self.start.n), dtype=np.uint8)
        enough = min(request.limit, len(found) or request.limit)
        walk = Walk(queens, len(path), request.allowance, enough)
        count, nodes, symmetric, depth = search_rows(self.row_array, self.allowed, walk, found)
        return SubtreeResult(
            count,
            nodes,
            symmetric if self.group else 0,
            solutions=[found[:count].copy()] if count and request.room else [],
            cursor=tuple(queens[self.rows[:depth]].tolist()) or None,
        )

    def solution(self, path: Path) -> Solution | None:
        return self.columns(path) if len(path) == len(self.rows) else None


class SquaresTree(Tree):
    """A move is any unattacked square, numbered in reading order.

    Each set of queens is met in every order, so this tree serves `first` alone.
    """

    def __init__(self, start: Start) -> None:
        self.start = start
        self.impossible = start.obstacle()
        self.missing = start.n - len(start.givens)
        self.open_squares = np.array(start.open_squares(()), dtype=np.int64)

    def _cells(self, path: Path) -> list[Cell]:
        return [divmod(square, self.start.n) for square in path]

    def moves(self, path: Path) -> Sequence[int]:
        rows = [] if self.impossible else self.start.open_squares(self._cells(path))
        n = self.start.n
        return [row * n + column for row, mask in enumerate(rows) for column in members(mask)]

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        squares = np.zeros(self.missing, dtype=np.int64)
        squares[: len(path)] = path
        walk = Walk(squares, len(path), request.allowance, 1)
        solved, nodes, depth = search_squares(self.open_squares, walk)
        end = tuple(squares[:depth].tolist())
        if solved:
            return SubtreeResult(
                1, nodes, solutions=[np.array([self.solution(end)], dtype=np.uint8)]
            )
        return SubtreeResult(0, nodes, cursor=end or None)

    def label(self, path: Path) -> str:
        return cell_name(*self._cells(path)[-1])

    def solution(self, path: Path) -> Solution | None:
        if len(path) < self.missing:
            return None
        return [
            column + 1 for _, column in sorted([*self.start.givens.items(), *self._cells(path)])
        ]
