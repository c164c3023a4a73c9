"""The stored form of a puzzle, the geometry of a grid, and the moves that fill it.

A puzzle is stored as text, with one character for each cell in reading order. `.` is a blank, and A
to F are 10 to 15. A 16×16 puzzle writes 16 as G, or as 0 if the user wrote it in hexadecimal. If
the user wrote its digits as A to P, they are stored as a to p.

    given       a digit that the puzzle supplies
    unit        a row, a column or a box
    peers       the other cells of a cell's three units
    candidates  the digits that a cell may still hold
    open cell   a cell with more than one candidate

In every tree, a move places a digit in a cell, and is encoded as `cell * 16 + digit - 1`.
"""

from collections.abc import Sequence
from functools import cache
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from ...contract.cells import cell_name
from ...contract.pictures import Board
from ...contract.tree import Path, Solution, Tree

Integers = NDArray[np.int64]
Grids = NDArray[np.uint8]
"""Digits in reading order, with 0 for a blank: one grid, or many with one in each row."""

BLANK = "."
SYMBOLS = BLANK + "123456789ABCDEFG"
SIDES = {16: 4, 81: 9, 256: 16}
"""The side of a grid, by its number of cells."""
MOST_DIGITS = 16
LETTERS = "ABCDEFGHIJKLMNOP"
_DIGITS = bytes.maketrans(
    f"{SYMBOLS}0{LETTERS.lower()}".encode(),
    bytes([*range(len(SYMBOLS)), MOST_DIGITS, *range(1, MOST_DIGITS + 1)]),
)


def digits(data: str) -> list[int]:
    """Return each cell's digit, and 0 for a blank."""
    return list(data.encode().translate(_DIGITS))


def digit_rows(puzzles: Sequence[str]) -> Grids:
    """Return the `digits` of several puzzles of one size, with a puzzle in each row."""
    joined = bytearray("".join(puzzles), "ascii").translate(_DIGITS)
    return np.frombuffer(joined, np.uint8).reshape(len(puzzles), -1)


@cache
def units(side: int) -> Integers:
    """Return the cells of each row, then of each column, then of each box."""
    box = isqrt(side)
    rows = np.arange(side * side, dtype=np.int64).reshape(side, side)
    boxes = rows.reshape(box, box, box, box).swapaxes(1, 2).reshape(side, side)
    return np.concatenate([rows, rows.T, boxes])


@cache
def cell_units(side: int) -> Integers:
    """Return the row, the column and the box of each cell, as indices of `units`."""
    return units(side).ravel().argsort(kind="stable").reshape(-1, 3) // side


def symbols(data: str) -> str:
    """Return the character that this puzzle uses for each digit. Index 0 is the blank."""
    if data.islower():
        return BLANK + LETTERS
    return SYMBOLS.replace("G", "0") if "0" in data else SYMBOLS


def picture(data: str, solution: Solution) -> Board:
    """Draw a filled grid in the puzzle's own symbols, with its givens marked."""
    side = SIDES[len(data)]
    written = symbols(data)
    return Board(
        cells=[[written[digit] if digit else "" for digit in row] for row in solution],
        givens=frozenset(divmod(cell, side) for cell, given in enumerate(data) if given != BLANK),
        box=isqrt(side),
    )


def encode(cell: int, digit: int) -> int:
    return cell * MOST_DIGITS + digit - 1


def decode(move: int) -> tuple[int, int]:
    cell, rest = divmod(move, MOST_DIGITS)
    return cell, rest + 1


class PlacementTree(Tree):
    """The base of the trees, all of whose moves place digits."""

    def __init__(self, puzzle: str) -> None:
        self.side = SIDES[len(puzzle)]
        self.symbols = symbols(puzzle)
        self.givens: Grids = digit_rows([puzzle])[0]

    def grid(self, placements: Path) -> Grids:
        """Return the givens with these moves made: a digit for each cell, and 0 for a blank."""
        grid = self.givens.copy()
        for cell, digit in map(decode, placements):
            grid[cell] = digit
        return grid

    def label(self, path: Path) -> str:
        cell, digit = decode(path[-1])
        return f"{cell_name(*divmod(cell, self.side))}={self.symbols[digit]}"
