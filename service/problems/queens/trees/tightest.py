"""Finds one solution of a large board, always filling the row or column with fewest open squares.

Such a search either succeeds with almost no backtracking, or spends a very long time below one bad
early choice. So the tree begins with short attempts, each trying the squares in a different order.
After them comes a search with no limit on its nodes, so a solution is found whenever one exists.

A line is a row (numbered 0 to n − 1) or a column (n to 2n − 1), and needs exactly one queen. A
square is open if no queen attacks it. Each line's count of open squares is kept up to date.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Allowance, Path, Request, SubtreeResult, Tree, allow
from ....kernels.decorators import inline, kernel, spent
from .starting_board import StartingBoard

Integers = NDArray[np.int64]

RESTARTS, EXHAUSTIVE = 0, 1
ATTEMPTS = 200
SPARE_NODES = 5000
"""The nodes that an attempt gets beyond one for each queen: enough to rearrange the last twenty."""
FILLED = 1 << 32
"""The amount added to the count of a line that has its queen, so that it never has the fewest."""


class Placement(NamedTuple):
    queens: Integers
    """Each row's column, or -1."""
    rising: NDArray[np.bool_]
    """Whether each diagonal is attacked."""
    falling: NDArray[np.bool_]
    open_counts: Integers
    """How many open squares each line has."""


class Outcome(NamedTuple):
    solved: bool
    queens: Integers
    nodes: int
    choices: int
    """How many moves the explored node has."""
    cursor: Integers
    """The moves to the next node to visit, or none when the search has ended."""


class TightestTree(Tree):
    """The tree of the short attempts, followed by the full search.

    A path is (RESTARTS, attempt), or EXHAUSTIVE and then moves of the full search, where move i
    takes the i-th open square of the row or column being filled.
    """

    def __init__(self, board: StartingBoard) -> None:
        self.impossible = board.why_impossible()
        self.attempt_nodes = board.n + SPARE_NODES
        self.givens = np.full(board.n, -1, dtype=np.int64)
        self.givens[list(board.givens)] = list(board.givens.values())

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return [] if self.impossible else [RESTARTS, EXHAUSTIVE]
        if path[0] == RESTARTS:
            return range(ATTEMPTS if len(path) == 1 else 0)
        return range(self._search(path[1:], ATTEMPTS, allow(0)).choices)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        if path == (RESTARTS,):
            return SubtreeResult(nodes=1, cursor=(RESTARTS, 0))
        if path[0] == RESTARTS:
            outcome, cursor = self._search((), path[1], allow(self.attempt_nodes)), None
        else:
            outcome = self._search(path[1:], ATTEMPTS, request.allowance)
            cursor = (EXHAUSTIVE, *outcome.cursor.tolist()) if len(outcome.cursor) else None
        if not outcome.solved:
            return SubtreeResult(nodes=outcome.nodes, cursor=cursor)
        return SubtreeResult(
            1, outcome.nodes, solutions=[outcome.queens[None].astype(np.uint16) + 1]
        )

    def _search(self, path: Path, seed: int, allowance: Allowance) -> Outcome:
        return search(self.givens, np.array(path, dtype=np.int64), seed, allowance)

    def label(self, path: Path) -> str:
        if len(path) == 1:
            return "short attempts" if path[0] == RESTARTS else "exhaustive search"
        return f"{'attempt' if path[0] == RESTARTS else 'choice'} {path[-1] + 1}"


@inline
def _is_open(state: Placement, row: int, column: int) -> bool:
    n = len(state.queens)
    filled = (state.open_counts[row] >= FILLED) | (state.open_counts[n + column] >= FILLED)
    return not (filled | state.rising[row + column] | state.falling[n + row - column])


@inline
def _mark(state: Placement, row: int, column: int, present: bool) -> None:
    """Put a queen on a square or take it off, without updating the other lines' counts."""
    n = len(state.queens)
    state.queens[row] = column if present else -1
    state.rising[row + column] = state.falling[n + row - column] = present
    state.open_counts[row] += FILLED if present else -FILLED
    state.open_counts[n + column] += FILLED if present else -FILLED


@inline
def _update_counts(state: Placement, row: int, column: int, change: int) -> None:
    """Add `change` to the counts for each open square that a queen here would attack.

    Call it while the square is empty: before the queen is put there, or after it is taken off.
    """
    n = len(state.queens)
    for other in range(n):
        if _is_open(state, row, other):
            state.open_counts[n + other] += change
        if other != row and state.queens[other] < 0:
            for across in (column - other + row, column, column + other - row):
                if 0 <= across < n and _is_open(state, other, across):
                    state.open_counts[other] += change
                    state.open_counts[n + across] += change


@inline
def _start(givens: Integers) -> Placement:
    n = len(givens)
    rising, falling = np.zeros(2 * n, dtype=np.bool_), np.zeros(2 * n, dtype=np.bool_)
    state = Placement(np.full(n, -1), rising, falling, np.full(2 * n, n))
    for row in range(n):
        if givens[row] >= 0:
            _update_counts(state, row, givens[row], -1)
            _mark(state, row, givens[row], True)
    return state


@inline
def _nth_open_square(state: Placement, line: int, move: int, shuffle: int) -> tuple[int, int]:
    """Find a line's open square number `move`, counting round from a start set by `shuffle`."""
    n = len(state.queens)
    place = shuffle % n
    while True:
        row, column = (line, place) if line < n else (place, line - n)
        move -= _is_open(state, row, column)
        if move < 0:
            return row, column
        place = place + 1 if place + 1 < n else 0


@inline
def _scramble(seed: int, depth: int) -> int:
    """Hash the arguments to a pseudo-random number, with SplitMix64's constants."""
    word = np.uint64(seed << 32 | depth) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return int(np.int64(word >> np.uint64(33)))


@kernel
def search(givens: Integers, path: Integers, seed: int, allowance: Allowance) -> Outcome:
    """Search below a path until a solution is found or the allowance is spent."""
    state = _start(givens)
    lines, widths, moves, rows = np.zeros((4, len(givens) + 1), dtype=np.int64)
    nodes = depth = 0
    while True:
        lines[depth] = state.open_counts.argmin()
        fewest = state.open_counts[lines[depth]]
        solved = fewest >= FILLED
        widths[depth] = 0 if solved else fewest
        if depth < len(path):
            moves[depth] = path[depth]
        else:
            nodes += 1
            moves[depth] = 0
            while moves[depth] == widths[depth]:
                if solved or depth == len(path):
                    return Outcome(solved, state.queens, nodes, widths[len(path)], moves[:0])
                depth -= 1
                row, column = rows[depth], state.queens[rows[depth]]
                _mark(state, row, column, False)
                _update_counts(state, row, column, 1)
                moves[depth] += 1
            if spent(allowance, nodes):
                return Outcome(False, state.queens, nodes, widths[len(path)], moves[: depth + 1])
        row, column = _nth_open_square(state, lines[depth], moves[depth], _scramble(seed, depth))
        _update_counts(state, row, column, -1)
        _mark(state, row, column, True)
        rows[depth] = row
        depth += 1
