"""Whether cells make a puzzle: their number, their symbols, and givens that clash."""

from collections.abc import Sequence
from itertools import combinations
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from ..cells import cell_name
from ..problem import Instance
from .grid import BLANK, SIDES, SYMBOLS, digit_rows, units
from .lines import ROUNDED


def spell(cells: str, line: int) -> Instance:
    """The cells in their stored form, or the reason why they are no puzzle."""
    if ROUNDED.fullmatch(cells):
        error = f"a spreadsheet has rounded the puzzle to {cells}: format its column as text"
        return Instance("", line, error=error)
    if len(cells) not in SIDES:
        error = f"the puzzle has {len(cells)} cells, but a sudoku has 16, 81 or 256"
        return Instance("", line, error=error)
    side = SIDES[len(cells)]
    if strangers := cells.lstrip(SYMBOLS[: side + 1] + "0"):
        place = cell_name(*divmod(len(cells) - len(strangers), side))
        error = f"{place} is {strangers[0]!r}, which is no digit of a {side}×{side} sudoku"
        return Instance("", line, error=error)
    if side == 16 and "G" not in cells and (BLANK in cells or cells.count("0") == side):
        return Instance(cells, line)
    if side == 16 and "0" in cells and BLANK in cells:
        error = "the puzzle has dots, 0 and G: write its digits as 0 to F, or as 1 to G"
        return Instance("", line, error=error)
    return Instance(cells.replace("0", BLANK), line)


def clashing(puzzles: Sequence[str]) -> NDArray[np.intp]:
    """Which of these puzzles, all of one size, give a digit twice in a unit."""
    cells = np.ascontiguousarray(digit_rows(puzzles).T)
    bits = ((np.uint32(1) << cells) >> 1)[units(SIDES[len(cells)])]
    # Bits add up to their union unless one comes twice.
    twice = bits.sum(axis=1, dtype=np.uint32) != np.bitwise_or.reduce(bits, axis=1)
    return np.flatnonzero(twice.any(axis=0))


def clash(data: str) -> str | None:
    """Name two equal givens of one unit, if there are any."""
    side = isqrt(len(data))
    for index, unit in enumerate(units(side).tolist()):
        for one, other in combinations((cell for cell in unit if data[cell] != BLANK), 2):
            if data[one] == data[other]:
                names = " and ".join(cell_name(*divmod(cell, side)) for cell in (one, other))
                kind = ("row", "column", "box")[index // side]
                return f"{names} are both {data[one]}, in one {kind}"
    return None
