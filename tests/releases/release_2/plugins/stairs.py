"""A plain search with no optional hook, which fails while STAIRS_BROKEN is set."""

import os

from vuelta.service.plugins import Backtracking, Field, Options


class Height(Options):
    n: int = Field(ge=1, le=30, description="How many stairs there are.")


class Stairs(Backtracking):
    """Climb stairs one or two at a time."""

    name = "stairs"
    options = Height

    def root(self, options):  # The stairs that are left, and then the steps so far.
        return [options.n]

    def moves(self, state):
        return [step for step in (1, 2) if step <= state[0]]

    def play(self, state, step):
        if os.environ.get("STAIRS_BROKEN") and state[1:] == [2, 1]:
            raise RuntimeError("the third stair is broken")
        return [state[0] - step, *state[1:], step]

    def is_solution(self, state):
        return state[0] == 0

    def solution(self, state):
        return state[1:]

    def is_valid(self, options, solution):
        return sum(solution) == options.n
