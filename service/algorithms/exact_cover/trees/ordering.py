"""Puts the items in an order of their own, so that the order in the file matters little.

Two items are neighbours if an option has both. The frontier is the items that are not yet in the
order, but have a neighbour that is. Each step takes the item that adds least to the frontier. On a
board, that goes from one corner along the longer side, and leaves the pieces for last.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..matrix import Matrix

MOST_ORDERED = 6_000
MOST_PAIRS = 400_000_000
"""The most items, and pairs of entries, that are ordered. A larger file keeps its own order."""


class Ordering(NamedTuple):
    items: NDArray[np.int64]
    """The plain items, then the other primary ones, then the secondary ones."""
    frontier: int
    """The greatest size that the frontier reaches."""


def order_items(matrix: Matrix) -> Ordering:
    size, longest = len(matrix.names), int(np.diff(matrix.starts).max(initial=0))
    if size > MOST_ORDERED or longest * len(matrix.items) > MOST_PAIRS:
        order, frontier = np.arange(size), size
    else:
        order, frontier = _order_greedily(matrix, _neighbours(matrix, longest))
    kinds = np.concatenate([~matrix.is_plain, np.full(size - matrix.primaries, 2)])
    return Ordering(order[np.argsort(kinds[order], kind="stable")], frontier)


def _neighbours(matrix: Matrix, longest: int) -> NDArray[np.bool_]:
    items, option_of = matrix.items, matrix.option_of
    found = np.eye(len(matrix.names), dtype=np.bool_)
    for distance in range(1, longest):
        together = option_of[distance:] == option_of[:-distance]
        found[items[distance:][together], items[:-distance][together]] = True
    return found | found.T


def _order_greedily(matrix: Matrix, neighbours: NDArray[np.bool_]) -> tuple[NDArray[np.int64], int]:
    size, primaries = len(neighbours), matrix.primaries
    reached_at, is_waiting = np.full(size, size), np.ones(primaries, np.bool_)
    unreached = neighbours[:primaries].sum(axis=1)
    order, frontier, widest = [], 0, 0
    for step in range(primaries):
        # Between equals it takes the one that has been longest in the frontier.
        costs = (unreached * (size + 1) + reached_at[:primaries]).astype(np.float64)
        item = int(np.argmin(np.where(is_waiting, costs, np.inf)))
        order.append(item)
        is_waiting[item] = False
        new = np.flatnonzero(neighbours[item] & (reached_at == size))
        reached_at[new] = step
        unreached -= neighbours[new, :primaries].sum(axis=0)
        frontier += len(new) - 1
        widest = max(widest, frontier)
    secondary = primaries + np.argsort(reached_at[primaries:], kind="stable")
    return np.concatenate([order, secondary]), widest
