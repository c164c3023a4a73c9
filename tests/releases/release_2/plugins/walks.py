"""A search whose rules are in a helper module, with text for moves and an option called `limit`."""

from _lattice import STEPS, neighbour, spelt

from vuelta.service.plugins import Backtracking, Field, Options


class Length(Options):
    n: int = Field(ge=1, le=30, description="How many steps.")
    limit: int = Field(30, description="How far east or west it may go.")


class Walks(Backtracking):
    """Walk on the square lattice, and visit no point twice."""

    name = "walks"
    options = Length
    version = 2

    def root(self, options):
        self.steps, self.furthest = options.n, options.limit
        return [(0, 0)]

    def moves(self, state):
        ahead = {direction: neighbour(state[-1], direction) for direction in STEPS}
        return [
            direction
            for direction, point in ahead.items()
            if point not in state and abs(point[0]) <= self.furthest
        ]

    def play(self, state, move):
        state.append(neighbour(state[-1], move))

    def is_solution(self, state):
        return len(state) > self.steps

    def move_label(self, state, move):
        return f"{move} to {spelt(neighbour(state[-1], move))}"
