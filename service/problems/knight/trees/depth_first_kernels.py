"""Depth-first search for knight's tours, on a board of any size.

Squares are renumbered by rank, which is the order in which jumps to them are tried. A set of jumps
from a square is one byte, in which bit k stands for `neighbours[square, k]`.

exits    The jumps from a square to unvisited squares. Once the square is itself visited they are
         not updated, so they are right again when the search backs out of it.
tight    An unvisited neighbour of the knight that has just one exit. Unless the knight goes
         there at once, it has one way in and no way out, so it must be the last square.
last     The square that must end the tour, or NOWHERE if none is forced yet.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....contract.tree import Allowance
from ....kernels.decorators import borrowing, kernel, spent
from ....kernels.simd.scalars import popcount, trailing_zeros
from ..board import Squares

Jumps = NDArray[np.uint8]

NOWHERE = -1
MOST_JUMPS = 8


class Rule(IntEnum):
    """How the search prunes."""

    UNVISITED = 0
    """Try every unvisited neighbour."""
    REACHABLE = 1
    """Try every unvisited neighbour, but give up a trail that has cut off an unvisited square."""
    FORCED = 2
    """Skip the jumps that would strand a square, or force two squares to be the last."""


class RankedBoard(NamedTuple):
    """The fixed data of a search from one origin, with squares numbered by rank."""

    rule: int
    squares: Squares
    """The board's square of each rank."""
    neighbours: NDArray[np.uint32]
    """The neighbours of each square, ascending, padded to eight with the board's area."""
    back_jumps: Jumps
    """For each square and neighbour, the bit of the neighbour's jump back to the square."""
    jumps: Jumps
    """For each square, the jumps that stay on the board."""
    origin: int
    ends: NDArray[np.bool_]
    """Which squares can be the last of a tour."""
    cycle_end: int
    """The last square of a cycle, or NOWHERE."""
    symmetries: Squares
    """The symmetries, other than the identity, that might leave a tour unchanged."""


class SearchState(NamedTuple):
    """The search's stack and work space. The first four arrays are indexed by depth."""

    trail: Squares
    untried: Jumps
    tight: Jumps
    last: Squares
    exits: Jumps
    scratch: Squares
    flooded: NDArray[np.bool_]


@borrowing
def _enter(ranked: RankedBoard, state: SearchState, depth: int) -> None:
    """Mark `trail[depth]` as visited, and work out which jumps to try from it."""
    here, last = state.trail[depth], state.last[depth]
    unvisited = jumps = np.int64(state.exits[here])
    tight = stranded = final = 0
    while jumps:
        k = trailing_zeros(jumps)
        jumps &= jumps - 1
        there = ranked.neighbours[here, k]
        exits = state.exits[there] ^ ranked.back_jumps[here, k]
        state.exits[there] = exits
        tight |= (popcount(exits) == 1) << k
        stranded |= exits == 0
        final |= (there == last) << k
    tight &= ~final
    state.tight[depth] = tight
    if depth == len(state.trail) - 2:
        state.untried[depth] = unvisited
    elif ranked.rule != Rule.FORCED:
        state.untried[depth] = unvisited & ~final
    else:
        state.untried[depth] = 0 if stranded else _forced(ranked, state, depth, unvisited & ~final)


@borrowing
def _forced(ranked: RankedBoard, state: SearchState, depth: int, jumps: np.int64) -> int:
    """Keep the jumps after which at most one square must be the last, and is allowed to be."""
    tight = int(state.tight[depth])
    if not tight:
        return int(jumps)
    if state.last[depth] != NOWHERE:
        return tight if popcount(tight) == 1 else 0
    here, allowed = state.trail[depth], 0
    for k in range(MOST_JUMPS):
        left = tight & ~(1 << k)
        if popcount(left) <= 1:
            fits = left == 0 or ranked.ends[ranked.neighbours[here, trailing_zeros(left)]]
            allowed |= fits << k
    return int(jumps & allowed)


@borrowing
def _push_jump(ranked: RankedBoard, state: SearchState, depth: int, k: int) -> None:
    """Extend the trail by the jump from `trail[depth]` to its neighbour k."""
    here, last = state.trail[depth], state.last[depth]
    left = state.tight[depth] & ~(1 << k)
    if left and ranked.rule == Rule.FORCED:
        last = ranked.neighbours[here, trailing_zeros(left)]
    state.trail[depth + 1] = ranked.neighbours[here, k]
    state.last[depth + 1] = last


