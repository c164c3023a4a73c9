"""Turns trails into grids of step numbers, and supports filtering and drawing those grids."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...contract import pictures
from ...contract.cells import Entry, grid_images
from ...contract.tree import Block, Solution
from .board import Chessboard, Tours
from .checker import is_jump, route


def numbered(tours: Tours, trails: Block) -> Block:
    """Turn each trail into a grid. A cycle is numbered from the start that was asked for."""
    board = tours.board
    steps = np.empty(trails.shape, np.min_scalar_type(board.area))
    np.put_along_axis(steps, trails, np.arange(1, board.area + 1, dtype=steps.dtype), axis=1)
    grids = steps.reshape(-1, board.rows, board.columns)
    return _from_square(grids, tours.start or 0) if tours.closed else grids


def _from_square(cycles: Block, square: int) -> Block:
    """Renumber cycles into their standard form, so that each has just one grid.

    Step 1 is on `square`. Of the two directions, take the one that puts step 2 before the last step
    in reading order.
    """
    area = cycles.shape[1] * cycles.shape[2]
    steps = cycles.reshape(-1, area).astype(np.int32)
    steps = (steps - steps[:, [square]]) % area
    backwards = (steps == 1).argmax(axis=1) > steps.argmax(axis=1)
    steps[backwards] = -steps[backwards] % area
    grids: Block = (steps + 1).astype(cycles.dtype).reshape(cycles.shape)
    return grids


def images(tours: Tours, grids: Block) -> Iterator[Block]:
    """Yield the grids under each rotation and reflection, with cycles in their standard form."""
    for image in grid_images(grids):
        yield _from_square(image, 0) if tours.closed else image


def are_closed(board: Chessboard, grids: Block) -> NDArray[np.bool_]:
    """Tell which tours are complete, and end a knight's move from where they began."""
    steps = grids.reshape(-1, board.area)
    first, last = (steps == 1).argmax(axis=1), steps.argmax(axis=1)
    closed: NDArray[np.bool_] = (board.neighbours[first] == last[:, None]).any(axis=1)
    closed &= steps.min(axis=1) > 0
    return closed


def entry(board: Chessboard, name: str) -> Entry:
    return Entry(divmod(board.square(name), board.columns))


def picture(grid: Solution, *, given_start: bool) -> pictures.Board:
    cells = route(grid)
    givens = frozenset(cells[:1] if given_start else ())
    if all(map(all, grid)) and is_jump(cells[-1], cells[0]):
        cells.append(cells[0])
    steps = [[str(step or "") for step in row] for row in grid]
    return pictures.Board(steps, givens, chequered=True, route=tuple(cells))
