"""Checks a tour in plain Python, sharing no code with the searches."""

from itertools import pairwise

from ...contract.cells import Cell, cell_name
from ...contract.tree import Solution


def route(grid: Solution) -> list[Cell]:
    """Return the visited cells in order. A 0 is a cell that was not visited."""
    steps = ((step, (r, c)) for r, row in enumerate(grid) for c, step in enumerate(row) if step)
    return [cell for _, cell in sorted(steps)]


def is_jump(here: Cell, there: Cell) -> bool:
    return abs((here[0] - there[0]) * (here[1] - there[1])) == 2


def squares_reached(grid: Solution) -> int:
    """Count the squares visited by following steps 1, 2, 3… until one is no legal jump."""
    cells = route(grid)
    for step, (row, column) in enumerate(cells):
        if grid[row][column] != step + 1 or (step and not is_jump(cells[step - 1], cells[step])):
            return step
    return len(cells)


def fault(grid: Solution, shape: tuple[int, int], start: Cell | None, closed: bool) -> str | None:
    """Say why a grid is not a tour of the wanted sort, or return None."""
    rows, columns = shape
    if len(grid) != rows or any(not isinstance(row, list) or len(row) != columns for row in grid):
        return f"it is not {rows} rows of {columns} numbers"
    if sorted(step for row in grid for step in row) != list(range(1, rows * columns + 1)):
        return f"it does not hold each step from 1 to {rows * columns} once"
    cells = route(grid)
    for here, there in pairwise(cells):
        if not is_jump(here, there):
            return f"{cell_name(*here)} to {cell_name(*there)} is not a knight's move"
    if start is not None and cells[0] != start:
        return f"it starts on {cell_name(*cells[0])}, not on {cell_name(*start)}"
    if closed and not is_jump(cells[-1], cells[0]):
        return f"it is not closed: {cell_name(*cells[-1])} is no knight's move from the start"
    return None