@borrowing
def _leave(ranked: RankedBoard, state: SearchState, depth: int) -> None:
    """Undo `_enter`."""
    here = state.trail[depth]
    jumps = np.int64(state.exits[here])
    while jumps:
        k = trailing_zeros(jumps)
        jumps &= jumps - 1
        state.exits[ranked.neighbours[here, k]] ^= ranked.back_jumps[here, k]


@kernel
def _replay(ranked: RankedBoard, trail: Squares) -> SearchState:
    """Rebuild the state of a search that is about to enter the last square of a trail."""
    area = len(ranked.squares)
    state = SearchState(
        np.empty(area, np.int32),
        np.empty(area, np.uint8),
        np.empty(area, np.uint8),
        np.empty(area, np.int32),
        ranked.jumps.copy(),
        np.empty(area, np.int32),
        np.zeros(area, np.bool_),
    )
    state.trail[0], state.last[0] = ranked.origin, ranked.cycle_end
    for depth in range(len(trail) - 1):
        _enter(ranked, state, depth)
        for k in range(MOST_JUMPS):
            if ranked.neighbours[trail[depth], k] == trail[depth + 1]:
                _push_jump(ranked, state, depth, k)
    return state


@borrowing
def _cuts_off(ranked: RankedBoard, state: SearchState, depth: int) -> bool:
    """Tell whether a flood fill from the knight's square misses an unvisited square."""
    flood = state.scratch
    flood[0] = state.trail[depth]
    taken, reached = 0, 1
    while taken < reached:
        jumps = np.int64(state.exits[flood[taken]])
        while jumps:
            there = ranked.neighbours[flood[taken], trailing_zeros(jumps)]
            jumps &= jumps - 1
            if not state.flooded[there]:
                state.flooded[there] = True
                flood[reached] = there
                reached += 1
        taken += 1
    for index in range(1, reached):
        state.flooded[flood[index]] = False
    return depth + reached < len(state.trail)


@borrowing
def _visit(ranked: RankedBoard, state: SearchState, depth: int) -> None:
    _enter(ranked, state, depth)
    if ranked.rule == Rule.REACHABLE and _cuts_off(ranked, state, depth):
        state.untried[depth] = 0


@borrowing
def _count_symmetries(ranked: RankedBoard, state: SearchState) -> int:
    """Count the symmetries that map the finished cycle onto itself."""
    area, steps = len(state.trail), state.scratch
    for step in range(area):
        steps[state.trail[step]] = step
    unchanged = len(ranked.symmetries)
    for symmetry in range(len(ranked.symmetries)):
        for step in range(1, area):
            one = steps[ranked.symmetries[symmetry, state.trail[step - 1]]]
            other = steps[ranked.symmetries[symmetry, state.trail[step]]]
            if abs(one - other) != 1 and abs(one - other) != area - 1:
                unchanged -= 1
                break
    return unchanged


@kernel
def next_squares(ranked: RankedBoard, trail: Squares) -> list[int]:
    """Return the squares that the search tries after a trail."""
    state, depth = _replay(ranked, trail), len(trail) - 1
    _visit(ranked, state, depth)
    jumps = state.untried[depth]
    return [int(ranked.neighbours[trail[depth], k]) for k in range(MOST_JUMPS) if jumps >> k & 1]


@kernel
def search(
    ranked: RankedBoard, trail: Squares, found: Squares, limit: int, allowance: Allowance
) -> tuple[int, int, int, Squares]:
    """Search the subtree at the end of a trail, and write tours into `found` if it has rows.

    Return the count, nodes and symmetric pairs of a `SubtreeResult`, and the trail to visit next,
    which is empty once the subtree is finished.
    """
    state, area = _replay(ranked, trail), len(ranked.squares)
    top = depth = len(trail) - 1
    wanted = min(limit, len(found)) if len(found) else limit
    count = nodes = symmetric = 0
    while True:
        _visit(ranked, state, depth)
        nodes += 1
        if depth == area - 1:
            if len(found):
                for step in range(area):
                    found[count, step] = state.trail[step]
            if len(ranked.symmetries):
                symmetric += _count_symmetries(ranked, state)
            count += 1
        while not state.untried[depth]:
            if depth == top:
                return count, nodes, symmetric, state.trail[:0]
            _leave(ranked, state, depth)
            depth -= 1
        jumps = state.untried[depth]
        state.untried[depth] = jumps & (jumps - 1)
        _push_jump(ranked, state, depth, trailing_zeros(jumps))
        depth += 1
        if count >= wanted or spent(allowance, nodes):
            return count, nodes, symmetric, state.trail[: depth + 1]
