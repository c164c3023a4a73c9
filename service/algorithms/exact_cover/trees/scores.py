"""Makes moves in any problem, by keeping a score for each primary item. The lowest is branched on.

    | closed: 1 bit | how many live options it has | its index: `index_bits` |

A level's row of scores has three parts. Only the first is searched in vectors.

    | plain items, padded | items with a multiplicity | how many more options each of those takes |
"""

from typing import NamedTuple

import numpy as np

from ....kernels.decorators import borrowing
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.vectors import least, load, select, splat, store
from .live_options import AT, PENDING, SIZE, SPARE_SIZE, BitSets, Unsigned, Words
from .walker import DEGREE, ITEM, NO_OPTION, SOLVED

LANES = 8
CLOSED = 1 << 31
MANY_CHILDREN = 16
"""The degree from which a node rules out its item's options once, in a spare level, to save each
child from doing so."""


class Scores(NamedTuple):
    rows: Unsigned
    """A row of scores for each level."""
    item_starts: Unsigned
    items: Unsigned
    """For each option, its primary items."""
    masks: Unsigned
    """Two rows: all bits of the scores, and all but the numbers of live options."""
    slack: Unsigned
    """For each item with a multiplicity, how many of its options it can do without."""
    plain: int
    """The number of plain items, with their padding."""
    index_bits: int
    sweeps: bool
    """Whether to branch on the first open item, unless a move is forced."""


@borrowing
def choose_by_scores(
    sets: BitSets, scores: Scores, frame: Words, source: np.uint64, target: np.uint64, option: int
) -> tuple[int, int, int]:
    """Make a move into the target level. Return its size, its item and that item's degree."""
    size, row = frame[SIZE], frame[ITEM]
    if frame[DEGREE] >= MANY_CHILDREN and row < scores.plain:
        spare = source + np.uint64(len(scores.rows) // 2)
        if frame[SPARE_SIZE] < 0:
            frame[SPARE_SIZE] = _rule_out(sets, scores, size, source, spare, np.uint64(row))
        source, size = spare, frame[SPARE_SIZE]
    if option != NO_OPTION:
        row = _conflicts(sets, scores, frame, size, source, option)
    size = _rule_out(sets, scores, size, source, target, np.uint64(row))
    _cover(scores, scores.rows[target], frame[ITEM], option)
    item, degree = _best_item(scores, scores.rows[target])
    return size, item, degree


@borrowing
def _conflicts(
    sets: BitSets, scores: Scores, frame: Words, size: int, level: np.uint64, option: int
) -> int:
    """Return a row of the options that this move rules out. Only its live words are valid."""
    first, last = sets.row_starts[np.uint64(option)], sets.row_starts[np.uint64(option + 1)]
    multiples, scratch = len(scores.slack), len(sets.conflicts) - 1
    if last - first == 1 and frame[ITEM] < scores.plain:
        return int(np.int64(sets.rows[first]))
    words, ruled_out = sets.words[level, :size], sets.conflicts[scratch]
    for word in words:
        ruled_out[word] = 0
    for row in sets.rows[first:last]:
        is_multiple = scores.plain <= row < scores.plain + multiples
        if not is_multiple or scores.rows[level, row + multiples] == 1:
            for word in words:
                ruled_out[word] |= sets.conflicts[row, word]
    if frame[ITEM] >= scores.plain:  # Its options are chosen in order, so that no set comes twice.
        for word in words[: frame[AT]]:
            ruled_out[word] |= sets.conflicts[frame[ITEM], word]
        ruled_out[option >> 6] |= sets.conflicts[frame[ITEM], option >> 6] & ~frame[PENDING]
    return scratch


@borrowing
def _rule_out(
    sets: BitSets, scores: Scores, size: int, source: np.uint64, target: np.uint64, row: np.uint64
) -> int:
    """Copy a level, less the options of a row of conflicts. Return the number of words kept."""
    words, bits, scratch = sets.words, sets.bits, np.uint64(len(sets.words) - 1)
    live = lost = np.uint64(0)
    surplus = 0
    for at in range(np.uint64(size)):
        word = words[source, at]
        gone = bits[source, at] & sets.conflicts[row, word]
        left = bits[source, at] ^ gone
        words[target, live], bits[target, live] = word, left
        words[scratch, lost], bits[scratch, lost] = word, gone
        live += np.uint64(left != 0)
        lost += np.uint64(gone != 0)
        surplus += popcount(left) - popcount(gone)
    # Count the live options afresh, or take away the lost ones if those are fewer.
    afresh, new, one = surplus <= 0, scores.rows[target], 1 << scores.index_bits
    if afresh or source != target:
        old, kept = scores.rows[source], scores.masks[int(afresh)]
        for at in range(0, len(new), LANES):
            store(new, at, load(old, at, LANES) & load(kept, at, LANES))
    changed, change = (target, one) if afresh else (scratch, -one)
    for at in range(live if afresh else lost):
        base, options = np.uint64(64) * words[changed, at], bits[changed, at]
        while options:
            option = base + np.uint64(trailing_zeros(options))
            options &= options - 1
            entry, end = scores.item_starts[option], scores.item_starts[option + np.uint64(1)]
            while entry != end:
                new[scores.items[entry]] += change
                entry += np.uint32(1)
    return int(np.int64(live))


@borrowing
def _cover(scores: Scores, row: Unsigned, branch: int, option: int) -> None:
    if option == NO_OPTION:
        row[branch] |= CLOSED
        return
    starts, multiples = scores.item_starts, len(scores.slack)
    for entry in range(starts[np.uint64(option)], starts[np.uint64(option + 1)]):
        item = scores.items[entry]
        if item >= scores.plain:
            row[item + multiples] -= 1
        if item < scores.plain or row[item + multiples] == 0:
            row[item] |= CLOSED


@borrowing
def _best_item(scores: Scores, row: Unsigned) -> tuple[int, int]:
    """Return the item to branch on and its degree, which is SOLVED if no item is open."""
    shift, multiples = scores.index_bits, len(scores.slack)
    index = (1 << shift) - 1
    lowest = earliest = splat(np.uint32(CLOSED), LANES)
    for at in range(0, scores.plain, LANES):
        some = load(row, at, LANES)
        lowest = select(some < lowest, some, lowest)
        some &= CLOSED | index
        earliest = select(some < earliest, some, earliest)
    best = least(lowest)
    for item in range(scores.plain, scores.plain + multiples):
        live = row[item] >> shift
        needed = max(0, np.int32(row[item + multiples] - scores.slack[item - scores.plain]))
        if row[item] < CLOSED and (live or needed):
            best = min(best, max(0, live + 1 - needed) << shift | item)
    if best >= CLOSED:
        return 0, SOLVED
    if scores.sweeps and best >> shift > 1 and least(earliest) < CLOSED:
        best = int(np.int64(row[least(earliest)]))
    return best & index, best >> shift
