"""Two searches for an optimum over an input file: a plain lowest, and a compiled highest."""

from vuelta.service.plugins import Backtracking, InputError, InputFile, Options


class Prices(Options):
    prices: InputFile


def read_prices(file):
    rows = [list(map(int, line.split())) for line in file.text.splitlines()]
    if any(len(row) != len(rows) for row in rows):
        raise InputError(f"{file.name} must hold a square of numbers")
    return rows


class Cheapest(Backtracking):
    """Give each person another task, at the lowest price."""

    name = "cheapest"
    options = Prices
    minimize = True

    def tables(self, options):
        return {"prices": read_prices(options.prices)}

    def root(self, options):
        return []

    def moves(self, state, prices):
        return [task for task in range(len(prices)) if task not in state]

    def play(self, state, move):
        state.append(move)

    def is_solution(self, state, prices):
        return len(state) == len(prices)

    def value(self, state, prices):
        return sum(prices[person][task] for person, task in enumerate(state))

    def bound(self, state, prices):
        so_far = sum(prices[person][task] for person, task in enumerate(state))
        return so_far + sum(min(row) for row in prices[len(state) :])


# A state is how many people have a task, their price, a bit set of the tasks, and then each one's.
PEOPLE, PRICE, TAKEN, TASKS = range(4)


class Dearest(Backtracking):
    """Give each person another task, at the highest price."""

    name = "dearest"
    options = Prices
    compiled = True

    def tables(self, options):
        prices = read_prices(options.prices)
        return {"prices": prices, "n": len(prices), "highest": max(map(max, prices))}

    def root(self, options):
        return [0] * (TASKS + len(read_prices(options.prices)))

    @staticmethod
    def moves(state, n):
        for task in range(n):
            if not state[TAKEN] >> task & 1:
                yield task

    @staticmethod
    def play(state, move, prices):
        state[PRICE] += prices[state[PEOPLE]][move]
        state[TAKEN] |= 1 << move
        state[TASKS + state[PEOPLE]] = move
        state[PEOPLE] += 1

    @staticmethod
    def is_solution(state, n):
        return state[PEOPLE] == n

    @staticmethod
    def value(state):
        return state[PRICE]

    @staticmethod
    def bound(state, n, highest):
        return state[PRICE] + (n - state[PEOPLE]) * highest

    def solution(self, state):
        return state[TASKS:]
