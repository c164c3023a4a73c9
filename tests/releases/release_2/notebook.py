"""A problem that is given as a class, and so is in no file that a worker could load."""

from vuelta.service.plugins import Backtracking, Options


class Length(Options):
    n: int


class Coins(Backtracking):
    name = "coins"
    options = Length

    def root(self, options):
        return [-1] * options.n

    def moves(self, state):
        return [0, 1]

    def play(self, state, move):
        state[state.index(-1)] = move

    def is_solution(self, state):
        return -1 not in state
