"""Checks that a string of cells is a valid puzzle.

It must have the right number of cells, only symbols that suit its size, and no digit given twice in
a unit. The last test is separate, so that NumPy can make it on thousands of puzzles at once.
"""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from ....contract.cells import cell_name
from ....contract.problem import Instance
from ..grid import BLANK, LETTERS, MOST_DIGITS, SIDES, SYMBOLS, digit_rows, units

OTHER_SIDES = 6, 8, 10, 12, 15, 20, 25, 36, 49
"""The sides of sudokus that people have, but that are not supported."""


def not_supported(side: int) -> str:
    return f"{side}×{side} sudokus are not supported: only 4×4, 9×9 and 16×16 are"


def is_lettered(cells: str) -> bool:
    """Tell whether the digits are A to P. With none past G, they are taken for 10 to 16."""
    used = set(cells.upper()) - {BLANK, "0"}
    return used <= set(LETTERS) and not used <= set(SYMBOLS)


def to_instance(cells: str, line: int) -> Instance:
    """Convert cells to the stored form. If their number or a symbol is wrong, set `error`."""
    if len(cells) not in SIDES:
        error = f"the puzzle has {len(cells)} cells, but a sudoku has 16, 81 or 256"
        if (side := isqrt(len(cells))) in OTHER_SIDES and side * side == len(cells):
            error = f"the puzzle has {len(cells)} cells, and {not_supported(side)}"
        return Instance("", line, error=error)
    side = SIDES[len(cells)]
    if side == MOST_DIGITS and is_lettered(cells):
        return Instance(cells.replace("0", BLANK).lower(), line)
    if foreign := cells.lstrip(SYMBOLS[: side + 1] + "0"):
        place = cell_name(*divmod(len(cells) - len(foreign), side))
        error = f"{place} is {foreign[0]!r}, which is no digit of a {side}×{side} sudoku"
        return Instance("", line, error=error)
    # 0 usually means a blank. In a 16×16 puzzle without G it is a hex digit, if blanks have
    # another symbol or if it occurs exactly 16 times, as it does in a full grid.
    if side == 16 and "G" not in cells and (BLANK in cells or cells.count("0") == side):
        return Instance(cells, line)
    if side == 16 and "0" in cells and BLANK in cells:
        error = "the puzzle has blanks, 0 and G: write its digits as 0 to F, or as 1 to G"
        return Instance("", line, error=error)
    return Instance(cells.replace("0", BLANK), line)


def clashes(puzzles: Sequence[str]) -> dict[int, str]:
    """Find the puzzles that give a digit twice in a unit. Return a message for each, by index.

    The puzzles must all be of one size.
    """
    side = SIDES[len(puzzles[0])]
    cells = np.ascontiguousarray(digit_rows(puzzles).T)
    bits = ((np.uint32(1) << cells) >> 1)[units(side)]
    # Each given is one bit. A unit's sum differs from its bitwise OR only if a bit is repeated.
    twice = bits.sum(axis=1, dtype=np.uint32) != np.bitwise_or.reduce(bits, axis=1)
    return {
        index: _name_clash(puzzles[index], int(twice[:, index].argmax()))
        for index in np.flatnonzero(twice.any(axis=0)).tolist()
    }


def _name_clash(puzzle: str, unit: int) -> str:
    side = SIDES[len(puzzle)]
    cells = units(side)[unit].tolist()
    givens = "".join(puzzle[cell] for cell in cells)
    digit = next(given for given in givens if given != BLANK and givens.count(given) > 1)
    one, other, *_ = (cell_name(*divmod(cell, side)) for cell in cells if puzzle[cell] == digit)
    unit_type = ("row", "column", "box")[unit // side]
    return f"{one} and {other} are both {digit.upper()}, in one {unit_type}"
