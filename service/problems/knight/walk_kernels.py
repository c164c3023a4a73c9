"""Depth-first search of a knight's trails, on a board of any size. Squares here are ranks.

jumps    A set of a square's neighbours: bit k stands for `neighbours[square, k]`.
exits    The jumps from a square to unvisited ones. They stay as they are while it is visited.
tight    An unvisited neighbour of the knight with one exit. Unless the knight goes there at
         once, it has one way in and no way out, and must be the last square.
last     The square that must be last, or NOWHERE while that is open.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..contract.tree import Allowance
from ..kernels.decorators import borrowing, kernel, spent
from ..kernels.simd.scalars import popcount, trailing_zeros
from .board import Squares

Jumps = NDArray[np.uint8]

NOWHERE = -1
FAN = 8
"""The most jumps from a square."""


class Rule(IntEnum):
    """Which jumps are made."""

    UNVISITED = 0
    REACHABLE = 1
    FORCED = 2


class Course(NamedTuple):
    """A board with its squares ranked, and what is asked of it."""

    rule: int
    squares: Squares
    """The board's square of each rank."""
    neighbours: NDArray[np.uint32]
    """Ascending, and then padded with the area."""
    returns: Jumps
    """For each neighbour, its jump back."""
    jumps: Jumps
    """Those that stay on the board."""
    origin: int
    ends: NDArray[np.bool_]
    home: int
    """The last square of a cycle, or NOWHERE."""
    symmetries: Squares
    """Those that might leave a tour unchanged."""


class Knight(NamedTuple):
    """A trail, and for each of its steps what the search knows there."""

    trail: Squares
    untried: Jumps
    tight: Jumps
    last: Squares
    exits: Jumps
    scratch: Squares
    flooded: NDArray[np.bool_]


@borrowing
def _land(course: Course, knight: Knight, depth: int) -> None:
    """Visit `trail[depth]`, and note the jumps to try from it."""
    here, last = knight.trail[depth], knight.last[depth]
    unvisited = jumps = np.int64(knight.exits[here])
    tight = stranded = final = 0
    while jumps:
        k = trailing_zeros(jumps)
        jumps &= jumps - 1
        there = course.neighbours[here, k]
        exits = knight.exits[there] ^ course.returns[here, k]
        knight.exits[there] = exits
        tight |= (popcount(exits) == 1) << k
        stranded |= exits == 0
        final |= (there == last) << k
    tight &= ~final
    knight.tight[depth] = tight
    if depth == len(knight.trail) - 2:
        knight.untried[depth] = unvisited
    elif course.rule != Rule.FORCED:
        knight.untried[depth] = unvisited & ~final
    else:
        knight.untried[depth] = (
            0 if stranded else _forced(course, knight, depth, unvisited & ~final)
        )


@borrowing
def _forced(course: Course, knight: Knight, depth: int, jumps: np.int64) -> int:
    """The jumps that leave at most one square which must be last, and it a possible end."""
    tight = int(knight.tight[depth])
    if not tight:
        return int(jumps)
    if knight.last[depth] != NOWHERE:
        return tight if popcount(tight) == 1 else 0
    here, allowed = knight.trail[depth], 0
    for k in range(FAN):
        left = tight & ~(1 << k)
        if popcount(left) <= 1:
            fits = left == 0 or course.ends[course.neighbours[here, trailing_zeros(left)]]
            allowed |= fits << k
    return int(jumps & allowed)


@borrowing
def _aim(course: Course, knight: Knight, depth: int, k: int) -> None:
    """Write the jump from `trail[depth]` to its neighbour k into the trail."""
    here, last = knight.trail[depth], knight.last[depth]
    left = knight.tight[depth] & ~(1 << k)
    if left and course.rule == Rule.FORCED:
        last = course.neighbours[here, trailing_zeros(left)]
    knight.trail[depth + 1] = course.neighbours[here, k]
    knight.last[depth + 1] = last


@borrowing
def _leave(course: Course, knight: Knight, depth: int) -> None:
    here = knight.trail[depth]
    jumps = np.int64(knight.exits[here])
    while jumps:
        k = trailing_zeros(jumps)
        jumps &= jumps - 1
        knight.exits[course.neighbours[here, k]] ^= course.returns[here, k]


