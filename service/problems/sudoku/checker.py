"""Checks a solution against the rules of sudoku, without using any of the searches."""

from math import isqrt

from ...contract.cells import cell_name
from ...contract.tree import Solution
from .grid import digits


def fault(data: str, solution: Solution) -> str | None:
    """Say why a list of rows does not solve the puzzle, or return None if it does."""
    side = isqrt(len(data))
    if len(solution) != side or any(
        not isinstance(row, list) or len(row) != side for row in solution
    ):
        return f"it is not {side} rows of {side} digits"
    for cell, given in enumerate(digits(data)):
        row, column = divmod(cell, side)
        if given and solution[row][column] != given:
            return f"{cell_name(row, column)} is {solution[row][column]}, but {given} was given"
    box = isqrt(side)
    boxes = [
        [digit for row in solution[top : top + box] for digit in row[left : left + box]]
        for top in range(0, side, box)
        for left in range(0, side, box)
    ]
    wanted = set(range(1, side + 1))
    columns = list(zip(*solution, strict=True))
    for unit_type, units in ("row", solution), ("column", columns), ("box", boxes):
        for number, unit in enumerate(units, 1):
            if missing := wanted.difference(unit):
                return f"{unit_type} {number} has no {min(missing)}"
    return None
