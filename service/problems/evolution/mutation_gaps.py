"""Finding the genes that mutate without tossing a coin for each.

When every gene mutates with probability p, the gap before the next one that does is geometric.
Walker's alias method draws a gap in one look-up: pick a bucket, and keep it or take its alias.

    a random word:  | 32 bits left for the caller | 24 bits: toss | 8 bits: bucket  |
    a table packed:                                | 24 bits: odds | 8 bits: alias |
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline

BUCKET_BITS = 8
BUCKETS = 1 << BUCKET_BITS
TOSSES = 1 << 24
CERTAIN = BUCKETS * TOSSES
"""Probabilities are whole multiples of 1 / CERTAIN, so that no processor rounds them otherwise."""
NO_MUTATION = BUCKETS - 1
"""The longest gap ends in no mutation. The law has no memory, so another draw carries it on."""


@lru_cache(maxsize=256)
def gap_table(probability: float) -> NDArray[np.uint32]:
    spared = CERTAIN - round(probability * CERTAIN)
    weights, tail = [], CERTAIN
    for _ in range(NO_MUTATION):
        longer = tail * spared // CERTAIN
        weights.append(tail - longer)
        tail = longer
    weights.append(tail)

    table = np.arange(BUCKETS, dtype=np.uint32)  # A full bucket is its own alias.
    light = [bucket for bucket in range(BUCKETS) if weights[bucket] < TOSSES]
    heavy = [bucket for bucket in range(BUCKETS) if weights[bucket] >= TOSSES]
    while light:
        bucket, alias = light.pop(), heavy[-1]
        table[bucket] = weights[bucket] << BUCKET_BITS | alias
        weights[alias] -= TOSSES - weights[bucket]
        if weights[alias] < TOSSES:
            light.append(heavy.pop())
    return table


@inline
def gap_from(table: NDArray[np.uint32], word: np.uint64) -> int:
    """How many genes to pass over, from the low half of a random word."""
    bucket = np.int64(word) & BUCKETS - 1
    toss = np.int64(word) >> BUCKET_BITS & TOSSES - 1
    packed = np.int64(table[np.uint64(bucket)])
    return int(bucket if toss < packed >> BUCKET_BITS else packed & BUCKETS - 1)
