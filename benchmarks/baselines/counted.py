"""Plug-ins with a memo key or a statistic. `memo.c` has the compiled ones' twins in C."""

from vuelta.service.plugins import Backtracking, Options, count_by, memo_key


class Size(Options):
    n: int


def rows_of_kings(n):
    return [row for row in range(1 << n) if not row & row << 1]


class PlainKings(Backtracking):
    """Non-attacking kings, row by row. A state is the number of rows and the last of them."""

    name = "kings-plain"
    options = Size

    def root(self, options):
        self.n, self.rows = options.n, rows_of_kings(options.n)
        return 0, 0

    def moves(self, state):
        attacked = state[1] | state[1] << 1 | state[1] >> 1
        return [row for row in self.rows if not row & attacked]

    def play(self, state, row):
        return state[0] + 1, row

    def is_solution(self, state):
        return state[0] == self.n

    @memo_key
    def key(self, state):
        return state


class Compiled(Backtracking):
    options = Size
    compiled = True

    def tables(self, options):
        return {"n": options.n}

    @staticmethod
    def is_solution(state, n):
        return state[0] == n


class Kings(Compiled):
    """The same, compiled."""

    name = "kings-rows"

    def tables(self, options):
        return {"n": options.n, "rows": rows_of_kings(options.n)}

    def root(self, options):
        return [0, 0]

    @staticmethod
    def moves(state, rows):
        attacked = state[1] | state[1] << 1 | state[1] >> 1
        for row in rows:
            if not row & attacked:
                yield row

    @staticmethod
    def play(state, row):
        state[0] += 1
        state[1] = row

    @memo_key
    @staticmethod
    def key(state):
        return state[1] << 8 | state[0]


class KingsByCell(Compiled):
    """The same, cell by cell. A state is the cells done, the column, and the last n + 1 cells."""

    name = "kings-cells"

    def root(self, options):
        return [0, 0, 0]

    @staticmethod
    def moves(state, n):
        yield 0
        neighbours = 1 << n - 1
        if state[1] > 0:
            neighbours |= 1 | 1 << n
        if state[1] < n - 1:
            neighbours |= 1 << n - 2
        if not state[2] & neighbours:
            yield 1

    @staticmethod
    def play(state, king, n):
        state[0] += 1
        state[1] = state[1] + 1 if state[1] < n - 1 else 0
        state[2] = (state[2] << 1 | king) & (2 << n) - 1

    @staticmethod
    def is_solution(state, n):
        return state[0] == n * n

    @memo_key
    @staticmethod
    def key(state):
        return state[2] << 10 | state[0]


class Strangers(Compiled):
    """Orders of 1 to n in which no neighbours differ by 1. There are n 2^(n-1) keys."""

    name = "strangers"

    def root(self, options):  # How many are placed, the bit of the last, and the bits of all.
        return [0, 0, 0]

    @staticmethod
    def moves(state, n):
        free = ~(state[2] | state[1] << 1 | state[1] >> 1) & (1 << n) - 1
        while free:
            yield free & -free
            free &= free - 1

    @staticmethod
    def play(state, bit):
        state[0] += 1
        state[1] = bit
        state[2] |= bit

    @memo_key
    @staticmethod
    def key(state):
        return state[1] << 30 | state[2]


class Walks(Compiled):
    """Self-avoiding walks. A state is the steps, the place, and a flag for each point of a grid."""

    name = "walks"

    def root(self, options):
        state = [0] * (2 + 64 * 64)
        state[1] = 2 + 32 * 64 + 32
        state[state[1]] = 1
        return state

    @staticmethod
    def moves(state):
        for step in (1, 64, -1, -64):
            if not state[state[1] + step]:
                yield step

    @staticmethod
    def play(state, step):
        state[0] += 1
        state[1] += step
        state[state[1]] = 1

    @staticmethod
    def undo(state, move):
        state[state[1]] = 0
        state[1] -= move
        state[0] -= 1


class WalksByEnd(Walks):
    """The same, by the point at which they end."""

    name = "walks-by-end"

    @count_by
    @staticmethod
    def end(state):
        return state[1]
