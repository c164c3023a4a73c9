"""vuelta run examples/costas.py 1-8"""

from itertools import combinations

from vuelta.service.plugins import Backtracking, Board, Field, Options, solution_property


class Order(Options):
    n: int = Field(ge=1, le=30, description="The side of the array.")


class Costas(Backtracking):
    """Costas arrays: a dot in each row and column, and no two pairs of dots the same step apart."""

    name = "costas"
    options = Order

    def root(self, options):  # The columns of the dots so far, and the steps between them.
        self.n = options.n
        return [], set()

    def moves(self, state):
        columns, steps = state
        free = (column for column in range(1, self.n + 1) if column not in columns)
        return [column for column in free if steps.isdisjoint(steps_to(columns, column))]

    def play(self, state, column):
        columns, steps = state
        steps.update(steps_to(columns, column))
        columns.append(column)

    def undo(self, state, move):
        columns, steps = state
        columns.pop()
        steps.difference_update(steps_to(columns, move))

    def is_solution(self, state):
        return len(state[0]) == self.n

    def solution(self, state):
        return state[0]

    def is_valid(self, options, solution):
        steps = [(s - r, d - c) for (r, c), (s, d) in combinations(enumerate(solution), 2)]
        return sorted(solution) == list(range(1, options.n + 1)) and len(set(steps)) == len(steps)

    def images(self, options, solution):
        for columns in (solution, transposed(solution)):
            mirrored = [options.n + 1 - column for column in columns]
            yield from (columns, columns[::-1], mirrored, mirrored[::-1])

    @solution_property
    def symmetric(self, options, solution):
        return solution == transposed(solution)

    def move_label(self, state, move):
        return f"r{len(state[0]) + 1}c{move}"

    def picture(self, options, solution):
        columns = range(1, options.n + 1)
        return Board([["●" if c == dot else "" for c in columns] for dot in solution])


def steps_to(columns, column):
    """Return the step from each earlier dot to a new one: rows down, and columns across."""
    return [(down, column - earlier) for down, earlier in enumerate(reversed(columns), 1)]


def transposed(columns):
    return [columns.index(column) + 1 for column in range(1, len(columns) + 1)]
