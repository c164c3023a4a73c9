"""vuelta run examples/kings.py 1-10"""

from vuelta.service.plugins import Backtracking, Field, Options, count_by, memo_key


class Side(Options):
    n: int = Field(ge=1, le=22, description="The side of the board.")


class Kings(Backtracking):
    """Placements of any number of kings on a board, no two of which attack each other."""

    name = "kings"
    options = Side

    def root(self, options):  # A state is the rows so far, each a bit set of its kings' columns.
        self.n = options.n
        self.rows = [row for row in range(1 << self.n) if not row & row << 1]
        return ()

    def moves(self, state):
        above = state[-1] if state else 0
        attacked = above | above << 1 | above >> 1
        return [row for row in self.rows if not row & attacked]

    def play(self, state, row):
        return (*state, row)

    def is_solution(self, state):
        return len(state) == self.n

    @count_by
    def kings(self, state):
        return sum(row.bit_count() for row in state)

    @memo_key
    def all_that_matters_below(self, state):
        return len(state), state[-1] if state else 0, self.kings(state)
