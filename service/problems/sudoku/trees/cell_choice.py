"""Chooses the cell in which to guess.

It takes a cell with the fewest candidates. A tie goes to the cell with the most influence: the one
that shares candidates with the most peers, counting nearly decided peers more. A guess there is
likely to set off the longest chain of deductions.

Unlike in `deduction.py`, a vector here holds WIDTH consecutive cells of a single grid. The grid is
padded with zeros to a whole number of vectors.
"""

from functools import cache

import numpy as np

from ....kernels.decorators import inline
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.vectors import load, mask, splat, store, total
from ..grid import MOST_DIGITS, units
from .deduction import Words, without_lowest, without_lowest_few

WIDTH = 16
PAIR_WEIGHT, TRIPLE_WEIGHT, OTHER_WEIGHT = 4, 2, 1
"""How much a peer adds to a cell's influence, if the peer has at most two candidates, three, or
more."""


def padded(cells: int) -> int:
    return -(-cells // WIDTH) * WIDTH


@cache
def peer_table(side: int) -> Words:
    """Make a padded grid for each cell, with all bits set in its peers and 0 elsewhere."""
    peers = np.zeros((side * side, padded(side * side)), np.uint16)
    for unit in units(side):
        peers[np.ix_(unit, unit)] = 0xFFFF
    np.fill_diagonal(peers, 0)
    return peers


@inline
def count_open(grids: Words, start: int, size: int) -> int:
    """Count the open cells of the grid that begins at `grids[start]`."""
    cells = 0
    for at in range(0, size, WIDTH):
        cells += popcount(mask(without_lowest(load(grids, start + at, WIDTH)) != 0))
    return cells


@inline
def choose_cell(grids: Words, start: int, peers: Words, weights: Words) -> int:
    """Choose a cell of the grid at `start`, which must have an open one. `weights` is scratch."""
    size = peers.shape[1]
    _weigh(grids, start, size, weights)
    best = best_score = -1
    for candidates in range(2, MOST_DIGITS + 1):
        for at in range(0, size, WIDTH):
            last = without_lowest_few(load(grids, start + at, WIDTH), candidates - 1)
            tied = mask((last != 0) & (without_lowest(last) == 0))
            while tied:
                cell = at + trailing_zeros(tied)
                tied &= tied - 1
                score = _influence(grids, start, cell, peers, weights)
                if score > best_score:
                    best, best_score = cell, score
        if best >= 0:
            break
    return best


@inline
def _weigh(grids: Words, start: int, size: int, weights: Words) -> None:
    """Fill `weights` with each cell's weight as a peer."""
    for at in range(0, size, WIDTH):
        beyond_two = without_lowest_few(load(grids, start + at, WIDTH), 2)
        weight = splat(np.uint16(OTHER_WEIGHT), WIDTH)
        weight += (without_lowest(beyond_two) == 0) & (TRIPLE_WEIGHT - OTHER_WEIGHT)
        weight += (beyond_two == 0) & (PAIR_WEIGHT - TRIPLE_WEIGHT)
        store(weights, at, weight)


@inline
def _influence(grids: Words, start: int, cell: int, peers: Words, weights: Words) -> int:
    """Return the total weight of a cell's peers that share a candidate with it."""
    size = peers.shape[1]
    digits = splat(grids[start + cell], WIDTH)
    scores = splat(np.uint16(0), WIDTH)
    for at in range(0, size, WIDTH):
        shared = digits & load(grids, start + at, WIDTH) & load(peers, cell * size + at, WIDTH)
        scores += (shared != 0) & load(weights, at, WIDTH)
    return total(scores)
