"""Depth-first search that branches on the line with fewest open squares.

A line is a row (0 to n − 1) or a column (n to 2n − 1). Each needs exactly one queen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Allowance
from ..kernels.decorators import inline, kernel, spent

Integers = NDArray[np.int64]

FILLED = 1 << 32
"""Added to the room of a line that has its queen, so that it is never the tightest."""


class Position(NamedTuple):
    queens: Integers
    """Each row's column, or -1."""
    rising: NDArray[np.bool_]
    """Whether each diagonal is attacked."""
    falling: NDArray[np.bool_]
    room: Integers
    """The open squares of each line."""


class Outcome(NamedTuple):
    solved: bool
    queens: Integers
    nodes: int
    choices: int
    """How many moves the explored node has."""
    cursor: Integers
    """Empty when the search has ended."""


@inline
def _is_open(position: Position, row: int, column: int) -> bool:
    n = len(position.queens)
    filled = (position.room[row] >= FILLED) | (position.room[n + column] >= FILLED)
    return not (filled | position.rising[row + column] | position.falling[n + row - column])


@inline
def _mark(position: Position, row: int, column: int, present: bool) -> None:
    """Put a queen on a square or take it off, and leave the other lines' room as it is."""
    n = len(position.queens)
    position.queens[row] = column if present else -1
    position.rising[row + column] = position.falling[n + row - column] = present
    position.room[row] += FILLED if present else -FILLED
    position.room[n + column] += FILLED if present else -FILLED


@inline
def _change_room(position: Position, row: int, column: int, change: int) -> None:
    """Close or reopen the squares that a queen on this empty square would be alone to attack."""
    n = len(position.queens)
    for other in range(n):
        if _is_open(position, row, other):
            position.room[n + other] += change
        if other != row and position.queens[other] < 0:
            for across in (column - other + row, column, column + other - row):
                if 0 <= across < n and _is_open(position, other, across):
                    position.room[other] += change
                    position.room[n + across] += change


@inline
def _start(givens: Integers) -> Position:
    n = len(givens)
    rising, falling = np.zeros(2 * n, dtype=np.bool_), np.zeros(2 * n, dtype=np.bool_)
    position = Position(np.full(n, -1), rising, falling, np.full(2 * n, n))
    for row in range(n):
        if givens[row] >= 0:
            _change_room(position, row, givens[row], -1)
            _mark(position, row, givens[row], True)
    return position


@inline
def _choose(position: Position, line: int, move: int, shuffle: int) -> tuple[int, int]:
    """A line's open square of this number, counted round from a place that `shuffle` picks."""
    n = len(position.queens)
    place = shuffle % n
    while True:
        row, column = (line, place) if line < n else (place, line - n)
        move -= _is_open(position, row, column)
        if move < 0:
            return row, column
        place = place + 1 if place + 1 < n else 0


@inline
def _scramble(seed: int, depth: int) -> int:
    """A number that looks random: SplitMix64's last steps."""
    word = np.uint64(seed << 32 | depth) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return int(np.int64(word >> np.uint64(33)))


@kernel
def search(givens: Integers, path: Integers, seed: int, allowance: Allowance) -> Outcome:
    """Search below a path until a solution is found or the allowance is spent."""
    position = _start(givens)
    lines, widths, moves, rows = np.zeros((4, len(givens) + 1), dtype=np.int64)
    nodes = depth = 0
    while True:
        lines[depth] = position.room.argmin()
        room = position.room[lines[depth]]
        solved = room >= FILLED
        widths[depth] = 0 if solved else room
        if depth < len(path):
            moves[depth] = path[depth]
        else:
            nodes += 1
            moves[depth] = 0
            while moves[depth] == widths[depth]:
                if solved or depth == len(path):
                    return Outcome(solved, position.queens, nodes, widths[len(path)], moves[:0])
                depth -= 1
                row, column = rows[depth], position.queens[rows[depth]]
                _mark(position, row, column, False)
                _change_room(position, row, column, 1)
                moves[depth] += 1
            if spent(allowance, nodes):
                return Outcome(False, position.queens, nodes, widths[len(path)], moves[: depth + 1])
        row, column = _choose(position, lines[depth], moves[depth], _scramble(seed, depth))
        _change_room(position, row, column, -1)
        _mark(position, row, column, True)
        rows[depth] = row
        depth += 1
