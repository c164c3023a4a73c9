"""The search of examples/costas_compiled.py, but it finds all the free columns of a row at once."""

from vuelta.service.plugins import Backtracking, Options

DOTS, COLUMNS = 0, 1


class Order(Options):
    n: int


def toggle_steps(state, column, n):
    row = state[DOTS]
    for down in range(1, row + 1):
        state[n + down] ^= 1 << (n + column - state[COLUMNS + row - down])


class BitSets(Backtracking):
    name = "costas-bit-sets"
    options = Order
    compiled = True

    def tables(self, options):
        return {"n": options.n}

    def root(self, options):
        return [0] * (1 + 2 * options.n)

    @staticmethod
    def moves(state, n):
        row, taken = state[DOTS], 0
        for down in range(1, row + 1):
            earlier = state[COLUMNS + row - down]
            taken |= 1 << earlier | state[n + down] >> (n - earlier)
        free = ~taken & (2 << n) - 2
        while free:
            yield (free & -free).bit_length() - 1
            free &= free - 1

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
