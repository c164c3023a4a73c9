"""The plain backtracking searches: row by row to count, square by square for a first solution.

Their kernels are depth-first searches on bit masks, which can stop at any node.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.cells import Cell, cell_name
from ....contract.tree import Allowance, Path, Request, Solution, SubtreeResult, Tree
from ....kernels.decorators import inline, kernel, spent
from ....kernels.simd.scalars import trailing_zeros
from .starting_board import SYMMETRIES, RowByRowTree, StartingBoard, set_bits

Integers = NDArray[np.int64]

MOST_AT_ONCE = 100_000
"""The most solutions that one call returns, whatever room is asked for."""


class RowsTree(RowByRowTree):
    """The tree that tries each unattacked square of the next row, from left to right."""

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
    """The tree in which a move is any unattacked square, numbered in reading order.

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


class Walk(NamedTuple):
    """The arguments that both kernels take."""

    queens: Integers
    """On entry, the queens of the explored path. On return, those of the cursor."""
    depth: int
    """The length of the explored path."""
    allowance: Allowance
    limit: int


@inline
def _symmetries(queens: Integers) -> int:
    """Count the symmetries, other than the identity, that leave a solution unchanged."""
    last, unchanged = len(queens) - 1, 0
    for symmetry in range(1, SYMMETRIES):
        for row in range(last + 1):
            down, across = (queens[row], row) if symmetry & 4 else (row, queens[row])
            down = last - down if symmetry & 2 else down
            across = last - across if symmetry & 1 else across
            if queens[down] != across:
                break
        else:
            unchanged += 1
    return unchanged


@kernel
def search_rows(
    rows: Integers, allowed: Integers, walk: Walk, found: NDArray[np.uint8]
) -> tuple[int, int, int, int]:
    """Try each open square of the next row. `walk.queens` holds each row's column.

    Return the count, the nodes, `SubtreeResult.symmetric`, and the cursor's depth or 0.
    """
    queens, n = walk.queens, len(allowed)
    untried, columns, rising, falling = np.zeros((4, len(rows) + 1), dtype=np.int64)
    count = nodes = symmetric = depth = 0
    while True:
        row = rows[depth]
        queen = 1 << queens[row]
        columns[depth + 1] = columns[depth] | queen
        rising[depth + 1] = rising[depth] | queen << row
        falling[depth + 1] = falling[depth] | queen << (n - 1 - row)
        depth += 1
        if depth < walk.depth:
            continue
        nodes += 1
        if depth < len(rows):
            row = rows[depth]
            attacked = columns[depth] | rising[depth] >> row | falling[depth] >> (n - 1 - row)
            untried[depth] = allowed[row] & ~attacked
        else:
            if count < len(found):
                for row in range(n):
                    found[count, row] = queens[row] + 1
            count += 1
            symmetric += _symmetries(queens)
        while not untried[depth]:
            if depth == walk.depth:
                return count, nodes, symmetric, 0
            depth -= 1
        queens[rows[depth]] = trailing_zeros(untried[depth])
        untried[depth] &= untried[depth] - 1
        if count >= walk.limit or spent(walk.allowance, nodes):
            return count, nodes, symmetric, depth + 1


@inline
def _next_square(open_squares: Integers, after: int) -> int:
    """Return the first open square after this one in reading order, or -1."""
    n = len(open_squares)
    first_row, skipped = divmod(after + 1, n)
    for row in range(first_row, n):
        later = open_squares[row] >> skipped << skipped
        if later:
            return row * n + trailing_zeros(later)
        skipped = 0
    return -1


@kernel
def search_squares(open_squares: Integers, walk: Walk) -> tuple[bool, int, int]:
    """Try each open square of the board. `walk.queens` holds the square of each move.

    Return whether they now form a solution, the nodes, and the depth of that solution or of the
    cursor, or 0.
    """
    squares, n = walk.queens, len(open_squares)
    boards = np.empty((len(squares) + 1, n), dtype=np.int64)
    for row in range(n):
        boards[0, row] = open_squares[row]
    nodes = depth = 0
    while True:
        queen_row, column = divmod(squares[depth], n)
        for row in range(n):
            queen, distance = 1 << column, abs(row - queen_row)
            attacked = queen | queen << distance | queen >> distance if distance else -1
            boards[depth + 1, row] = boards[depth, row] & ~attacked
        depth += 1
        if depth < walk.depth:
            continue
        nodes += 1
        if depth == len(squares):
            return True, nodes, depth
        square = _next_square(boards[depth], -1)
        while square < 0:
            if depth == walk.depth:
                return False, nodes, 0
            depth -= 1
            square = _next_square(boards[depth], squares[depth])
        squares[depth] = square
        if spent(walk.allowance, nodes):
            return False, nodes, depth + 1
