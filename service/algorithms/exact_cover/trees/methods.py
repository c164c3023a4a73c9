"""The trees of an exact cover, and which suits a problem. Nothing here depends on the machine."""

from typing import TYPE_CHECKING

import numpy as np

from ....contract import clock
from ..dlx_file import DlxFile
from ..matrix import NO_COLOUR, Matrix

if TYPE_CHECKING:  # It imports Numba, which submitting a job does not need.
    from .walker import Walker

WITH_BIT_SETS = LANES, FEWEST, SWEEP = "lanes-1", "fewest-1", "sweep-1"
LINKS, TEXTBOOK = "links-1", "textbook-1"
TREES = *WITH_BIT_SETS, LINKS, TEXTBOOK
MOST_BIT_SET_BYTES = 600 * 10**6
WIDEST_SWEEP = 64
"""The widest frontier for `sweep-1`, the tree that takes the items in order.

That tree makes more moves, and pays only if subproblems recur. They do where the frontier is
narrow, both in itself and beside the whole.
"""
MOST_IN_LANES = 100_000
SCORE_BITS = 30
"""The bits of a score that hold an item's index and its number of options together."""


def choose_tree(file: DlxFile, strategy: str) -> str:
    if strategy == "textbook":
        return TEXTBOOK
    if not _fits_bit_sets(file.matrix):
        return LINKS
    if file.ordering.frontier <= min(WIDEST_SWEEP, file.matrix.primaries // 4):
        return SWEEP
    return LANES if _suits_lanes(file.matrix) else FEWEST


def _suits_lanes(matrix: Matrix) -> bool:
    """Tell whether the items are plain and few enough to be counted in vectors.

    A second vector pays only for long options, whose items are slow to count one by one.
    """
    if not matrix.is_plain.all() or not 0 < matrix.options <= MOST_IN_LANES:
        return False
    return matrix.primaries <= (128 if matrix.primaries_by_option.mean() >= 5 else 64)


def _fits_bit_sets(matrix: Matrix) -> bool:
    is_coloured = matrix.colours != NO_COLOUR
    uses = matrix.items[is_coloured].astype(np.int64) << 32 | matrix.colours[is_coloured]
    rows, words = len(matrix.names) + len(np.unique(uses)), matrix.options // 64 + 1
    size = 8 * rows * words + 2 * matrix.most_moves * (12 * words + 4 * matrix.primaries)
    bits = matrix.primaries.bit_length() + int(matrix.counts.max() + 1).bit_length()
    return size <= MOST_BIT_SET_BYTES and bits <= SCORE_BITS


def matrix_for(name: str, file: DlxFile) -> Matrix:
    return file.matrix.in_order(file.ordering.items) if name in WITH_BIT_SETS else file.matrix


def walker_for(name: str, matrix: Matrix) -> "Walker":
    clock.suspend()  # Loading the kernels is not part of the search.
    try:
        from .bitsets import BitsetWalker
        from .links import LinksWalker
    finally:
        clock.resume()
    if name in WITH_BIT_SETS:
        return BitsetWalker(matrix, in_lanes=name == LANES, sweeps=name == SWEEP)
    return LinksWalker(matrix, is_textbook=name == TEXTBOOK)
