"""Builds one tour without search. `GuidedTree` orders its moves along this tour, the guide.

The trail grows by Warnsdorff's rule: jump to the square with the fewest onward moves. When it is
stuck, Pósa's rotations give it another end. A rotation joins the end to an earlier square, the
pivot, and reverses what came after the pivot:

    a ─ b ─ c ─ d ─ e        becomes        a ─ b ─ e ─ d ─ c        if b and e are neighbours.

Rotations are chosen to bring the end next to an unvisited square. When they fail to, as often on
narrow boards, that is a setback: the trail drops its last few squares and grows again with some
randomness.

Stored paths depend on the guide, so any change to it needs a new version of the tree.
"""

from typing import NamedTuple

import numpy as np

from ....kernels.decorators import borrowing, kernel
from ....kernels.random import Rng, below, seeded
from ..board import Squares, Tours

ATTEMPTS = 40
"""How many seeds are tried. A second is seldom needed unless there is no tour."""
MOST_SETBACKS = 256
"""The setbacks after which an attempt is given up."""
MOST_DROPPED = 12
"""The most squares that a setback drops. Every second setback may drop twice as many, every fourth
four times as many, and so on, since the mistake may lie far back."""
MOST_IDLE_ROTATIONS = 200
"""How many rotations in a row may bring the end no closer to the square that it aims for."""
RANDOM_ROTATION_ONE_IN = 3
"""One rotation in this many is random, so that the end can get out of a local minimum."""
RANDOM_JUMP_ONE_IN = 8
"""Once an attempt is randomised, ties are broken at random, and one jump in this many ignores
Warnsdorff's rule. That is so after its first setback, and throughout every later attempt."""

RANDOM_COSTS = 2**30
"""To choose at random, each candidate draws a cost below this, and the lowest wins."""
UNVISITED = -1
NONE = -1
FAR = 2**62


class Geometry(NamedTuple):
    """What the kernels know of each square."""

    neighbours: Squares
    rows: Squares
    columns: Squares
    centre_distances: Squares
    """How far each square is from the centre. Unless randomised, ties go to the farthest."""
    earliest: Squares
    """The first step at which each square may be visited."""


def build_guide(tours: Tours, origin: int) -> Squares | None:
    """Build a tour from the origin, always the same one, or return None if none turns up."""
    board = tours.board
    earliest = np.zeros(board.area, np.int32)
    if tours.closed:
        earliest[tours.ends(origin)] = board.area - 1
    elif board.inner.any():
        # With a side of 4, the outer squares of one colour and the inner ones of the other make
        # half of the board, and a tour must finish that half before it enters the other.
        earliest[(board.colours ^ board.inner) != board.colours[origin]] = board.area // 2
    geometry = Geometry(board.neighbours, *board.cells, board.centre_distances, earliest)
    trail = np.empty(board.area, np.int32)
    trail[0] = origin
    return trail if any(_attempt(geometry, trail, seed) for seed in range(ATTEMPTS)) else None


@kernel
def _attempt(geometry: Geometry, trail: Squares, seed: int) -> bool:
    """Try to fill in a trail whose first square is set. Return whether it became a tour."""
    rng = seeded(seed)
    # The step at which each square is visited. The extra element is for jumps off the board.
    steps = np.full(len(trail) + 1, UNVISITED, np.int32)
    steps[trail[0]] = 0
    length, setbacks = 1, 0
    while length < len(trail):
        square = _extension(geometry, steps, trail[:length], rng, setbacks + seed > 0)
        if square != NONE:
            trail[length], steps[square] = square, length
            length += 1
        elif not _rotate(geometry, trail[:length], steps, rng):
            setbacks += 1
            if setbacks > MOST_SETBACKS:
                return False
            dropped = 1 + below(rng, MOST_DROPPED * (setbacks & -setbacks))
            for _ in range(min(length - 1, dropped)):
                length -= 1
                steps[trail[length]] = UNVISITED
    return True


