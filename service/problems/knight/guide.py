"""Building one tour without search: Warnsdorff's rule, and Pósa's rotations where it sticks.

A rotation joins the end of a trail to an earlier square and reverses what came after that one:

    a ─ b ─ c ─ d ─ e        becomes        a ─ b ─ e ─ d ─ c        if b and e are neighbours.

The trail keeps its origin and its squares, and has a new end. Rotations are chosen to bring the
end to an unvisited square. When they cannot, as often on narrow boards, that is a setback: the
trail drops its last few squares and goes on less predictably.

The guide sets the order of a tree, so any change to it makes a new version of that tree.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.decorators import borrowing, kernel
from ..kernels.random import Rng, below, seeded
from .board import Squares, Tours

ATTEMPTS = 40
"""Each has its own seed. A second is seldom needed unless there is no tour."""
SETBACKS = 256
"""How many one attempt puts up with."""
RETREAT = 12
"""The most squares that a setback drops. Every second one may drop twice as many, every fourth
four times, and so on, since the mistake may lie far back."""
PATIENCE = 200
"""How many rotations in a row may bring the end no closer to its goal."""
WANDER = 3
"""One rotation in so many is at random, to get round what lies in the way."""
BLIND = 8
"""After a setback ties are broken at random, and one jump in so many ignores the rule."""

LOTS = 2**30
UNVISITED = -1
NONE = -1
FAR = 2**62


class Terrain(NamedTuple):
    neighbours: Squares
    rows: Squares
    columns: Squares
    remoteness: Squares
    """Ties go to the square farthest from the centre."""
    earliest: Squares
    """The first step at which each square may be visited."""


def guide(tours: Tours, origin: int) -> Squares | None:
    """A tour from the origin, always the same one; or None if none turned up."""
    board = tours.board
    earliest = np.zeros(board.area, np.int32)
    if tours.closed:
        earliest[tours.ends(origin)] = board.area - 1
    elif board.inner.any():
        # With a side of 4, the outer squares of one colour and the inner ones of the other make
        # half of the board, and a tour must finish that half before it enters the other.
        earliest[(board.colours ^ board.inner) != board.colours[origin]] = board.area // 2
    terrain = Terrain(board.neighbours, *board.cells, board.remoteness, earliest)
    trail = np.empty(board.area, np.int32)
    trail[0] = origin
    return trail if any(_attempt(terrain, trail, seed) for seed in range(ATTEMPTS)) else None


@kernel
def _attempt(terrain: Terrain, trail: Squares, seed: int) -> bool:
    """Try to complete a trail that holds its origin."""
    rng = seeded(seed)
    steps = np.full(len(trail) + 1, UNVISITED, np.int32)
    steps[trail[0]] = 0
    length, setbacks = 1, 0
    while length < len(trail):
        square = _extension(terrain, steps, trail[:length], rng, setbacks + seed > 0)
        if square != NONE:
            trail[length], steps[square] = square, length
            length += 1
        elif not _rotate(terrain, trail[:length], steps, rng):
            setbacks += 1
            if setbacks > SETBACKS:
                return False
            dropped = 1 + below(rng, RETREAT * (setbacks & -setbacks))
            for _ in range(min(length - 1, dropped)):
                length -= 1
                steps[trail[length]] = UNVISITED
    return True


@borrowing
def _rotate(terrain: Terrain, trail: Squares, steps: Squares, rng: Rng) -> bool:
    """Rotate until the trail can be extended. Returns whether that came about."""
    length, pivot = len(trail), NONE
    goal = _nearest(terrain, steps, trail[-1], length)
    closest, idle = FAR, 0
    while idle < PATIENCE:
        pivot = _pivot(terrain, trail, steps, (goal, pivot), rng)
        if pivot == NONE:
            break
        _reverse(trail, steps, pivot + 1, length - 1)
        for square in terrain.neighbours[trail[-1]]:
            if _is_open(terrain, steps, square, length):
                return True
        distance = _distance(terrain, trail[-1], goal)
        closest, idle = (distance, 0) if distance < closest else (closest, idle + 1)
    return False


@borrowing
def _is_open(terrain: Terrain, steps: Squares, square: int, step: int) -> bool:
    on_board = square < len(terrain.earliest)
    return bool(on_board and steps[square] == UNVISITED and terrain.earliest[square] <= step)


@borrowing
def _distance(terrain: Terrain, one: int, other: int) -> int:
    down = terrain.rows[one] - terrain.rows[other]
    right = terrain.columns[one] - terrain.columns[other]
    return int(down * down + right * right)


@borrowing
def _extension(terrain: Terrain, steps: Squares, trail: Squares, rng: Rng, shaken: bool) -> int:
    """The neighbour of the end that Warnsdorff's rule picks, or NONE."""
    step = len(trail)
    blind = shaken and below(rng, BLIND) == 0
    best, least = NONE, (FAR, 0)
    for square in terrain.neighbours[trail[-1]]:
        if _is_open(terrain, steps, square, step):
            exits = 0
            for beyond in terrain.neighbours[square]:
                exits += _is_open(terrain, steps, beyond, step)
            tie = below(rng, LOTS) if shaken else -terrain.remoteness[square]
            cost = (0 if blind else exits, tie)
            if cost < least:
                best, least = square, cost
    return best


@borrowing
def _nearest(terrain: Terrain, steps: Squares, end: int, step: int) -> int:
    """The nearest open square of the other colour: rotations keep the colour of the end."""
    best, least = end, FAR
    for square in range(len(terrain.earliest)):
        if _is_open(terrain, steps, square, step):
            distance = _distance(terrain, square, end)
            if distance % 2 and distance < least:
                best, least = square, distance
    return best


@borrowing
def _pivot(
    terrain: Terrain, trail: Squares, steps: Squares, bearing: tuple[int, int], rng: Rng
) -> int:
    """The step to rotate about, or NONE. The previous pivot would only undo the last rotation."""
    goal, previous = bearing
    end, wander = trail[-1], below(rng, WANDER) == 0
    best, least = previous, FAR
    for square in terrain.neighbours[end]:
        step = np.int64(steps[square])
        if step in (UNVISITED, previous, len(trail) - 2):
            continue
        if terrain.earliest[trail[step + 1]] == terrain.earliest[end]:
            cost = below(rng, LOTS) if wander else _distance(terrain, trail[step + 1], goal)
            if cost < least:
                best, least = int(step), cost
    return best


@borrowing
def _reverse(trail: Squares, steps: Squares, first: int, last: int) -> None:
    while first < last:
        trail[first], trail[last] = trail[last], trail[first]
        steps[trail[first]], steps[trail[last]] = first, last
        first, last = first + 1, last - 1
