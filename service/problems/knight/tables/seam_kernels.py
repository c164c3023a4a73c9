"""Joins the tables of two halves along the seam.

Two states fit if each square of the seam has two edges in all. Its squares with one edge in each
half then end fragments of both. A *pairing* says, for each of those up to 16 ends, which other end
its fragment leads to. The states make a tour if following the two pairings in turn visits them all.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Allowance
from ....kernels.decorators import abandoned, borrowing, borrowing_kernel, kernel
from ....kernels.simd.scalars import popcount, trailing_zeros
from ....kernels.simd.shuffles import look_up
from ....kernels.simd.vectors import Vector, load, reinterpret, shuffler, splat, total
from .table_kernels import (
    BUFFERED,
    COUNT,
    FULL,
    HASH,
    UNFINISHED,
    VERTICES,
    Index,
    Rows,
    Stage,
    add_successor,
    is_doomed,
    joined,
    merge,
    other_end,
    with_edges,
)

ENDS = 16
TWO_PAIRINGS = 2 * ENDS
AT_ONCE = 4
"""How many pairings are tested in one round. Each group is padded to a multiple of it."""
BLOCK = 1024
"""How many pairings stay in the processor's first cache."""

_twice = shuffler(*range(ENDS), *range(ENDS))
_low_words, _high_words = shuffler(0, 4, 2, 6), shuffler(1, 5, 3, 7)
_in_their_order = shuffler(0, 2, 1, 3)


class Groups(NamedTuple):
    """A half's states, sorted by how many edges the top half gives each square of the seam."""

    starts: NDArray[np.int64]
    pairings: NDArray[np.uint8]
    ways: NDArray[np.int64]


@kernel
def offer_edge(stage: Stage, rows: Rows, after: Rows, index: Index, allowance: Allowance) -> int:
    """Compute the next table as `advance` does, but for one edge in place of a square.

    The edge joins the stage's vertex to its one neighbour. Each state goes on without it, and with
    it.
    """
    one, other = stage.vertex, trailing_zeros(stage.neighbours)
    buffer, both = np.empty((2 * BUFFERED, HASH + 1), np.int64), 1 << one | 1 << other
    filled = 0
    for first in range(0, len(rows), BUFFERED):
        size = 0
        for source in range(first, min(first + BUFFERED, len(rows))):
            state = rows[source, 0], rows[source, 1], rows[source, 2]
            if not is_doomed(stage, state[0]):
                size = add_successor(buffer, size, state, source)
            degrees = with_edges(state[0], both)
            has_room = not state[0] >> FULL & both and other_end(state, one) != other
            if has_room and not is_doomed(stage, degrees):
                _, low, high = joined(state, one, other)
                size = add_successor(buffer, size, (degrees, low, high), source)
        filled = merge(buffer[:size], rows, after, index, filled)
        if filled == UNFINISHED or abandoned(allowance):
            return UNFINISHED
    return filled


@kernel
def group(rows: Rows, seam: NDArray[np.int64], unfixed: int, is_top: bool) -> Groups:
    """Sort a half's states into groups, and write each state as a pairing.

    `seam` has the vertex of each of its squares. All the states agree on the edges of those after
    the first `unfixed`.
    """
    keys, starts = np.zeros(len(rows), np.int64), np.zeros(3**unfixed + 1, np.int64)
    for row in range(len(rows)):
        for vertex in seam[:unfixed]:
            edges = (rows[row, 0] >> vertex & 1) + (rows[row, 0] >> FULL + vertex & 1)
            keys[row] = 3 * keys[row] + (edges if is_top else 2 - edges)
        starts[keys[row] + 1] += 1
    for key in range(1, len(starts)):
        starts[key] = starts[key - 1] + (starts[key] + AT_ONCE - 1) // AT_ONCE * AT_ONCE
    groups = Groups(starts, np.zeros((starts[-1], ENDS), np.uint8), np.zeros(starts[-1], np.int64))
    places, ends = starts.copy(), np.zeros(VERTICES, np.uint8)
    for row in range(len(rows)):
        place = places[keys[row]]
        places[keys[row]] += 1
        groups.ways[place] = rows[row, COUNT]
        _write_pairing(rows[row], seam, ends, groups.pairings[place])
    return groups


@borrowing
def _write_pairing(
    row: Rows, seam: NDArray[np.int64], ends: NDArray[np.uint8], pairing: NDArray[np.uint8]
) -> None:
    """Write a state's pairing. End 0 is a trap: it leads to itself, so what reaches it stays."""
    state = row[0], row[1], row[2]
    loose, found = state[0] & ~(state[0] >> FULL) & (1 << VERTICES) - 1, 0
    for vertex in seam:
        ends[vertex] = found
        found += loose >> vertex & 1
    for _ in range(popcount(loose)):
        vertex = trailing_zeros(loose)
        loose &= loose - 1
        pairing[ends[vertex]] = ends[other_end(state, vertex)]
    pairing[0] = 0


@borrowing_kernel
def count_tours(top: Groups, bottom: Groups, allowance: Allowance) -> int:
    """Count the tours that two halves' states make, or return UNFINISHED if abandoned."""
    tours = 0
    for key in range(len(top.starts) - 1):
        for first in range(bottom.starts[key], bottom.starts[key + 1], BLOCK):
            if abandoned(allowance):
                return UNFINISHED
            last = min(first + BLOCK, bottom.starts[key + 1])
            for at in range(top.starts[key], top.starts[key + 1]):
                if top.ways[at]:
                    tours += top.ways[at] * _ways_to_close(top, at, bottom, first, last)
    return tours


@borrowing
def _ways_to_close(top: Groups, at: int, bottom: Groups, first: int, last: int) -> int:
    """Add up the ways of the bottom states in a range that make a tour with this top state."""
    pairing = load(top.pairings, at * ENDS, ENDS)
    ours, ways = _twice(pairing, pairing), splat(np.uint64(0), AT_ONCE)
    for other in range(first, last, AT_ONCE):
        one = _eight_rounds(ours, load(bottom.pairings, other * ENDS, TWO_PAIRINGS))
        two = _eight_rounds(ours, load(bottom.pairings, other * ENDS + TWO_PAIRINGS, TWO_PAIRINGS))
        is_tour = (_low_words(one, two) | _high_words(one, two)) == 0
        theirs = load(bottom.ways, other, AT_ONCE)
        ways += is_tour & _in_their_order(theirs, theirs)
    return total(ways)


@borrowing
def _eight_rounds(top: Vector, bottom: Vector) -> Vector:
    """Follow each end through eight fragments of each half. In a tour, all reach the trap."""
    reached = look_up(top, bottom)
    for _ in range(3):
        reached = look_up(reached, reached)
    return reinterpret(reached, 64)
