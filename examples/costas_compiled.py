"""vuelta run examples/costas_compiled.py 1-13"""

from vuelta.service.plugins import Backtracking, Field, Options

# A state is the number of dots, then each row's column, then for each distance in rows a bit set of
# the steps across that are used, where bit n + s stands for a step of s columns.
DOTS, COLUMNS = 0, 1


class Order(Options):
    n: int = Field(ge=1, le=30, description="The side of the array.")


def toggle_steps(state, column, n):
    """Mark or unmark the steps from each earlier dot to one in the next row."""
    row = state[DOTS]
    for down in range(1, row + 1):
        state[n + down] ^= 1 << (n + column - state[COLUMNS + row - down])


class Costas(Backtracking):
    """Costas arrays: a dot in each row and column, and no two pairs of dots the same step apart."""

    name = "costas-compiled"
    options = Order
    compiled = True

    def tables(self, options):
        return {"n": options.n}

    def root(self, options):
        return [0] * (1 + 2 * options.n)

    @staticmethod
    def moves(state, n):
        row = state[DOTS]
        for column in range(1, n + 1):
            for down in range(1, row + 1):
                across = column - state[COLUMNS + row - down]
                if across == 0 or state[n + down] >> (n + across) & 1:
                    break
            else:
                yield column

    @staticmethod
    def play(state, move, n):
        toggle_steps(state, move, n)
        state[COLUMNS + state[DOTS]] = move
        state[DOTS] += 1

    @staticmethod
    def undo(state, move, n):
        state[DOTS] -= 1
        state[COLUMNS + state[DOTS]] = 0
        toggle_steps(state, move, n)

    @staticmethod
    def is_solution(state, n):
        return state[DOTS] == n

    def solution(self, state, n):
        return state[COLUMNS : COLUMNS + n]

    def images(self, options, solution):
        transposed = [solution.index(column) + 1 for column in range(1, options.n + 1)]
        for columns in (solution, transposed):
            mirrored = [options.n + 1 - column for column in columns]
            yield from (columns, columns[::-1], mirrored, mirrored[::-1])
