"""The plain backtracking searches: row by row to count, square by square for a first solution."""

from collections.abc import Sequence

import numpy as np

from ....contract.cells import Cell, cell_name
from ....contract.tree import Path, Request, Solution, SubtreeResult, Tree
from .starting_board import RowByRowTree, StartingBoard, set_bits
from .textbook_kernel import Walk, search_rows, search_squares

MOST_AT_ONCE = 100_000
"""The most solutions that one call returns, whatever room is asked for."""


class RowsTree(RowByRowTree):
    """Tries each unattacked square of the next row, from left to right."""

    def __init__(self, board: StartingBoard) -> None:
        super().__init__(board)
        self.allowed = np.array(board.allowed, dtype=np.int64)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        queens = np.array(self.columns(path), dtype=np.int64) - 1
        found = np.empty((min(request.room, MOST_AT_ONCE), self.board.n), dtype=np.uint8)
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

    Each set of queens is met in every order, so this tree can find a solution but cannot count.
    """

    def __init__(self, board: StartingBoard) -> None:
        self.board = board
        self.impossible = board.why_impossible()
        self.missing = board.n - len(board.givens)
        self.open_squares = np.array(board.open_squares(()), dtype=np.int64)

    def _cells(self, path: Path) -> list[Cell]:
        return [divmod(square, self.board.n) for square in path]

    def moves(self, path: Path) -> Sequence[int]:
        rows = [] if self.impossible else self.board.open_squares(self._cells(path))
        n = self.board.n
        return [row * n + column for row, mask in enumerate(rows) for column in set_bits(mask)]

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
            column + 1 for _, column in sorted([*self.board.givens.items(), *self._cells(path)])
        ]
