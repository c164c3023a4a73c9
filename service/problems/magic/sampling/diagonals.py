"""Counts the pairs of diagonals in squares whose rows and columns all have the magic sum.

A *path* is one cell from each row and each column. Some order of the rows and columns makes two
paths the diagonals if their cells are the corners of rectangles, apart from one shared cell at an
odd order. Which paths pair up depends only on the order, so they are listed once.

BATCH squares are tested together, one in each lane of a vector and then in each bit of a word:

    cells[cell]   byte i is that cell's number in square i
    magic[path]   bit i is set if the path has the magic sum in square i
"""

from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import kernel
from ....kernels.simd.scalars import popcount
from ....kernels.simd.vectors import load, mask, splat
from .rows import Squares

BATCH = 64


class Paths(NamedTuple):
    cells: NDArray[np.uint8]
    """For each of the n! paths, its cell in each row."""
    partners: NDArray[np.uint16]
    """For each path in turn, the later paths that it pairs with."""
    starts: NDArray[np.uint32]
    """Where each path's partners start, and lastly where they end."""


@cache
def paths_of(order: int) -> Paths:
    columns, rows = np.array(list(permutations(range(order)))), np.arange(order)
    # A path's partner has the same columns, swapped within pairs of rows.
    undoes_itself = (np.take_along_axis(columns, columns, axis=1) == rows).all(axis=1)
    pairings = columns[undoes_itself & ((columns == rows).sum(axis=1) == order % 2)]
    # Read as numbers in base n, the paths are in ascending order.
    places = order ** rows[::-1]
    codes = columns @ places
    partners = np.column_stack(
        [np.searchsorted(codes, columns @ places[swap]).astype(np.uint16) for swap in pairings]
    )
    later = partners > np.arange(len(columns))[:, None]
    starts = np.append(0, later.sum(axis=1).cumsum())
    return Paths(
        (rows * order + columns).astype(np.uint8), partners[later], starts.astype(np.uint32)
    )


@kernel
def count_diagonals(squares: Squares, order: int, paths: Paths) -> int:
    """Count the pairs of paths that could be the diagonals, in all of `squares` together."""
    cells = np.zeros((order * order, BATCH), dtype=np.uint8)
    magic = np.empty(len(paths.cells), dtype=np.int64)
    # Bytes wrap at 256. No path's sum is 256 away from the magic sum, so none matches by mistake.
    target = np.uint8(order * (order * order + 1) // 2)
    finds = 0
    for first in range(0, len(squares), BATCH):
        batch = squares[first : first + BATCH]
        for index in range(len(batch)):
            for cell in range(order * order):
                cells[cell, index] = batch[index, cell]
        filled_lanes = ~(-2 << len(batch) - 1)

        for path in range(len(magic)):
            sums = splat(np.uint8(0), BATCH)
            for row in range(order):
                sums += load(cells, paths.cells[path, row] * BATCH, BATCH)
            magic[path] = mask(sums == target) & filled_lanes

        for path in range(len(magic)):
            if magic[path]:
                for at in range(paths.starts[path], paths.starts[path + 1]):
                    finds += popcount(magic[path] & magic[paths.partners[at]])
    return finds
