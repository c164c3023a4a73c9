"""vuelta run examples/langford_compiled.py 12"""

from vuelta.service.plugins import Backtracking, Field, Options


class Size(Options):
    n: int = Field(ge=1, le=31, description="The largest number.")


class Langford(Backtracking):
    """Arrange 1, 1, ..., n, n with k places between the two k's, up to reversal."""

    name = "langford-compiled"
    options = Size
    compiled = True

    def root(self, options):  # The next number; then, a bit a place: each pair, and what is free.
        return [options.n] + [0] * options.n + [4**options.n - 1]

    @staticmethod
    def moves(state):
        k, n, free = state[0], len(state) - 2, state[-1]
        fits = free & free >> (k + 1)
        if k % 2 and k >= n - 1:  # The largest odd pair is never centred: keep it on the left.
            fits &= (1 << (2 * n - k - 1) // 2) - 1
        while fits:
            yield (fits & -fits) * (1 + (2 << k))
            fits &= fits - 1

    @staticmethod
    def play(state, pair):
        state[state[0]] = pair
        state[0] -= 1
        state[-1] -= pair

    @staticmethod
    def is_solution(state):
        return state[0] == 0

    def solution(self, state):
        pairs = list(enumerate(state[1:-1], 1))
        return [k for place in range(2 * len(pairs)) for k, pair in pairs if pair >> place & 1]
