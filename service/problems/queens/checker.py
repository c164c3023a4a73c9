"""Checks a solution against the rules, using no code of the searches."""

from collections.abc import Iterable

from ...contract.cells import Cell, cell_name
from ...contract.tree import Solution


def clash(queens: Iterable[Cell]) -> str | None:
    """Name two queens that attack each other, if there are any."""
    holders: dict[tuple[str, int], Cell] = {}
    for row, column in queens:
        lines = {
            "row": row,
            "column": column,
            "rising diagonal": row + column,
            "falling diagonal": row - column,
        }
        for line in lines.items():
            if line in holders:
                return f"{cell_name(*holders[line])} and {cell_name(row, column)} share a {line[0]}"
            holders[line] = row, column
    return None


def fault(n: int, givens: Iterable[Cell], solution: Solution) -> str | None:
    """Say what is wrong with a solution, or return None."""
    if len(solution) != n:
        return f"it has {len(solution)} rows, not {n}"
    for row, column in enumerate(solution, 1):
        if not isinstance(column, int) or not 1 <= column <= n:
            return f"row {row} has its queen in column {column}, off the board"
    for row, column in givens:
        if solution[row] != column + 1:
            return f"the given queen on {cell_name(row, column)} is missing"
    return clash((row, column - 1) for row, column in enumerate(solution))
