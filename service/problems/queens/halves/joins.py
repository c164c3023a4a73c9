"""The kernel of the halves tree: list the western and eastern halves, and count the pairs that fit.

A half is a northern and a southern quarter that share no diagonal. Quarters and halves are
both *words*, with a bit for each diagonal that they occupy (see `quarters.py`). `tree.py`
explains arms, their ranks and the cross.
"""

from typing import NamedTuple

import numpy as np

from ....kernels.decorators import borrowing_kernel, inline
from ....kernels.simd.scalars import popcount
from ....kernels.simd.shuffles import compress, first_lanes
from ....kernels.simd.vectors import load, mask, store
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
from .quarters import (
    APEX,
    EAST,
    KEY_SHIFT,
    LANES,
    NORTH,
    SOUTH,
    WEST,
    Integers,
    QuarterTables,
)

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
    north: Integers
    """For each half, the northern quarters that the cross does not attack, with their tie bits."""
    north_groups: Integers
    """For each half and group of `north`: where it ends, and the southern group that fits it."""
    spare: Integers
    """A southern group of quarters, less those that the cross attacks."""
    unsorted: Integers
    """The halves of one side as they are listed."""
    halves: tuple[SortedWords, SortedWords]
    """The western and the eastern halves, sorted by key."""
    bit_index: BitIndex


def new_workspace(side: int) -> Workspace:
    most = 4**side  # At least four times the halves of the largest join.
    return Workspace(
        cache=new_cache(side),
        north=np.empty((2, LONGEST_TABLE + LANES), dtype=np.int64),
        north_groups=np.empty((2, 1 << side, 2), dtype=np.int64),
        spare=np.empty(LONGEST_TABLE + LANES, dtype=np.int64),
        unsorted=np.empty(most, dtype=np.int64),
        halves=(new_sorted(side, most), new_sorted(side, most)),
        bit_index=new_index(side),
    )


@inline
def _keep_safe(group: Integers, attacked: int, safe: Integers) -> int:
    """Copy the words that the cross does not attack. Return how many."""
    end = 0
    for at in range(0, len(group), LANES):
        words = load(group, at, LANES)
        kept = mask(words & attacked == 0) & first_lanes(len(group) - at, LANES)
        store(safe, end, compress(words & ~APEX, kept))
        end += popcount(kept)
    return end


@inline
def _pair(north: Integers, south: Integers, halves: Integers) -> int:
    """Write a half for each northern and southern quarter that fit together. Return how many."""
    if len(north) * len(south) + LANES > len(halves):
        raise OverflowError("the halves of a join have outgrown their place")
    longer, shorter = (north, south) if len(north) > len(south) else (south, north)
    end = 0
    for at in range(0, len(longer), LANES):
        words, inside = load(longer, at, LANES), first_lanes(len(longer) - at, LANES)
        for other in shorter:
            disjoint = mask(words & other == 0) & inside
            store(halves, end, compress(words | other, disjoint))
            end += popcount(disjoint)
    return end


@inline
def _prepare_north(quarters: QuarterTables, work: Workspace, setup: JoinSetup, half: int) -> int:
    """List the northern quarters of a half, which all bottom arms share. Return the groups kept."""
    cache, columns, rows = work.cache, setup.columns[half], setup.north_rows[half]
    table = cache.memory[find_table(quarters, cache, NORTH + half, rows) :]
    size, groups, end = popcount(rows), 0, 0
    for arm in quarters.arms[quarters.starts[size] : quarters.starts[size + 1]]:
        if quarters.ranks[arm] > setup.max_rank or arm & ~columns:
            continue
        place, words = quarters.places[arm], work.north[half, end:]
        safe = _keep_safe(table[table[place] : table[place + 1]], setup.attacked, words)
        if quarters.ranks[arm] == setup.max_rank:
            for at in range(safe):
                words[at] |= 1 << (KEY_SHIFT + work.bit_index.key_bits)
        end += safe
        group = work.north_groups[half, groups]
        group[0], group[1] = end, quarters.places[columns ^ arm]
        groups += safe > 0
    return groups


@inline
def _list_halves(work: Workspace, half: int, groups: int, south: Integers, attacked: int) -> int:
    """Fill `work.unsorted` for a half, given its southern quarter's table. Return how many."""
    start = listed = 0
    for group in range(groups):
        end, place = work.north_groups[half, group, 0], work.north_groups[half, group, 1]
        lower = south[south[place] : south[place + 1]]
        if attacked:
            lower = work.spare[: _keep_safe(lower, attacked, work.spare)]
        listed += _pair(work.north[half, start:end], lower, work.unsorted[listed:])
        start = end
    return listed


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
    clear_if_full(work.cache)
    groups = (
        _prepare_north(quarters, work, setup, WEST),
        _prepare_north(quarters, work, setup, EAST),
    )
    for bottom in bottoms:
        clear_if_full(work.cache)
        south_rows = bottom, (len(quarters.arms) - 1) ^ bottom
        for half in range(2):
            place = find_table(quarters, work.cache, SOUTH + half, south_rows[half])
            found = _list_halves(
                work, half, groups[half], work.cache.memory[place:], setup.attacked
            )
            sort_by_key(work.unsorted[:found], work.halves[half])
            listed += found
        count += _join(work, WEIGHTS[int(quarters.ranks[bottom] == setup.max_rank)])
    return count, listed
