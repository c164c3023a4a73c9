"""Counting the disjoint pairs of two lists of words, hundreds of pairs at a step.

A block of one list becomes a sieve. For each value of each field it holds a vector with one bit
for every word of the block, set where that word is disjoint from the value (the method of the Four
Russians). A word of the other list then meets the whole block in one look-up a field.

Both lists are sorted by key. So the words of a block share some of their key's bits, and all the
words that have any of those bits are passed over together.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.decorators import inline
from ..kernels.simd.scalars import popcount
from ..kernels.simd.vectors import Vector, lane, load, mask, splat, store
from .quarters import FIELD_BITS, FIELDS, KEY_SHIFT, Integers, field_bits, key_bits

LANES = 8
BLOCK = 64 * LANES
"""Words in a sieve. A vector is then one cache line."""
FIELD_VALUES = 1 << FIELD_BITS
"""Vectors in a field's table. The key's table follows those of the fields."""


class Sorted(NamedTuple):
    words: Integers
    starts: Integers
    """Where each run of one key begins, and where the last ends. Tied words come last."""
    ends: Integers
    """By tie and key: a tally, and then where the next such word goes."""


class Sieve(NamedTuple):
    tables: Integers
    planes: Integers
    """For each bit, the vector of the block's words that lack it."""
    key_bits: int
    field_bits: int


def new_sorted(side: int, most: int) -> Sorted:
    runs = 2 << key_bits(side)
    return Sorted(*(np.zeros(size, dtype=np.int64) for size in (most, runs + 1, runs)))


def new_sieve(side: int) -> Sieve:
    tables = _aligned(FIELDS * FIELD_VALUES + (1 << key_bits(side)))
    return Sieve(tables, _aligned(64), key_bits(side), field_bits(side))


def _aligned(vectors: int) -> Integers:
    """Room for vectors, none of which straddles two cache lines."""
    memory = np.empty((vectors + 1) * LANES, dtype=np.int64)
    return memory[-memory.ctypes.data // memory.itemsize % LANES :][: vectors * LANES]


@inline
def _gray(run: int) -> int:
    """The key of a run. Neighbours differ in one bit, so a block that spans them loses just one."""
    return run ^ run >> 1


@inline
def sort_by_key(words: Integers, target: Sorted) -> None:
    """A counting sort. Unsigned indices spare Numba's test for a negative one."""
    ordered, starts, ends = target
    tie = len(ends) // 2
    ends[:] = 0
    for word in words:
        ends[np.uint64(word >> KEY_SHIFT)] += 1
    for run in range(len(ends)):
        key = run & tie | _gray(run & ~tie)
        starts[run + 1] = starts[run] + ends[key]
        ends[key] = starts[run]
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
def sift(sieve: Sieve, block: Integers) -> None:
    """Make the sieve that of a block. An empty place has every bit, and so agrees with no word."""
    for at in range(len(block)):
        sieve.planes[at] = ~block[at]
    sieve.planes[len(block) :] = 0
    _transpose(sieve.planes)
    for field in range(FIELDS + 1):
        table = sieve.tables[field * FIELD_VALUES * LANES :]
        store(table, 0, splat(np.int64(-1), LANES))
        for bit in range(sieve.field_bits if field < FIELDS else sieve.key_bits):
            lacking = load(sieve.planes, (field * FIELD_BITS + bit) * LANES, LANES)
            for value in range(1 << bit):
                without = load(table, value * LANES, LANES)
                store(table, (value + (1 << bit)) * LANES, without & lacking)


@inline
def _bits(vector: Vector) -> int:
    bits = 0
    for index in range(LANES):
        bits += popcount(lane(vector, index))
    return bits


@inline
def count_disjoint(sieve: Sieve, words: Integers, starts: Integers) -> int:
    """Count the disjoint pairs of a word of the sieve's block and a word of these runs."""
    count = 0
    # Few pairs agree, so their bits are gathered, and counted only when one would be set twice.
    gathered = splat(np.int64(0), LANES)
    for run in range(len(starts) - 1):
        by_key = load(sieve.tables, (FIELDS * FIELD_VALUES + _gray(run)) * LANES, LANES)
        if not mask(by_key != 0):
            continue
        for at in range(starts[run], starts[run + 1]):
            word, agreeing = words[np.uint64(at)], by_key
            for field in range(FIELDS):
                value = word >> (field * FIELD_BITS) & (FIELD_VALUES - 1)
                agreeing &= load(sieve.tables, (field * FIELD_VALUES + value) * LANES, LANES)
            if mask(gathered & agreeing != 0):
                count += _bits(gathered)
                gathered = agreeing
            else:
                gathered |= agreeing
    return count + _bits(gathered)
