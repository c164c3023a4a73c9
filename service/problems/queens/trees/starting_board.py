"""The board with its given queens, and the base of the trees that fill it row by row."""

from collections.abc import Iterable, Sequence

import numpy as np

from ....contract.cells import Cell, cell_name
from ....contract.tree import Path, Tree

SYMMETRIES = 8
"""The number of rotations and reflections of a square."""


def set_bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


class StartingBoard:
    """An n×n board with its given queens. A mask has bit c set for column c."""

    def __init__(self, n: int, givens: Sequence[Cell] = ()) -> None:
        self.n = n
        self.group = None if givens else SYMMETRIES
        # On a full board one queen is left for the search to find, so that there is a first move.
        self.givens = dict(givens[: n - 1])
        self.allowed = self.open_squares(())
        """For each row, a mask: its given queen, or else the squares that no given attacks."""
        for row, column in self.givens.items():
            self.allowed[row] = 1 << column

    def open_squares(self, placed: Iterable[Cell]) -> list[int]:
        """Return each row's mask of the squares that neither these queens nor the givens attack."""
        n = self.n
        rows = columns = rising = falling = 0
        for row, column in (*self.givens.items(), *placed):
            rows |= 1 << row
            columns |= 1 << column
            rising |= 1 << (column + row)
            falling |= 1 << (column + n - row)
        full = (1 << n) - 1
        return [
            0 if rows >> row & 1 else full & ~(columns | rising >> row | falling >> (n - row))
            for row in range(n)
        ]

    def why_impossible(self) -> str | None:
        """Name a row or a column whose every square the givens attack, if there is one."""
        reachable = 0
        for row, squares in enumerate(self.allowed):
            if not squares:
                return f"the given queens attack every square of row {row + 1}"
            reachable |= squares
        if unreachable := set_bits(~reachable & ((1 << self.n) - 1)):
            return f"the given queens attack every square of column {unreachable[0] + 1}"
        return None


class RowByRowTree(Tree):
    """A tree in which a move is the column of the next row's queen.

    Rows with a given queen are skipped, except the top one: first moves are always its columns.
    """

    def __init__(self, board: StartingBoard) -> None:
        self.board = board
        self.group = board.group
        self.impossible = board.why_impossible()
        self.rows = [row for row in range(board.n) if row == 0 or row not in board.givens]
        self.allowed = np.array(board.allowed, dtype=np.int64)
        self.row_array = np.array(self.rows, dtype=np.int64)

    def moves(self, path: Path) -> Sequence[int]:
        if self.impossible or len(path) == len(self.rows):
            return []
        row = self.rows[len(path)]
        squares = self.board.allowed[row]
        for above, column in zip(self.rows, path, strict=False):
            queen, distance = 1 << column, row - above
            squares &= ~(queen | queen << distance | queen >> distance)
        return set_bits(squares)

    def label(self, path: Path) -> str:
        return cell_name(self.rows[len(path) - 1], path[-1])

    def columns(self, path: Path) -> list[int]:
        """Return the column of each row's queen, from 1; 0 where there is none yet."""
        queens = self.board.givens | dict(zip(self.rows, path, strict=False))
        return [queens.get(row, -1) + 1 for row in range(self.board.n)]
