"""A plain search with symmetry, a property, labels, a picture and `undo`."""

from vuelta.service.plugins import Backtracking, Board, Field, Options, solution_property


class Size(Options):
    n: int = Field(ge=1, le=12, description="How many things.")


def inverse(order):
    return [list(order).index(number) + 1 for number in range(1, len(order) + 1)]


class Derangements(Backtracking):
    """Order 1 to n with no number in its own place."""

    name = "derangements"
    options = Size

    def root(self, options):
        return [0] * options.n

    def moves(self, state):
        place = state.index(0) + 1
        return [k for k in range(1, len(state) + 1) if k != place and k not in state]

    def play(self, state, move):
        state[state.index(0)] = move

    def undo(self, state, move):
        state[state.index(move)] = 0

    def is_solution(self, state):
        return 0 not in state

    def is_valid(self, options, solution):
        places = range(1, options.n + 1)
        return sorted(solution) == list(places) and all(solution[k - 1] != k for k in places)

    def images(self, options, solution):
        return [solution, inverse(solution)]

    def move_label(self, state, move):
        return f"{move} in place {state.index(0) + 1}"

    def picture(self, options, solution):
        places = range(1, options.n + 1)
        return Board([["X" if k == at else "" for at in places] for k in solution], chequered=True)

    @solution_property
    def swaps(self, options, solution):
        return inverse(solution) == list(solution)
