"""A compiled search whose solutions are rows, with helpers that a later release may want."""

from vuelta.service.plugins import Backtracking, Field, Options


class Board(Options):
    n: int = Field(ge=1, le=12)
    precision: int = Field(1, description="The least distance from the diagonal.")


class Rooks(Backtracking):
    """Place n rooks away from the diagonal."""

    name = "rooks"
    options = Board
    compiled = True

    def root(self, options):  # The next row, the distance, the columns taken, and each row's rook.
        return [0, options.precision, 0] + [0] * self.bound(options)

    def bound(self, options):
        return options.n

    @staticmethod
    def moves(state):
        for column in range(len(state) - 3):
            if abs(column - state[0]) >= state[1] and not state[2] >> column & 1:
                yield column

    @staticmethod
    def play(state, column):
        state[3 + state[0]] = column
        state[2] |= 1 << column
        state[0] += 1

    @staticmethod
    def is_solution(state):
        return state[0] == len(state) - 3

    @staticmethod
    def value(state):
        return list(state[3:])

    def label(self, row, column):
        return [row + 1, column + 1]

    def solution(self, state):
        return [self.label(row, column) for row, column in enumerate(self.value(state))]
