"""The kernel of the halves tree: list the western and eastern halves, and count the pairs that fit.

A half is a northern and a southern quarter that share no diagonal. Quarters and halves are
both *words*, with a bit for each diagonal that they occupy (see `quarters.py`). `tree.py`
explains arms, their ranks and the cross.
"""

from typing import NamedTuple

import numpy as np

from ....kernels.decorators import borrowing_kernel, inline
from ....kernels.simd.scalars import popcount
from ....kernels.simd.shuffles import compress
from ....kernels.simd.vectors import VECTOR_BITS, load, mask, store
from .disjoint_pairs import (
    CHUNK,
    BitIndex,
    SortedWords,
    build_index,
    count_disjoint,
    new_index,
    new_sorted,
    sort_by_key,
)
from .quarter_cache import LONGEST_TABLE, QuarterCache, clear_if_full, find_table, new_cache
from .quarters import APEX, EAST, KEY_SHIFT, NORTH, SOUTH, WEST, Integers, QuarterTables

LANES = VECTOR_BITS // 64

WEIGHTS = np.array([[[8, 4], [4, 8]], [[4, 0], [0, 2]]])
"""How many solutions a pair of halves stands for, indexed by whether the bottom, the left and the
right arm have the same rank as the top arm.

With no tie, the search meets one of a solution's eight images. If two arms share the highest rank
it meets two, and if all four do, four. If three do, only the image with the top arm between the
other two is counted.
"""


class JoinSetup(NamedTuple):
    """The top arm and the queens on the cross, which are fixed while the bottom arm varies."""

    north_rows: tuple[int, int]
    """The rows that the north-west and the north-east fill."""
    columns: tuple[int, int]
    """The columns that the west and the east fill."""
    attacked: int
    """The word of the queens on the cross."""
    max_rank: int
    """The highest rank that an arm may have."""


class Workspace(NamedTuple):
    """The memory that joins work in."""

    cache: QuarterCache
    spare: Integers
    """A northern and a southern group of quarters, less those that the cross attacks."""
    unsorted: Integers
    """The halves of one side as they are listed."""
    halves: tuple[SortedWords, SortedWords]
    """The western and the eastern halves, sorted by key."""
    bit_index: BitIndex


def new_workspace(side: int) -> Workspace:
    most = 4**side  # At least four times the halves of the largest join.
    return Workspace(
        cache=new_cache(side),
        spare=np.empty((2, LONGEST_TABLE + LANES), dtype=np.int64),
        unsorted=np.empty(most, dtype=np.int64),
        halves=(new_sorted(side, most), new_sorted(side, most)),
        bit_index=new_index(side),
    )


@inline
def _first_lanes(count: int) -> int:
    """Return a bit mask of the lanes in use when `count` words are left."""
    return (1 << min(count, LANES)) - 1


@inline
def _keep_safe(group: Integers, attacked: int, safe: Integers) -> int:
    """Copy the words that the cross does not attack. Return how many."""
    end = 0
    for at in range(0, len(group), LANES):
        words = load(group, at, LANES)
        kept = mask(words & attacked == 0) & _first_lanes(len(group) - at)
        store(safe, end, compress(words & ~APEX, kept))
        end += popcount(kept)
    return end


@inline
def _pair(north: Integers, south: Integers, tie: int, halves: Integers) -> int:
    """Write a half for each northern and southern quarter that fit together. Return how many."""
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
def _list_halves(
    quarters: QuarterTables, work: Workspace, setup: JoinSetup, half: int, rows: int
) -> int:
    """Fill `work.unsorted` for a half whose southern quarter has these rows. Return how many."""
    cache, spare, columns = work.cache, work.spare, setup.columns[half]
    north = cache.memory[find_table(quarters, cache, NORTH + half, setup.north_rows[half]) :]
    south = cache.memory[find_table(quarters, cache, SOUTH + half, rows) :]
    size, end = popcount(setup.north_rows[half]), 0
    for arm in quarters.arms[quarters.starts[size] : quarters.starts[size + 1]]:
        if quarters.ranks[arm] > setup.max_rank or arm & ~columns:
            continue
        above, below = quarters.places[arm], quarters.places[columns ^ arm]
        upper, lower = (
            north[north[above] : north[above + 1]],
            south[south[below] : south[below + 1]],
        )
        if setup.attacked:
            upper = spare[0, : _keep_safe(upper, setup.attacked, spare[0])]
            lower = spare[1, : _keep_safe(lower, setup.attacked, spare[1])]
        tie = (quarters.ranks[arm] == setup.max_rank) << (KEY_SHIFT + work.bit_index.key_bits)
        end += _pair(upper, lower, tie, work.unsorted[end:])
    return end


@inline
def _join(work: Workspace, weights: Integers) -> int:
    """Count the pairs of a western and an eastern half that fit, each with its weight."""
    west, east = work.halves[WEST], work.halves[EAST]
    keys, count = 1 << work.bit_index.key_bits, 0
    for east_tie in range(2):
        words = east.words[east.starts[east_tie * keys] : east.starts[(east_tie + 1) * keys]]
        for at in range(0, len(words), CHUNK):
            build_index(work.bit_index, words[at : at + CHUNK])
            for west_tie in range(2):
                starts = west.starts[west_tie * keys : (west_tie + 1) * keys + 1]
                if starts[0] < starts[keys]:
                    pairs = count_disjoint(work.bit_index, west.words, starts)
                    count += weights[west_tie, east_tie] * pairs
    return count


@borrowing_kernel
def join_all(
    quarters: QuarterTables, work: Workspace, setup: JoinSetup, bottoms: Integers
) -> tuple[int, int]:
    """Do one join for each bottom arm. Return the solutions, images included, and the number of
    halves listed."""
    count = listed = 0
    for bottom in bottoms:
        clear_if_full(work.cache)
        south_rows = bottom, (len(quarters.arms) - 1) ^ bottom
        for half in range(2):
            found = _list_halves(quarters, work, setup, half, south_rows[half])
            sort_by_key(work.unsorted[:found], work.halves[half])
            listed += found
        count += _join(work, WEIGHTS[int(quarters.ranks[bottom] == setup.max_rank)])
    return count, listed
