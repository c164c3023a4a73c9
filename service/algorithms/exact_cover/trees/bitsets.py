"""Makes moves in bit sets of the live options, for the trees `lanes-1`, `fewest-1` and `sweep-1`.

This file builds the tables, and makes a move with the forced ones after it.
"""

import numpy as np
from numpy.random import PCG64
from numpy.typing import NDArray

from ....kernels.decorators import borrowing
from ....kernels.random import mix
from ..matrix import NO_COLOUR, Integers, Matrix, starts_of
from . import lane_counts, scores
from .lane_counts import ROWS_PER_WORD, Lanes, choose_in_lanes
from .live_options import (
    AT,
    KEY_HIGH,
    KEY_LOW,
    SIZE,
    SPARE_SIZE,
    BitSets,
    Unsigned,
    Words,
    advance,
    padded,
    rewind,
)
from .memo import Memo
from .scores import CLOSED, Scores, choose_by_scores
from .walker import CHOSEN, DEGREE, ITEM, NEXT, NO_OPTION, STOP, Walk

OWN_ROWS_BYTES = 8 << 20
"""The memory allowed for a row for each option, so that a move reads one row and not one for each
of its items."""
ONE = np.uint64(1)
"""The step between levels. They are unsigned, which spares each index a test for being negative."""


def build_state(
    matrix: Matrix, walk: Walk, *, in_lanes: bool, sweeps: bool
) -> tuple[BitSets, Lanes | None, Scores | None]:
    """Build the tables and the root's frame, from a matrix that has its plain items first."""
    levels, words = 2 * len(walk.frames) + 1, _words(matrix)
    plain, indexes = int(matrix.is_plain.sum()), np.arange(len(matrix.names))
    indexes[plain:] += padded(plain, scores.LANES) - plain
    root = walk.frames[0]
    root[ITEM], root[SIZE] = indexes[matrix.degrees.argmin()], words
    root[AT] = root[SPARE_SIZE] = -1
    sets = BitSets(
        np.zeros((levels, words), np.uint32),
        np.zeros((levels, words), np.int64),
        *_conflicts(matrix, indexes),
    )
    sets.words[0], sets.bits[0] = np.arange(words), -1
    sets.bits[0, -1] = (1 << matrix.options % 64) - 1
    if in_lanes:
        return sets, _lanes(matrix, levels), None
    return sets, None, _scores(matrix, indexes, levels, sweeps)


def conflicts_by_option(matrix: Matrix) -> Words | None:
    """Return a bit set of the options that each one rules out, or None if that is too large."""
    if not _has_own_rows(matrix):
        return None
    table, _, _ = _conflicts(matrix, np.arange(len(matrix.names)))
    return table[-1 - matrix.options : -1]


def salts_for(matrix: Matrix) -> NDArray[np.uint64]:
    """Draw two random words for each word of options, and for each item with a multiplicity."""
    return PCG64(0).random_raw((_words(matrix) + int((~matrix.is_plain).sum()), 2))


def _has_own_rows(matrix: Matrix) -> bool:
    return 0 < matrix.options * _words(matrix) * 8 <= OWN_ROWS_BYTES


def _words(matrix: Matrix) -> int:
    return matrix.options // 64 + 1


