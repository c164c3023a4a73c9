"""The fast search for an exact cover, which keeps the live options in bit sets.

It goes depth first, makes forced moves in place, and remembers counts in a memo. This file builds
the tables and has the main loop. `lane_counts.py` and `scores.py` are two ways to make a move.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.random import PCG64

from ....contract.tree import Allowance
from ....kernels.decorators import borrowing, borrowing_kernel, spent
from ....kernels.random import mix
from ..matrix import NO_COLOUR, Integers, Matrix, starts_of
from . import lane_counts, scores
from .lane_counts import ROWS_PER_WORD, Lanes, choose_in_lanes
from .live_options import (
    AT,
    BEGAN,
    COLUMNS,
    KEY_HIGH,
    KEY_LOW,
    SIZE,
    SPARE_SIZE,
    BitSets,
    Unsigned,
    Words,
    advance,
    rewind,
)
from .memo import Memo, add_to_parent, is_worth_a_look, overflows, recall, remember, set_total
from .scores import CLOSED, Scores, choose_by_scores
from .walker import (
    CHOSEN,
    DEGREE,
    ITEM,
    NEXT,
    NO_OPTION,
    SOLVED,
    STOP,
    Stopped,
    Walk,
    Walker,
    is_full,
    keep_solution,
)

OWN_ROWS_BYTES = 8 << 20
"""The memory allowed for a row for each option, so that a move reads one row and not one for each
of its items."""
NOT_REMEMBERED = -1
ONE = np.uint64(1)
"""The step between levels. They are unsigned, which spares each index a test for being negative."""


class BitsetWalker(Walker):
    """The walker of the trees `lanes-1`, `fewest-1` and `sweep-1`."""

    def __init__(self, matrix: Matrix, *, in_lanes: bool, sweeps: bool) -> None:
        """Build the tables from a matrix that has its plain items first."""
        super().__init__(matrix, COLUMNS)
        levels, words = 2 * len(self.walk.frames) + 1, _words(matrix)
        plain, indexes = int(matrix.is_plain.sum()), np.arange(len(matrix.names))
        indexes[plain:] += _padded(plain) - plain
        root = self.walk.frames[0]
        root[ITEM], root[SIZE] = indexes[matrix.degrees.argmin()], words
        root[AT] = root[SPARE_SIZE] = -1
        self._sets = sets = BitSets(
            np.zeros((levels, words), np.uint32),
            np.zeros((levels, words), np.int64),
            *_conflicts(matrix, indexes),
        )
        sets.words[0], sets.bits[0] = np.arange(words), -1
        sets.bits[0, -1] = (1 << matrix.options % 64) - 1
        self._lanes = _lanes(matrix, levels) if in_lanes else None
        self._scores = None if in_lanes else _scores(matrix, indexes, levels, sweeps)
        salts = PCG64(0).random_raw((words + matrix.primaries - plain, 2))
        self._memo = Memo.empty(levels, salts)

    def run_kernel(
        self, level: int, moves: range, allowance: Allowance, room: int, limit: float
    ) -> Stopped:
        state = self._sets, self._lanes, self._scores, self._memo, self.walk
        last, nodes, kept = search(*state, (level, moves.start, moves.stop), allowance, room, limit)
        total = self._memo.total(slice(level, last + 1))
        self._memo = self._memo.grown(int(last))
        return Stopped(int(last), nodes, total, kept)

    @contextmanager
    def afresh(self) -> Iterator[None]:
        kept = self._memo
        self._memo = Memo.empty(len(kept.totals), kept.salts)
        try:
            yield
        finally:
            self._memo = kept


def _words(matrix: Matrix) -> int:
    return matrix.options // 64 + 1


def _padded(size: int, lanes: int = scores.LANES) -> int:
    return -(-size // lanes) * lanes


def _lanes(matrix: Matrix, levels: int) -> Lanes:
    width, is_primary = lane_counts.LANES, matrix.items < matrix.primaries
    closed = np.zeros((levels, _padded(matrix.primaries, width)), np.uint8)
    closed[0, matrix.primaries :] = 255
    members = np.zeros((closed.shape[1] // width, _words(matrix) * ROWS_PER_WORD, width), np.uint8)
    items, options = matrix.items[is_primary], matrix.option_of[is_primary]
    members[items // width, options + options // 64, items % width] = 1
    return Lanes(members, closed)


def _scores(matrix: Matrix, indexes: Words, levels: int, sweeps: bool) -> Scores:
    primary, is_multiple = indexes[: matrix.primaries], ~matrix.is_plain
    multiples, index_bits = int(is_multiple.sum()), int(primary[-1]).bit_length()
    plain = _padded(matrix.primaries - multiples)
    rows = np.zeros((levels, _padded(plain + 2 * multiples)), np.uint32)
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
    has_own_rows = matrix.options * words * 8 <= OWN_ROWS_BYTES
    own_rows = matrix.options if has_own_rows else 0
    table = np.zeros((shared + own_rows + 1, words), np.int64)
    _set_bits(table, entries, option_of)
    _set_bits(table, rows[is_coloured], option_of[is_coloured])
    for row, item in enumerate((uses >> 32).tolist(), items):
        table[row] ^= table[item]  # The options that have the item, but not in this colour.
    if has_own_rows:
        # An item with a multiplicity rules out its options only when it is full, so it stays apart.
        is_apart = np.isin(matrix.items, np.flatnonzero(~matrix.is_plain))
        for option, (start, end) in enumerate(pairwise(starts.tolist()), shared):
            table[option] = np.bitwise_or.reduce(table[rows[start:end][~is_apart[start:end]]])
        starts = matrix.starts_among(is_apart)
        rows = np.insert(rows[is_apart], starts[:-1], shared + np.arange(matrix.options))
        starts = starts_of(np.diff(starts) + 1)
    return table, starts.astype(np.uint32), rows.astype(np.uint32)


def _set_bits(table: Words, rows: Words, options: Integers) -> None:
    places = rows * table.shape[1] + (options >> 6)
    np.bitwise_or.at(table.reshape(-1), places, np.int64(1) << (options & 63))


@borrowing_kernel
def search(
    sets: BitSets,
    lanes: Lanes | None,
    scores: Scores | None,
    memo: Memo,
    walk: Walk,
    bounds: tuple[int, int, int],
    allowance: Allowance,
    room: int,
    limit: float,
) -> tuple[np.uint64, int, int]:
    """Search below some moves of a node, and return the last level, the nodes and solutions kept.

    `bounds` are the node's level and the range of its moves. Either `lanes` or `scores` is None,
    and the kernel is compiled once for each.
    """
    frames, top, first = walk.frames, np.uint64(bounds[0]), bounds[1]
    if first < frames[top, NEXT]:
        rewind(frames[top])
    while frames[top, NEXT] < first:
        advance(sets, frames[top], top)
    frames[top, STOP] = bounds[2]
    set_total(memo, top, 0)
    level, nodes, steps, kept, counted = top, 0, 0, 0, 0.0
    while not overflows(memo, level):
        frame, below = frames[level], level + ONE
        if frame[NEXT] == frame[STOP]:
            if level == top:
                break
            if frame[BEGAN] != NOT_REMEMBERED:
                remember(memo, frame[KEY_LOW], frame[KEY_HIGH], steps - frame[BEGAN], level)
            add_to_parent(memo, level)
            level -= ONE
            continue
        must_return = counted >= limit or memo.stores_left[0] <= 0 or is_full(walk, kept, room)
        if nodes and (must_return or spent(allowance, nodes)):
            break
        nodes += 1
        steps += _descend(sets, lanes, scores, walk, level)
        child = frames[below]
        if child[DEGREE] == 0:
            continue
        if child[DEGREE] == SOLVED:
            set_total(memo, below, 1)
            if room:
                keep_solution(walk, kept, child[CHOSEN])
                kept += 1
        else:
            low, high = _key(sets, scores, memo, child, below)
            is_looked_up = is_worth_a_look(memo, child[CHOSEN], low)
            if not (is_looked_up and recall(memo, child[CHOSEN], low, high, below, room > 0)):
                child[KEY_LOW], child[KEY_HIGH] = low, high
                child[BEGAN] = steps if is_looked_up else NOT_REMEMBERED
                level = below
                set_total(memo, level, 0)
                continue
        counted += memo.totals[below, 0]
        add_to_parent(memo, below)
    return level, nodes, kept


@borrowing
def _descend(
    sets: BitSets, lanes: Lanes | None, scores: Scores | None, walk: Walk, level: np.uint64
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
def _key(
    sets: BitSets, scores: Scores | None, memo: Memo, frame: Words, level: np.uint64
) -> tuple[np.int64, np.int64]:
    """Hash a subproblem: its live options, and what the items with a multiplicity still take.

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
    return np.int64(low), np.int64(high)
