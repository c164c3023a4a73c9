"""Listing the half-boards for a top and a bottom arm, and counting the pairs that agree."""

from typing import NamedTuple

import numpy as np

from ..kernels.decorators import borrowing_kernel, inline
from ..kernels.simd.compress import compress
from ..kernels.simd.scalars import popcount
from ..kernels.simd.vectors import VECTOR_BITS, load, mask, store
from .matching import BLOCK, Sieve, Sorted, count_disjoint, new_sieve, new_sorted, sift, sort_by_key
from .quarters import APEX, EAST, KEY_SHIFT, NORTH, SOUTH, WEST, Integers, Quarters
from .shelves import LONGEST_SHELF, Shelves, find_shelf, make_room, new_shelves

LANES = VECTOR_BITS // 64

WEIGHTS = np.array([[[8, 4], [4, 8]], [[4, 0], [0, 2]]])
"""How many solutions a pair stands for, by whether the bottom, left and right arm tie with the top.

With two highest arms a solution is met twice, and with four, four times. With three it is counted
only where the top is the middle one.
"""


class Frame(NamedTuple):
    """What a row of joins has in common: a top arm and a cross."""

    north_rows: tuple[int, int]
    """The rows that the north-west and the north-east fill."""
    columns: tuple[int, int]
    """The columns that the west and the east fill."""
    attacked: int
    """The word of the queens on the cross."""
    ceiling: int
    """The highest rank that an arm may have."""


class Bench(NamedTuple):
    """The memory that joins work in."""

    shelves: Shelves
    spare: Integers
    """For a northern and a southern group, without the words that the cross attacks."""
    unsorted: Integers
    halves: tuple[Sorted, Sorted]
    sieve: Sieve


def new_bench(side: int) -> Bench:
    most = 4**side  # At least four times the halves of the largest join.
    return Bench(
        shelves=new_shelves(side),
        spare=np.empty((2, LONGEST_SHELF + LANES), dtype=np.int64),
        unsorted=np.empty(most, dtype=np.int64),
        halves=(new_sorted(side, most), new_sorted(side, most)),
        sieve=new_sieve(side),
    )


@inline
def _first_lanes(count: int) -> int:
    return (1 << min(count, LANES)) - 1


@inline
def _keep_safe(group: Integers, attacked: int, safe: Integers) -> int:
    """Copy the words that the cross does not attack. Returns how many."""
    end = 0
    for at in range(0, len(group), LANES):
        words = load(group, at, LANES)
        kept = mask(words & attacked == 0) & _first_lanes(len(group) - at)
        store(safe, end, compress(words & ~APEX, kept))
        end += popcount(kept)
    return end


@inline
def _pair(north: Integers, south: Integers, tie: int, halves: Integers) -> int:
    """Write the unions of the disjoint pairs of two groups. Returns how many."""
    if len(north) * len(south) + LANES > len(halves):
        raise OverflowError("the halves of a join have outgrown their place")
    longer, shorter = (north, south) if len(north) > len(south) else (south, north)
    end = 0
    for at in range(0, len(longer), LANES):
        words, inside = load(longer, at, LANES), _first_lanes(len(longer) - at)
        for other in shorter:
            disjoint = mask(words & other == 0) & inside
            store(halves, end, compress(words | tie | other, disjoint))
            end += popcount(disjoint)
    return end


@inline
def _list_halves(quarters: Quarters, bench: Bench, frame: Frame, half: int, rows: int) -> int:
    """Fill `bench.unsorted` for a half whose southern quarter has these rows. Returns how many."""
    shelves, spare, columns = bench.shelves, bench.spare, frame.columns[half]
    north = shelves.store[find_shelf(quarters, shelves, NORTH + half, frame.north_rows[half]) :]
    south = shelves.store[find_shelf(quarters, shelves, SOUTH + half, rows) :]
    size, end = popcount(frame.north_rows[half]), 0
    for arm in quarters.arms[quarters.starts[size] : quarters.starts[size + 1]]:
        if quarters.ranks[arm] > frame.ceiling or arm & ~columns:
            continue
        above, below = quarters.places[arm], quarters.places[columns ^ arm]
        upper, lower = (
            north[north[above] : north[above + 1]],
            south[south[below] : south[below + 1]],
        )
        if frame.attacked:
            upper = spare[0, : _keep_safe(upper, frame.attacked, spare[0])]
            lower = spare[1, : _keep_safe(lower, frame.attacked, spare[1])]
        tie = (quarters.ranks[arm] == frame.ceiling) << (KEY_SHIFT + bench.sieve.key_bits)
        end += _pair(upper, lower, tie, bench.unsorted[end:])
    return end


@inline
def _join(bench: Bench, weights: Integers) -> int:
    west, east = bench.halves[WEST], bench.halves[EAST]
    keys, count = 1 << bench.sieve.key_bits, 0
    for east_tie in range(2):
        words = east.words[east.starts[east_tie * keys] : east.starts[(east_tie + 1) * keys]]
        for at in range(0, len(words), BLOCK):
            sift(bench.sieve, words[at : at + BLOCK])
            for west_tie in range(2):
                starts = west.starts[west_tie * keys : (west_tie + 1) * keys + 1]
                if starts[0] < starts[keys]:
                    pairs = count_disjoint(bench.sieve, west.words, starts)
                    count += weights[west_tie, east_tie] * pairs
    return count


@borrowing_kernel
def join_all(quarters: Quarters, bench: Bench, frame: Frame, bottoms: Integers) -> tuple[int, int]:
    """Count the solutions that a frame with each bottom arm stands for, and the halves listed."""
    count = listed = 0
    for bottom in bottoms:
        make_room(bench.shelves)
        south_rows = bottom, (len(quarters.arms) - 1) ^ bottom
        for half in range(2):
            found = _list_halves(quarters, bench, frame, half, south_rows[half])
            sort_by_key(bench.unsorted[:found], bench.halves[half])
            listed += found
        count += _join(bench, WEIGHTS[int(quarters.ranks[bottom] == frame.ceiling)])
    return count, listed
