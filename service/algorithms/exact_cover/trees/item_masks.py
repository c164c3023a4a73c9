"""Makes moves where every item is plain and has few options: a bit mask says which are live.

    an item's mask:  | its first option | its second | … | unused | 1 while the item is open |

The masks have 16, 32 or 64 bits, and lie side by side in vectors. A move clears bits by a row that
was worked out beforehand, and counting the bits then gives every item's degree. That needs no jump,
so a run of forced moves is quick.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import PCG64
from numpy.typing import DTypeLike, NDArray

from ....kernels.decorators import borrowing
from ....kernels.random import mix
from ....kernels.simd.arrays import aligned_zeros
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.vectors import least, load, mask, popcounts, select, splat, store, total
from ..matrix import Integers, Matrix
from .live_options import KEY_HIGH, KEY_LOW, PENDING, Words, padded
from .walker import CHOSEN, DEGREE, ITEM, NEXT, SOLVED, STOP, Walk

LANES = 32
WORDS = 8
MOST_BYTES = 2048
"""The size of all the masks from which counting the options one by one is quicker."""
INDEX_BITS, DEGREE_BITS = 9, 7
"""The parts of an item's score, which has its degree above its index. The lowest is branched on."""
CLOSED = (1 << DEGREE_BITS) - 1
"""The degree of a closed item: its number of bits less one, which wraps round."""

Masks = NDArray[np.unsignedinteger[Any]]


class ItemMasks(NamedTuple):
    masks: Masks
    """For each level, each item's mask."""
    kept_bits: Masks
    """For each option, the bits of the masks that are kept when it is chosen."""
    live: Words
    kept_options: Words
    """`masks` and `kept_bits` as bit sets of all options, which are quicker to hash."""
    options: Integers
    """For each item, the option that each of its bits stands for."""
    indexes: NDArray[np.uint16]
    salts: NDArray[np.uint64]
    sweeps: bool
    """Whether to branch on the first open item, unless a move is forced."""

    @classmethod
    def of(cls, matrix: Matrix, conflicts: Words, levels: int, *, sweeps: bool) -> Self:
        """Build the tables. `conflicts` has, for each option, a bit set of those it rules out."""
        items, bits, kind = (
            padded(matrix.primaries, LANES),
            _bits(matrix),
            f"u{_bits(matrix) // 8}",
        )
        entries = np.flatnonzero(matrix.items < matrix.primaries)
        entries = entries[np.argsort(matrix.items[entries], kind="stable")]
        item_of, option_of = matrix.items[entries], matrix.option_of[entries]
        bit_of = np.arange(len(entries)) - np.searchsorted(item_of, item_of)
        options = np.zeros((items, bits), np.int32)
        options[item_of, bit_of] = option_of

        # Conflicts are mutual, so the row of a bit's option tells which moves keep that bit.
        spared = np.unpackbits(~conflicts.view(np.uint8), 1, matrix.options, "little").astype(kind)
        masks, kept = _aligned(levels, items, kind), np.zeros((items, matrix.options), kind)
        kept[: matrix.primaries] = masks[0, : matrix.primaries] = 1 << bits - 1
        kept[item_of, option_of] = 0
        for bit in range(matrix.counts.max()):
            having = np.flatnonzero(matrix.counts > bit)
            kept[having] |= spared[options[having, bit]] << bit
            masks[0, having] |= 1 << bit
        kept_bits = _aligned(matrix.options, items, kind)
        kept_bits[:] = kept.T

        words = padded(conflicts.shape[1], WORDS)
        live, kept_options = (_aligned(rows, words, np.int64) for rows in (levels, matrix.options))
        live[0], kept_options[:, : conflicts.shape[1]] = -1, ~conflicts
        indexes, salts = np.arange(items, dtype=np.uint16), PCG64(0).random_raw((2, words))
        return cls(masks, kept_bits, live, kept_options, options, indexes, salts, sweeps)


