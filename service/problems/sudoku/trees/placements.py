"""Defines the moves that both trees share.

A move places a digit in a cell, and is encoded as `cell * 16 + digit - 1`.
"""

from ....contract.cells import cell_name
from ....contract.tree import Path, Tree
from ..grid import MOST_DIGITS, SIDES, Grids, digit_rows, symbols


def encode(cell: int, digit: int) -> int:
    return cell * MOST_DIGITS + digit - 1


def decode(move: int) -> tuple[int, int]:
    cell, rest = divmod(move, MOST_DIGITS)
    return cell, rest + 1


class PlacementTree(Tree):
    def __init__(self, puzzle: str) -> None:
        self.side = SIDES[len(puzzle)]
        self.symbols = symbols(puzzle)
        self.givens: Grids = digit_rows([puzzle])[0]

    def grid(self, placements: Path) -> Grids:
        """The givens with these moves made: a digit for each cell, and 0 for a blank."""
        grid = self.givens.copy()
        for cell, digit in map(decode, placements):
            grid[cell] = digit
        return grid

    def label(self, path: Path) -> str:
        cell, digit = decode(path[-1])
        return f"{cell_name(*divmod(cell, self.side))}={self.symbols[digit]}"