@borrowing
def _rotate(geometry: Geometry, trail: Squares, steps: Squares, rng: Rng) -> bool:
    """Rotate until the trail can be extended. Return False if that was not achieved."""
    length, pivot = len(trail), NONE
    goal = _nearest(geometry, steps, trail[-1], length)
    closest, idle = FAR, 0
    while idle < MOST_IDLE_ROTATIONS:
        pivot = _pivot(geometry, trail, steps, (goal, pivot), rng)
        if pivot == NONE:
            break
        _reverse(trail, steps, pivot + 1, length - 1)
        for square in geometry.neighbours[trail[-1]]:
            if _is_open(geometry, steps, square, length):
                return True
        distance = _distance(geometry, trail[-1], goal)
        closest, idle = (distance, 0) if distance < closest else (closest, idle + 1)
    return False


@borrowing
def _is_open(geometry: Geometry, steps: Squares, square: int, step: int) -> bool:
    """Tell whether a square is on the board, unvisited, and allowed at this step."""
    on_board = square < len(geometry.earliest)
    return bool(on_board and steps[square] == UNVISITED and geometry.earliest[square] <= step)


@borrowing
def _distance(geometry: Geometry, one: int, other: int) -> int:
    """Return the squared distance, which is odd just when the two squares differ in colour."""
    down = geometry.rows[one] - geometry.rows[other]
    right = geometry.columns[one] - geometry.columns[other]
    return int(down * down + right * right)


@borrowing
def _extension(
    geometry: Geometry, steps: Squares, trail: Squares, rng: Rng, randomise: bool
) -> int:
    """Return the neighbour of the end that Warnsdorff's rule picks, or NONE."""
    step = len(trail)
    at_random = randomise and below(rng, RANDOM_JUMP_ONE_IN) == 0
    best, least = NONE, (FAR, 0)
    for square in geometry.neighbours[trail[-1]]:
        if _is_open(geometry, steps, square, step):
            exits = 0
            for beyond in geometry.neighbours[square]:
                exits += _is_open(geometry, steps, beyond, step)
            tie = below(rng, RANDOM_COSTS) if randomise else -geometry.centre_distances[square]
            cost = (0 if at_random else exits, tie)
            if cost < least:
                best, least = square, cost
    return best


@borrowing
def _nearest(geometry: Geometry, steps: Squares, end: int, step: int) -> int:
    """Find the open square to aim for: the nearest of the other colour than the end.

    Rotations keep the colour of the end, so only such a square can become its neighbour.
    """
    best, least = end, FAR
    for square in range(len(geometry.earliest)):
        if _is_open(geometry, steps, square, step):
            distance = _distance(geometry, square, end)
            if distance % 2 and distance < least:
                best, least = square, distance
    return best


@borrowing
def _pivot(
    geometry: Geometry, trail: Squares, steps: Squares, goal_and_previous: tuple[int, int], rng: Rng
) -> int:
    """Find the step to rotate about so that the new end is nearest to the goal.

    The previous pivot would undo the last rotation, so it is returned only if there is no other.
    Before the first rotation it is NONE.
    """
    goal, previous = goal_and_previous
    end, at_random = trail[-1], below(rng, RANDOM_ROTATION_ONE_IN) == 0
    best, least = previous, FAR
    for square in geometry.neighbours[end]:
        step = np.int64(steps[square])
        if step in (UNVISITED, previous, len(trail) - 2):
            continue
        # Reversing squares that differ in `earliest` would put some of them too early.
        if geometry.earliest[trail[step + 1]] == geometry.earliest[end]:
            cost = (
                below(rng, RANDOM_COSTS)
                if at_random
                else _distance(geometry, trail[step + 1], goal)
            )
            if cost < least:
                best, least = int(step), cost
    return best


@borrowing
def _reverse(trail: Squares, steps: Squares, first: int, last: int) -> None:
    while first < last:
        trail[first], trail[last] = trail[last], trail[first]
        steps[trail[first]], steps[trail[last]] = first, last
        first, last = first + 1, last - 1
