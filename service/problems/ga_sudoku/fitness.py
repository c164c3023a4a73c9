"""Defines the fitness functions in plain Python, so that they can check the kernels' figures."""

from math import isqrt

from ...contract.tree import Solution

WEIGHTS = {
    "rows-cols": (1, 1, 0),
    "rows-cols-boxes": (1, 1, 1),
    "rows-boxes": (1, 0, 1),
    "weighted": (2, 2, 1),
}
"""What a distinct digit is worth in a row, in a column and in a box."""


def scores(grid: Solution) -> tuple[int, int, int]:
    """Count the distinct digits in each unit. Return the totals for rows, columns and boxes."""
    box = isqrt(len(grid))
    cells = [(r, c, digit) for r, row in enumerate(grid) for c, digit in enumerate(row)]
    return (
        len({(r, digit) for r, _, digit in cells}),
        len({(c, digit) for _, c, digit in cells}),
        len({(r // box, c // box, digit) for r, c, digit in cells}),
    )


def fitness(name: str, grid: Solution) -> int:
    return sum(weight * score for weight, score in zip(WEIGHTS[name], scores(grid), strict=True))
