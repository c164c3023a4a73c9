"""Checks a square against the rules, and tests its properties, using no code of the searches."""

import numpy as np
from numpy.typing import NDArray

from ...contract.cells import Cell, cell_name
from ...contract.tree import Block, Solution


def fault(square: Solution, order: int, givens: dict[Cell, int]) -> str | None:
    """Say what is wrong with a square, or return None."""
    side = range(order)
    if len(square) != order or any(not isinstance(r, list) or len(r) != order for r in square):
        return f"it is not {order} rows of {order} numbers"
    if missing := set(range(1, order * order + 1)).difference(*square):
        return f"it lacks {min(missing)}"
    sums = {
        **{f"row {i + 1}": sum(square[i]) for i in side},
        **{f"column {i + 1}": sum(row[i] for row in square) for i in side},
        "the main diagonal": sum(square[i][i] for i in side),
        "the antidiagonal": sum(square[i][-1 - i] for i in side),
    }
    target = sum(range(1, order * order + 1)) // order
    for name, total in sums.items():
        if total != target:
            return f"{name} adds up to {total}, not {target}"
    for (row, column), number in givens.items():
        if square[row][column] != number:
            return f"{cell_name(row, column)} is {square[row][column]}, not the given {number}"
    return None


def pandiagonal(squares: Block) -> NDArray[np.bool_]:
    """Tell whether the diagonals that wrap round the edges have the magic sum too."""
    order = squares.shape[1]
    rows, starts = np.ogrid[:order, :order]
    columns = np.hstack([starts + rows, starts - rows]) % order
    sums = squares[:, rows, columns].sum(axis=1, dtype=np.int16)
    return np.asarray((sums == order * (order * order + 1) // 2).all(axis=1))


def associative(squares: Block) -> NDArray[np.bool_]:
    """Tell whether every two cells opposite each other through the centre add up to n² + 1."""
    order = squares.shape[1]
    return np.asarray((squares + squares[:, ::-1, ::-1] == order * order + 1).all(axis=(1, 2)))
