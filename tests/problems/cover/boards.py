"""Exact covers that several tests solve."""

from itertools import product


def dominoes(rows, columns):
    """Write the tilings of a board by dominoes as a DLX text."""
    cells = [f"{r},{c}" for r, c in product(range(rows), range(columns))]
    across = (cells[at : at + 2] for at in range(len(cells)) if (at + 1) % columns)
    return "\n".join(map(" ".join, [cells, *across, *zip(cells, cells[columns:], strict=False)]))
