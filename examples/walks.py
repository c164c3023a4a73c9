"""vuelta run examples/walks.py 1-12"""

from vuelta.service.plugins import Backtracking, Field, Options, count_by, count_weight

STEPS = (1, 0), (0, 1), (-1, 0), (0, -1)


class Length(Options):
    n: int = Field(ge=1, description="The number of steps.")


class Walks(Backtracking):
    """Self-avoiding walks on the square lattice."""

    name = "walks"
    options = Length

    def root(self, options):  # A state is the points of the walk. Its first step goes east.
        self.n = options.n
        return [(0, 0), (1, 0)]

    def moves(self, state):
        x, y = state[-1]
        return [point for across, up in STEPS if (point := (x + across, y + up)) not in state]

    def play(self, state, point):
        state.append(point)

    def undo(self, state, move):
        state.pop()

    def is_solution(self, state):
        return len(state) > self.n

    @count_weight
    def directions(self, state):  # Each walk stands for itself and its three rotations.
        return 4

    @count_by
    def squared_distance(self, state):
        x, y = state[-1]
        return x * x + y * y