@kernel
def _retrace(course: Course, trail: Squares) -> Knight:
    """A knight that is about to land on the last square of a trail."""
    area = len(course.squares)
    knight = Knight(
        np.empty(area, np.int32),
        np.empty(area, np.uint8),
        np.empty(area, np.uint8),
        np.empty(area, np.int32),
        course.jumps.copy(),
        np.empty(area, np.int32),
        np.zeros(area, np.bool_),
    )
    knight.trail[0], knight.last[0] = course.origin, course.home
    for depth in range(len(trail) - 1):
        _land(course, knight, depth)
        for k in range(FAN):
            if course.neighbours[trail[depth], k] == trail[depth + 1]:
                _aim(course, knight, depth, k)
    return knight


@borrowing
def _cuts_off(course: Course, knight: Knight, depth: int) -> bool:
    """Whether a flood from the knight misses an unvisited square."""
    flood = knight.scratch
    flood[0] = knight.trail[depth]
    taken, reached = 0, 1
    while taken < reached:
        jumps = np.int64(knight.exits[flood[taken]])
        while jumps:
            there = course.neighbours[flood[taken], trailing_zeros(jumps)]
            jumps &= jumps - 1
            if not knight.flooded[there]:
                knight.flooded[there] = True
                flood[reached] = there
                reached += 1
        taken += 1
    for index in range(1, reached):
        knight.flooded[flood[index]] = False
    return depth + reached < len(knight.trail)


@borrowing
def _visit(course: Course, knight: Knight, depth: int) -> None:
    _land(course, knight, depth)
    if course.rule == Rule.REACHABLE and _cuts_off(course, knight, depth):
        knight.untried[depth] = 0


@borrowing
def _unchanged(course: Course, knight: Knight) -> int:
    """How many of the symmetries take the finished cycle to itself."""
    area, steps = len(knight.trail), knight.scratch
    for step in range(area):
        steps[knight.trail[step]] = step
    unchanged = len(course.symmetries)
    for turn in range(len(course.symmetries)):
        for step in range(1, area):
            one = steps[course.symmetries[turn, knight.trail[step - 1]]]
            other = steps[course.symmetries[turn, knight.trail[step]]]
            if abs(one - other) != 1 and abs(one - other) != area - 1:
                unchanged -= 1
                break
    return unchanged


@kernel
def onward(course: Course, trail: Squares) -> list[int]:
    """The squares that the search tries after a trail."""
    knight, depth = _retrace(course, trail), len(trail) - 1
    _visit(course, knight, depth)
    jumps = knight.untried[depth]
    return [int(course.neighbours[trail[depth], k]) for k in range(FAN) if jumps >> k & 1]


@kernel
def walk(
    course: Course, trail: Squares, found: Squares, limit: int, allowance: Allowance
) -> tuple[int, int, int, Squares]:
    """Search from the end of a trail, and put tours in the rows of `found`, if it has any.

    Returns the tours, the nodes, the symmetric pairs and the next trail, empty at the end.
    """
    knight, area = _retrace(course, trail), len(course.squares)
    top = depth = len(trail) - 1
    wanted = min(limit, len(found)) if len(found) else limit
    count = nodes = symmetric = 0
    while True:
        _visit(course, knight, depth)
        nodes += 1
        if depth == area - 1:
            if len(found):
                for step in range(area):
                    found[count, step] = knight.trail[step]
            if len(course.symmetries):
                symmetric += _unchanged(course, knight)
            count += 1
        while not knight.untried[depth]:
            if depth == top:
                return count, nodes, symmetric, knight.trail[:0]
            _leave(course, knight, depth)
            depth -= 1
        jumps = knight.untried[depth]
        knight.untried[depth] = jumps & (jumps - 1)
        _aim(course, knight, depth, trailing_zeros(jumps))
        depth += 1
        if count >= wanted or spent(allowance, nodes):
            return count, nodes, symmetric, knight.trail[: depth + 1]
