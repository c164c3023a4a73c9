"""Finding the genes that mutate without tossing a coin for each.

When every gene mutates with probability p, the gap before the next one that does is geometric.
Walker's alias method draws a gap in one look-up: pick a slot, and keep it or take its alias.

    a random word:  | 32 bits left for the caller | 24 bits: toss | 8 bits: slot  |
    a table entry:                                | 24 bits: odds | 8 bits: alias |
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..kernels.decorators import inline

SLOT_BITS = 8
SLOTS = 1 << SLOT_BITS
TOSSES = 1 << 24
CERTAIN = SLOTS * TOSSES
"""Probabilities are whole multiples of 1 / CERTAIN, so that no processor rounds them otherwise."""
NONE_YET = SLOTS - 1
"""The longest gap ends in no mutation. The law has no memory, so another draw carries it on."""


@lru_cache(maxsize=256)
def gap_table(probability: float) -> NDArray[np.uint32]:
    spared = CERTAIN - round(probability * CERTAIN)
    weights, tail = [], CERTAIN
    for _ in range(NONE_YET):
        longer = tail * spared // CERTAIN
        weights.append(tail - longer)
        tail = longer
    weights.append(tail)

    table = np.arange(SLOTS, dtype=np.uint32)  # A full slot is its own alias.
    light = [slot for slot in range(SLOTS) if weights[slot] < TOSSES]
    heavy = [slot for slot in range(SLOTS) if weights[slot] >= TOSSES]
    while light:
        slot, alias = light.pop(), heavy[-1]
        table[slot] = weights[slot] << SLOT_BITS | alias
        weights[alias] -= TOSSES - weights[slot]
        if weights[alias] < TOSSES:
            light.append(heavy.pop())
    return table


@inline
def gap_from(table: NDArray[np.uint32], word: np.uint64) -> int:
    """How many genes to pass over, from the low half of a random word."""
    slot = np.int64(word) & SLOTS - 1
    toss = np.int64(word) >> SLOT_BITS & TOSSES - 1
    entry = np.int64(table[np.uint64(slot)])
    return int(slot if toss < entry >> SLOT_BITS else entry & SLOTS - 1)
