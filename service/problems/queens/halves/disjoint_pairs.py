"""Counts the pairs of words, one from each of two lists, that have no bit in common.

One list is indexed in chunks of 512 words. A word is divided into 8-bit fields (see `quarters.py`).
For each value of each field, the index holds a vector of 512 bits that marks the chunk's words
which share no bit with that value. This is the method of the Four Russians. A word of the other
list is then tested against the whole chunk by one look-up for each field, and an AND of the four.

Both lists are sorted into buckets by the key, the top field of a word. The words of a chunk then
tend to have some key bits in common, and every bucket with one of those bits is skipped whole.
"""

from typing import NamedTuple

import numpy as np

from ....kernels.decorators import inline
from ....kernels.simd.arrays import aligned_zeros
from ....kernels.simd.scalars import popcount
from ....kernels.simd.shuffles import compress, first_lanes
from ....kernels.simd.vectors import Vector, lane, load, mask, splat, store
from .quarters import FIELD_BITS, FIELDS, KEY_SHIFT, Integers, field_bits, key_bits
from .quarters import LANES as WORD_LANES

LANES = 8
CHUNK = 64 * LANES
"""The words in one index. With a bit for each, a vector is one cache line."""
FIELD_VALUES = 1 << FIELD_BITS
"""Vectors in a field's table. The key's table follows those of the fields."""


class SortedWords(NamedTuple):
    """Words in buckets of equal key. The buckets of words with the tie bit come last."""

    words: Integers
    starts: Integers
    """Where each bucket begins, and where the last ends."""
    ends: Integers
    """Scratch space for sorting, by tie and key: first a count, then where the next such word
    goes."""


class BitIndex(NamedTuple):
    """The index of one chunk."""

    tables: Integers
    """For each field and value, the vector of the chunk's words that share no bit with it."""
    planes: Integers
    """For each bit, the vector of the chunk's words that lack it."""
    key_bits: int
    field_bits: int


def new_sorted(side: int, most: int) -> SortedWords:
    buckets = 2 << key_bits(side)
    return SortedWords(*(np.zeros(size, dtype=np.int64) for size in (most, buckets + 1, buckets)))


def new_index(side: int) -> BitIndex:
    vectors = FIELDS * FIELD_VALUES + (1 << key_bits(side))
    tables, planes = aligned_zeros(vectors * LANES, np.int64), aligned_zeros(64 * LANES, np.int64)
    return BitIndex(tables, planes, key_bits(side), field_bits(side))


@inline
def _gray(bucket: int) -> int:
    """Return a bucket's key.

    Buckets are in Gray code order, where neighbours differ in one bit, so that the words of a chunk
    have as many key bits in common as possible.
    """
    return bucket ^ bucket >> 1


@inline
def sort_by_key(words: Integers, target: SortedWords) -> None:
    """Sort words by counting. Unsigned indices spare Numba's test for a negative one."""
    ordered, starts, ends = target
    tie = len(ends) // 2
    if tie == 1:  # There is no key, so two passes of vectors do.
        end = 0
        for bucket in range(2):
            for at in range(0, len(words), WORD_LANES):
                some = load(words, at, WORD_LANES)
                kept = mask(some >> KEY_SHIFT == bucket) & first_lanes(len(words) - at, WORD_LANES)
                store(ordered, end, compress(some, kept))
                end += popcount(kept)
            starts[bucket + 1] = end
        return
    ends[:] = 0
    for word in words:
        ends[np.uint64(word >> KEY_SHIFT)] += 1
    for bucket in range(len(ends)):
        key = bucket & tie | _gray(bucket & ~tie)
        starts[bucket + 1] = starts[bucket] + ends[key]
        ends[key] = starts[bucket]
    for word in words:
        at = ends[np.uint64(word >> KEY_SHIFT)]
        ordered[np.uint64(at)] = word
        ends[np.uint64(word >> KEY_SHIFT)] = at + 1


@inline
def _transpose(planes: Integers) -> None:
    """Transpose a square of 64×64 bits in each lane, by swapping ever smaller corners."""
    width, low = 32, 0xFFFFFFFF
    while width:
        for corner in range(0, 64, 2 * width):
            for row in range(corner, corner + width):
                upper = load(planes, row * LANES, LANES)
                lower = load(planes, (row + width) * LANES, LANES)
                swapped = (upper >> width ^ lower) & low
                store(planes, row * LANES, upper ^ swapped << width)
                store(planes, (row + width) * LANES, lower ^ swapped)
        width >>= 1
        low ^= low << width


@inline
def build_index(index: BitIndex, chunk: Integers) -> None:
    """Index a chunk. A short one is padded with words of all ones, which pair with nothing."""
    for at in range(len(chunk)):
        index.planes[at] = ~chunk[at]
    index.planes[len(chunk) :] = 0
    _transpose(index.planes)
    for field in range(FIELDS + 1):
        table = index.tables[field * FIELD_VALUES * LANES :]
        store(table, 0, splat(np.int64(-1), LANES))
        for bit in range(index.field_bits if field < FIELDS else index.key_bits):
            lacking = load(index.planes, (field * FIELD_BITS + bit) * LANES, LANES)
            for value in range(1 << bit):
                without = load(table, value * LANES, LANES)
                store(table, (value + (1 << bit)) * LANES, without & lacking)


@inline
def _count_bits(vector: Vector) -> int:
    bits = 0
    for at in range(LANES):
        bits += popcount(lane(vector, at))
    return bits


@inline
def count_disjoint(index: BitIndex, words: Integers, starts: Integers) -> int:
    """Count the disjoint pairs of an indexed word and a word in the buckets at `starts`."""
    count = 0
    # Few pairs are disjoint, so their bits are collected in one vector, which is counted only
    # when a bit would be set twice.
    gathered = splat(np.int64(0), LANES)
    for bucket in range(len(starts) - 1):
        by_key = load(index.tables, (FIELDS * FIELD_VALUES + _gray(bucket)) * LANES, LANES)
        if not mask(by_key != 0):
            continue
        for at in range(starts[bucket], starts[bucket + 1]):
            word, agreeing = words[np.uint64(at)], by_key
            for field in range(FIELDS):
                value = word >> (field * FIELD_BITS) & (FIELD_VALUES - 1)
                agreeing &= load(index.tables, (field * FIELD_VALUES + value) * LANES, LANES)
            if mask(gathered & agreeing != 0):
                count += _count_bits(gathered)
                gathered = agreeing
            else:
                gathered |= agreeing
    return count + _count_bits(gathered)
