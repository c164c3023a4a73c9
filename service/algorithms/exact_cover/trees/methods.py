"""The trees of an exact cover, and which suits a problem. Nothing here depends on the machine."""

import numpy as np

from ..dlx_file import DlxFile
from ..matrix import NO_COLOUR, Matrix

WITH_BIT_SETS = LANES, FEWEST, SWEEP = "lanes-1", "fewest-1", "sweep-1"
WITH_LINKS = RANKED_LINKS, LINKS, TEXTBOOK = "links-2", "links-1", "textbook-1"
TREES = *WITH_BIT_SETS, *WITH_LINKS
WITH_MEMO = *WITH_BIT_SETS, RANKED_LINKS
MOST_BIT_SET_BYTES = 600 * 10**6
WIDEST_SWEEP = 64
"""The widest frontier for `sweep-1`, the tree that takes the items in order.

That tree makes more moves, and pays only if subproblems recur. They do where the frontier is
narrow, both in itself and beside the whole.
"""
MOST_IN_LANES = 100_000
FEWEST_READS_FOR_LINKS = 1250
SAMPLED_MOVES = 5
SCORE_BITS = 30
"""The bits of a score that hold an item's index and its number of options together."""


def choose_tree(file: DlxFile, strategy: str) -> str:
    if strategy == "textbook":
        return TEXTBOOK
    matrix = file.matrix
    if not _fits_bit_sets(matrix):
        return RANKED_LINKS if matrix.is_plain.all() else LINKS
    is_narrow = file.ordering.frontier <= min(WIDEST_SWEEP, matrix.primaries // 4)
    if _suits_links(matrix, is_narrow=is_narrow):
        return RANKED_LINKS
    if is_narrow:
        return SWEEP
    return LANES if _suits_lanes(matrix) else FEWEST


def _suits_links(matrix: Matrix, *, is_narrow: bool) -> bool:
    """Tell whether a move changes so little of a large problem that links beat bit sets.

    A move in bit sets reads every word and every item. A narrow problem gains far more by its sweep
    than links could save, unless its moves rule out no options of other items at all.
    """
    reads = matrix.options // 64 + matrix.primaries // 4
    if reads < FEWEST_READS_FOR_LINKS or not (matrix.options and matrix.is_plain.all()):
        return False
    sample = np.linspace(0, matrix.options - 1, SAMPLED_MOVES).astype(int)
    changes = np.mean([_entries_ruled_out(matrix, option) for option in sample])
    return bool(changes <= (0 if is_narrow else reads))


def _entries_ruled_out(matrix: Matrix, option: int) -> int:
    """Count the entries of the options that meet this one, other than in the item branched on."""
    own = matrix.items[matrix.starts[option] : matrix.starts[option + 1]]
    branch = min(own[own < matrix.primaries], key=matrix.counts.__getitem__)
    meets = np.zeros(matrix.options, np.bool_)
    meets[matrix.option_of[np.isin(matrix.items, own, kind="table")]] = True
    meets[matrix.option_of[matrix.items == branch]] = False
    return int(np.diff(matrix.starts)[meets].sum())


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
