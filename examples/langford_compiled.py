"""VUELTA_PLUGINS=examples/langford_compiled.py vuelta run langford-compiled 12"""

from vuelta.service.plugins import Backtracking, Field, Options


class Size(Options):
    n: int = Field(ge=1, le=64, description="The largest number.")


class Langford(Backtracking):
    """Arrange 1, 1, ..., n, n with k places between the two k's, up to reversal."""

    name = "langford-compiled"
    options = Size
    compiled = True

    def root(self, options):
        return [0] * (2 * options.n) + [options.n]  # The places, then the number to place next.

    @staticmethod
    def moves(state):
        size, k = len(state) - 1, state[-1]
        # An odd pair is never centred, so keeping the largest one on the left rules out reversals.
        halved = k % 2 == 1 and k >= size // 2 - 1
        for left in range((size - k - 1) // (2 if halved else 1)):
            if state[left] == 0 and state[left + k + 1] == 0:
                yield left

    @staticmethod
    def play(state, left):
        k = state[-1]
        state[left] = state[left + k + 1] = k
        state[-1] = k - 1

    @staticmethod
    def is_solution(state):
        return state[-1] == 0

    def solution(self, state):
        return state[:-1]
