"""Picks the genes that mutate, without drawing a random number for every gene.

When each gene mutates with probability p, the gap between one mutation and the next follows a
geometric distribution. So it is enough to draw the gaps.

Walker's alias method draws a gap with one table look-up. The table has 256 equally likely buckets.
Bucket i holds a threshold and an alias. It gives the gap i if a random toss is below the threshold,
and otherwise the gap that the alias names.

    a random word:  | 32 bits left for the caller | 24 bits: toss      | 8 bits: bucket |
    a bucket:                                     | 24 bits: threshold | 8 bits: alias  |
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...kernels.decorators import inline

BUCKET_BITS = 8
BUCKETS = 1 << BUCKET_BITS
TOSSES = 1 << 24
CERTAIN = BUCKETS * TOSSES
"""The integer that stands for probability 1. Integer arithmetic is the same on every processor."""
NO_MUTATION = BUCKETS - 1
"""The largest gap means: skip this many genes, mutate none, and draw again. That is exact, because
the geometric distribution has no memory."""


@lru_cache(maxsize=256)
def gap_table(probability: float) -> NDArray[np.uint32]:
    """Build the alias table for this probability of mutation per gene."""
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
    """Draw the number of genes to skip, using the low 32 bits of a random word."""
    bucket = np.int64(word) & BUCKETS - 1
    toss = np.int64(word) >> BUCKET_BITS & TOSSES - 1
    packed = np.int64(table[np.uint64(bucket)])
    return int(bucket if toss < packed >> BUCKET_BITS else packed & BUCKETS - 1)
