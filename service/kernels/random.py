"""Generates random numbers in kernels. A seed gives the same ones on any processor and release.

The generator is Blackman and Vigna's xoshiro256++, seeded by SplitMix64 as they advise. Both use
only integer arithmetic. Importing this module imports Numba.
"""

import numpy as np
from numpy.typing import NDArray

from .decorators import inline

Rng = NDArray[np.uint64]
"""A generator's whole state, which `tolist()` turns into plain integers for a checkpoint."""

STATE_WORDS = 4


@inline
def seeded(seed: int) -> Rng:
    """Make a generator from any seed in 0 .. 2**63 - 1."""
    rng = np.empty(STATE_WORDS, np.uint64)
    reseed(rng, seed)
    return rng


@inline
def reseed(rng: Rng, seed: int) -> None:
    """Fill a state from a seed. Neighbouring seeds give unrelated states."""
    counter = np.uint64(seed)
    for index in range(len(rng)):
        counter += np.uint64(0x9E3779B97F4A7C15)
        rng[index] = mix(counter)


@inline
def mix(word: np.uint64) -> np.uint64:
    """Scramble a word as SplitMix64 does, so that each bit of the result depends on every bit."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def rotated(word: np.uint64, bits: int) -> np.uint64:
    return (word << np.uint64(bits)) | (word >> np.uint64(64 - bits))


@inline
def draw(rng: Rng) -> np.uint64:
    """Return the next 64 random bits."""
    a, b, c, d = rng[0], rng[1], rng[2], rng[3]
    rng[0] = a ^ b ^ d
    rng[1] = a ^ b ^ c
    rng[2] = a ^ c ^ (b << np.uint64(17))
    rng[3] = rotated(b ^ d, 45)
    word: np.uint64 = rotated(a + d, 23) + a
    return word


@inline
def below(rng: Rng, bound: int) -> int:
    """Draw a number from 0 to `bound` - 1, for a bound of up to 2**32.

    It scales 32 random bits and never draws again, so each probability is within 2**-32 of uniform.
    """
    return int(np.int64((draw(rng) >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32)))
