"""A compiled search with `undo`, a table, a function of its own, symmetry and a property."""

from vuelta.service.plugins import Backtracking, Field, Options, solution_property

PLACED, LIT = 0, 1


class Street(Options):
    n: int = Field(ge=1, le=40, description="How many lamps there are.")
    most: int = Field(40, description="How many may be lit.")


def follows_a_lit_one(state):
    return state[PLACED] > 0 and state[LIT] >> (state[PLACED] - 1) & 1 == 1


class Lamps(Backtracking):
    """Light some lamps of a street, but no two neighbours."""

    name = "lamps"
    options = Street
    compiled = True

    def tables(self, options):
        return {"n": options.n, "most": options.most}

    def root(self, options):
        return [0, 0]

    @staticmethod
    def moves(state, most):
        yield 0
        if not follows_a_lit_one(state) and state[LIT].bit_count() < most:
            yield 1

    @staticmethod
    def play(state, move):
        state[LIT] |= move << state[PLACED]
        state[PLACED] += 1

    @staticmethod
    def undo(state, move):
        state[PLACED] -= 1
        state[LIT] ^= move << state[PLACED]

    @staticmethod
    def is_solution(state, n):
        return state[PLACED] == n

    def solution(self, state, n):
        return [state[LIT] >> lamp & 1 for lamp in range(n)]

    def images(self, options, solution):
        yield solution[::-1]

    @solution_property
    def ends_lit(self, options, solution):
        return solution[0] == solution[-1] == 1
