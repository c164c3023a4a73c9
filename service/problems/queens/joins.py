"""Listing the half-boards for a top and a bottom arm, and counting the pairs that agree."""

import numpy as np

from ..compiled import inline, kernel
from ..simd.compress import compress
from ..simd.scalars import popcount
from ..simd.vectors import VECTOR_BITS, load, mask, store
from .matching import BLOCK, count_disjoint, new_sieve, sift, sort_by_key
from .quarters import EAST, KEY_SHIFT, NORTH, SOUTH, WEST, Integers, Quarters, find_shelf, side_arms

LANES = VECTOR_BITS // 64

WEIGHTS = np.array([[[8, 4], [4, 8]], [[4, 0], [0, 2]]])
"""How many solutions a pair stands for, by whether the bottom, left and right arm tie with the top.

With two highest arms a solution is met twice, and with four, four times. With three it is counted
only where the top is the middle one.
"""


@inline
def _pair_groups(longer: Integers, shorter: Integers, tie: int, halves: Integers, end: int) -> int:
    """Append the unions of the disjoint pairs of two groups. Returns the new end."""
    for at in range(0, len(longer), LANES):
        words = load(longer, at, LANES)
        inside = (1 << min(len(longer) - at, LANES)) - 1
        marked = words | tie
        for other in shorter:
            disjoint = mask(words & other == 0) & inside
            store(halves, end, compress(marked | other, disjoint))
            end += popcount(disjoint)
    return end


@inline
def _list_halves(
    quarters: Quarters, north: Integers, south: Integers, arms: Integers, ceiling: int
) -> Integers:
    """The halves made of two shelves, whose side arm ranks no higher than the ceiling."""
    groups = pairs = 0
    while groups < len(arms) and quarters.ranks[arms[groups]] <= ceiling:
        pairs += (north[groups + 1] - north[groups]) * (south[groups + 1] - south[groups])
        groups += 1
    halves = np.empty(pairs + LANES, dtype=np.int64)
    end = 0
    for group in range(groups):
        longer = north[north[group] : north[group + 1]]
        shorter = south[south[group] : south[group + 1]]
        if len(longer) < len(shorter):
            longer, shorter = shorter, longer
        tie = (quarters.ranks[arms[group]] == ceiling) << (KEY_SHIFT + quarters.key_bits)
        end = _pair_groups(longer, shorter, tie, halves, end)
    return halves[:end]


@kernel
def join_all(quarters: Quarters, top: int, bottoms: Integers, ceiling: int) -> tuple[int, int]:
    """Count the solutions that a top arm and these bottom arms stand for, and the halves listed."""
    north_west = find_shelf(quarters, NORTH + WEST, top)
    north_east = find_shelf(quarters, NORTH + EAST, top)
    left = side_arms(quarters, WEST, popcount(top))
    right = side_arms(quarters, EAST, popcount(quarters.rows[NORTH + EAST] ^ top))
    sieve = new_sieve(quarters.key_bits, quarters.field_bits)
    count = listed = 0
    for bottom in bottoms:
        south_west = find_shelf(quarters, SOUTH + WEST, bottom)
        south_east = find_shelf(quarters, SOUTH + EAST, bottom)
        west = sort_by_key(
            _list_halves(quarters, north_west, south_west, left, ceiling), quarters.key_bits
        )
        east = sort_by_key(
            _list_halves(quarters, north_east, south_east, right, ceiling), quarters.key_bits
        )
        listed += len(west.words) + len(east.words)
        weights = WEIGHTS[int(quarters.ranks[bottom] == ceiling)]
        keys = 1 << quarters.key_bits
        for east_tie in range(2):
            words = east.words[east.starts[east_tie * keys] : east.starts[(east_tie + 1) * keys]]
            for at in range(0, len(words), BLOCK):
                sift(sieve, words[at : at + BLOCK])
                for west_tie in range(2):
                    starts = west.starts[west_tie * keys : (west_tie + 1) * keys + 1]
                    count += weights[west_tie, east_tie] * count_disjoint(sieve, west.words, starts)
    return count, listed