def suit(matrix: Matrix) -> bool:
    """Tell whether masks can hold a problem, and are the quickest way to search it."""
    bits, items = _bits(matrix), padded(matrix.primaries, LANES)
    fits = bits <= 64 and items <= 1 << INDEX_BITS and items * bits <= 8 * MOST_BYTES
    return bool(fits and matrix.options and matrix.is_plain.all())


def _bits(matrix: Matrix) -> int:
    return max(16, 1 << int(matrix.counts.max()).bit_length())


def _aligned(rows: int, columns: int, kind: DTypeLike) -> NDArray[Any]:
    return aligned_zeros(rows * columns, kind).reshape(rows, columns)


@borrowing
def skip_to(state: ItemMasks, frame: Words, level: np.uint64, move: int) -> None:
    """Make this the next move of a node on the current path."""
    pending = np.int64(state.masks[level, frame[ITEM]])
    for _ in range(move):
        pending &= pending - 1
    frame[NEXT], frame[PENDING] = move, pending


@borrowing
def descend(state: ItemMasks, walk: Walk, level: np.uint64) -> int:
    """Make the next move and the forced ones after it. Return how many moves that is."""
    source, target = level, level + np.uint64(1)
    frame, child = walk.frames[level], walk.frames[target]
    item, pending, chosen = np.uint64(frame[ITEM]), frame[PENDING], frame[CHOSEN]
    frame[NEXT], frame[PENDING] = frame[NEXT] + 1, pending & pending - 1
    while True:
        option = state.options[item, np.uint64(trailing_zeros(pending))]
        walk.chosen[np.uint64(chosen)] = option
        best = _choose(state, source, target, np.uint64(np.uint32(option)))
        item, degree = np.uint64(best & (1 << INDEX_BITS) - 1), best >> INDEX_BITS
        source, pending, chosen = target, np.int64(state.masks[target, item]), chosen + 1
        if degree != 1:
            break
    if state.sweeps and 1 < degree < CLOSED:
        item, degree = _first_open(state, target)
        pending = np.int64(state.masks[target, item])
    child[ITEM], child[CHOSEN], child[NEXT], child[PENDING] = item, chosen, 0, pending
    child[DEGREE] = child[STOP] = SOLVED if degree == CLOSED else degree
    return int(chosen - frame[CHOSEN])


@borrowing
def set_key(state: ItemMasks, frame: Words, level: np.uint64) -> None:
    """Hash a node's live options."""
    low = high = splat(np.uint64(0), WORDS)
    at = 0
    while at < state.live.shape[1]:
        bits = load(state.live[level], at, WORDS)
        low += mix(bits ^ load(state.salts[0], at, WORDS))
        high += mix(bits ^ load(state.salts[1], at, WORDS))
        at += WORDS
    frame[KEY_LOW], frame[KEY_HIGH] = total(low), total(high)


@borrowing
def _choose(state: ItemMasks, source: np.uint64, target: np.uint64, option: np.uint64) -> int:
    """Make a move into the target level, and return the lowest score there."""
    old, new, kept = state.masks[source], state.masks[target], state.kept_bits[option]
    lowest = splat(np.uint16(0xFFFF), LANES)
    at = 0
    while at < len(old):
        masks = load(old, at, LANES) & load(kept, at, LANES)
        store(new, at, masks)
        scores = popcounts(masks) - 1 << INDEX_BITS | load(state.indexes, at, LANES)
        lowest = select(scores < lowest, scores, lowest)
        at += LANES
    at = 0
    while at < state.live.shape[1]:
        live = load(state.live[source], at, WORDS) & load(state.kept_options[option], at, WORDS)
        store(state.live[target], at, live)
        at += WORDS
    return least(lowest)


@borrowing
def _first_open(state: ItemMasks, level: np.uint64) -> tuple[np.uint64, int]:
    """Return the first item that is open, and its degree. There must be one."""
    for at in range(0, state.masks.shape[1], LANES):
        are_open = mask(load(state.masks[level], at, LANES) != 0)
        if are_open:
            break
    item = np.uint64(at + trailing_zeros(are_open))
    return item, popcount(np.uint64(state.masks[level, item])) - 1