def _lanes(matrix: Matrix, levels: int) -> Lanes:
    width, is_primary = lane_counts.LANES, matrix.items < matrix.primaries
    closed = np.zeros((levels, padded(matrix.primaries, width)), np.uint8)
    closed[0, matrix.primaries :] = 255
    members = np.zeros((closed.shape[1] // width, _words(matrix) * ROWS_PER_WORD, width), np.uint8)
    items, options = matrix.items[is_primary], matrix.option_of[is_primary]
    members[items // width, options + options // 64, items % width] = 1
    return Lanes(members, closed)


def _scores(matrix: Matrix, indexes: Words, levels: int, sweeps: bool) -> Scores:
    primary, is_multiple = indexes[: matrix.primaries], ~matrix.is_plain
    multiples, index_bits = int(is_multiple.sum()), int(primary[-1]).bit_length()
    plain = padded(matrix.primaries - multiples, scores.LANES)
    rows = np.zeros((levels, padded(plain + 2 * multiples, scores.LANES)), np.uint32)
    rows[0] = CLOSED
    rows[0, primary] = matrix.counts << index_bits | primary
    rows[0, primary[is_multiple] + multiples] = matrix.high[is_multiple]
    masks = np.full((2, rows.shape[1]), 2**32 - 1, np.uint32)
    masks[1, primary] = CLOSED | (1 << index_bits) - 1
    is_primary = matrix.items < matrix.primaries
    return Scores(
        rows,
        matrix.starts_among(is_primary).astype(np.uint32),
        indexes[matrix.items[is_primary]].astype(np.uint32),
        masks,
        (matrix.high - matrix.low)[is_multiple].astype(np.uint32),
        plain,
        index_bits,
        sweeps,
    )


def _conflicts(matrix: Matrix, indexes: Words) -> tuple[Words, Unsigned, Unsigned]:
    """Build `BitSets.conflicts`, `row_starts` and `rows`.

    There is a row for each item, then for each item in each of its colours, and then perhaps for
    each option.
    """
    items, words, option_of = int(indexes[-1]) + 1, _words(matrix), matrix.option_of
    entries, is_coloured = indexes[matrix.items], matrix.colours != NO_COLOUR
    coloured = entries[is_coloured] << 32 | matrix.colours[is_coloured]
    uses, use = np.unique(coloured, return_inverse=True)
    rows, starts, shared = entries.copy(), matrix.starts, items + len(uses)
    rows[is_coloured] = items + use
    own_rows = matrix.options if _has_own_rows(matrix) else 0
    table = np.zeros((shared + own_rows + 1, words), np.int64)
    _set_bits(table, entries, option_of)
    _set_bits(table, rows[is_coloured], option_of[is_coloured])
    for row, item in enumerate((uses >> 32).tolist(), items):
        table[row] ^= table[item]  # The options that have the item, but not in this colour.
    if own_rows:
        # An item with a multiplicity rules out its options only when it is full, so it stays apart.
        is_apart = np.isin(matrix.items, np.flatnonzero(~matrix.is_plain))
        joined, lengths = np.where(is_apart, -1, rows), np.diff(starts)  # The last row is empty.
        for place in range(lengths.max()):
            longer = np.flatnonzero(lengths > place)
            table[shared + longer] |= table[joined[starts[longer] + place]]
        starts = matrix.starts_among(is_apart)
        rows = np.insert(rows[is_apart], starts[:-1], shared + np.arange(matrix.options))
        starts = starts_of(np.diff(starts) + 1)
    return table, starts.astype(np.uint32), rows.astype(np.uint32)


def _set_bits(table: Words, rows: Words, options: Integers) -> None:
    places = rows * table.shape[1] + (options >> 6)
    np.bitwise_or.at(table.reshape(-1), places, np.int64(1) << (options & 63))


@borrowing
def skip_to(sets: BitSets, frame: Words, level: np.uint64, move: int) -> None:
    """Make this the next move of a node on the current path."""
    if move < frame[NEXT]:
        rewind(frame)
    while frame[NEXT] < move:
        advance(sets, frame, level)


@borrowing
def descend(
    sets: BitSets,
    lanes: Lanes | None,
    scores: Scores | None,
    walk: Walk,
    level: np.uint64,
) -> int:
    """Make the next move and the forced ones after it. Return how many moves that is."""
    source, target, steps = level, level + ONE, 0
    child, chosen = walk.frames[target], walk.frames[level, CHOSEN]
    while True:
        frame = walk.frames[source]
        option = advance(sets, frame, source)
        walk.chosen[np.uint64(chosen)] = option
        chosen += option != NO_OPTION
        if lanes is not None:
            size, item, degree = choose_in_lanes(sets, lanes, frame, source, target, option)
        if scores is not None:
            size, item, degree = choose_by_scores(sets, scores, frame, source, target, option)
        child[SIZE], child[ITEM], child[CHOSEN] = size, item, chosen
        child[DEGREE] = child[STOP] = degree
        rewind(child)
        source, steps = target, steps + 1
        if degree != 1:
            return steps


@borrowing
def set_key(
    sets: BitSets, scores: Scores | None, memo: Memo, frame: Words, level: np.uint64
) -> None:
    """Hash a node: its live options, and what the items with a multiplicity still take.

    The open items need no mention, as each is in a live option.
    """
    low = high = np.uint64(0)
    for at in range(np.uint64(frame[SIZE])):
        word, bits = sets.words[level, at], np.uint64(sets.bits[level, at])
        low += mix(bits ^ memo.salts[word, 0])
        high += mix(bits ^ memo.salts[word, 1])
    if scores is not None:
        row, multiples = scores.rows[level, scores.plain :], len(scores.slack)
        for item in range(multiples):
            if row[item] < CLOSED and row[item] >> scores.index_bits:
                takes, salts = np.uint64(row[multiples + item]), memo.salts[-1 - item]
                low += mix(takes ^ salts[0])
                high += mix(takes ^ salts[1])
    frame[KEY_LOW], frame[KEY_HIGH] = np.int64(low), np.int64(high)
