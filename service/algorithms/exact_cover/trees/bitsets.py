"""Builds the tables of the fast search, and runs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.random import PCG64

from ....contract.tree import Allowance
from ..matrix import NO_COLOUR, Integers, Matrix, starts_of
from . import lane_counts, scores
from .bitset_kernel import search
from .lane_counts import ROWS_PER_WORD, Lanes
from .live_options import AT, COLUMNS, SIZE, SPARE_SIZE, BitSets, Unsigned, Words
from .memo import Memo
from .scores import CLOSED, Scores
from .walker import ITEM, Stopped, Walker

OWN_ROWS_BYTES = 8 << 20
"""If a row for each option fits in this, a move reads one row, and not one for each item."""


class BitsetWalker(Walker):
    def __init__(self, matrix: Matrix, *, in_lanes: bool, sweeps: bool) -> None:
        """The matrix has its plain items first."""
        super().__init__(matrix, COLUMNS)
        levels, words = 2 * len(self.walk.frames) + 1, _words(matrix)
        plain, indexes = int(matrix.is_plain.sum()), np.arange(len(matrix.names))
        indexes[plain:] += _padded(plain) - plain
        root = self.walk.frames[0]
        root[[ITEM, SIZE]], root[[AT, SPARE_SIZE]] = (indexes[matrix.degrees.argmin()], words), -1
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
    items, options = matrix.items[is_primary], matrix.owners[is_primary]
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
    """`BitSets.conflicts`, `row_starts` and `rows`. There is a row for each item, then for each
    item in each of its colours, and then perhaps for each option."""
    items, words, owners = int(indexes[-1]) + 1, _words(matrix), matrix.owners
    entries, is_coloured = indexes[matrix.items], matrix.colours != NO_COLOUR
    coloured = entries[is_coloured] << 32 | matrix.colours[is_coloured]
    uses, use = np.unique(coloured, return_inverse=True)
    rows, starts, shared = entries.copy(), matrix.starts, items + len(uses)
    rows[is_coloured] = items + use
    has_own_rows = matrix.options * words * 8 <= OWN_ROWS_BYTES
    table = np.zeros((shared + matrix.options * has_own_rows + 1, words), np.int64)
    _set_bits(table, entries, owners)
    _set_bits(table, rows[is_coloured], owners[is_coloured])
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
