"""Whether cells make a puzzle: their number, their symbols, and givens that clash."""

from collections.abc import Sequence

import numpy as np

from ..contract.cells import cell_name
from ..contract.problem import Instance
from .grid import BLANK, SIDES, SYMBOLS, digit_rows, units


def to_instance(cells: str, line: int) -> Instance:
    """The cells in their stored form, or the reason why they are no puzzle."""
    if len(cells) not in SIDES:
        error = f"the puzzle has {len(cells)} cells, but a sudoku has 16, 81 or 256"
        return Instance("", line, error=error)
    side = SIDES[len(cells)]
    if foreign := cells.lstrip(SYMBOLS[: side + 1] + "0"):
        place = cell_name(*divmod(len(cells) - len(foreign), side))
        error = f"{place} is {foreign[0]!r}, which is no digit of a {side}×{side} sudoku"
        return Instance("", line, error=error)
    # 0 is a hex digit when blanks are written otherwise, or when it completes a full grid.
    if side == 16 and "G" not in cells and (BLANK in cells or cells.count("0") == side):
        return Instance(cells, line)
    if side == 16 and "0" in cells and BLANK in cells:
        error = "the puzzle has blanks, 0 and G: write its digits as 0 to F, or as 1 to G"
        return Instance("", line, error=error)
    return Instance(cells.replace("0", BLANK), line)


def clashes(puzzles: Sequence[str]) -> dict[int, str]:
    """For those puzzles, all of one size, that give a digit twice in a unit: where they do."""
    side = SIDES[len(puzzles[0])]
    cells = np.ascontiguousarray(digit_rows(puzzles).T)
    bits = ((np.uint32(1) << cells) >> 1)[units(side)]
    # Bits add up to their union unless one comes twice.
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
    return f"{one} and {other} are both {digit}, in one {unit_type}"
