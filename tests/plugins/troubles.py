"""Problems that misbehave to order."""

import os
import random
import signal
import time
from pathlib import Path
from typing import ClassVar

from vuelta.service.plugins import Backtracking, Options, Trial


class Trouble(Options):
    n: int
    slow_while: str = ""
    crash_while: str = ""
    raise_while: str = ""
    one_first_move: bool = False


class Orders(Backtracking):
    """All orders of 1..n, with trouble for as long as some file exists."""

    name = "orders"
    options = Trouble
    asked: ClassVar = {}

    def root(self, options):
        self.asked[options.n] = options
        return [options.n]

    def moves(self, state):
        if self.asked[state[0]].one_first_move and len(state) == 1:
            return [1]
        return [number for number in range(1, state[0] + 1) if number not in state[1:]]

    def play(self, state, number):
        state.append(number)

    def is_solution(self, state):
        if len(state) <= state[0]:
            return False
        if Path(self.asked[state[0]].slow_while or "/none").exists():
            time.sleep(0.03)
        if state[1] == 2 and Path(self.asked[state[0]].crash_while or "/none").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if Path(self.asked[state[0]].raise_while or "/none").exists():
            raise ZeroDivisionError("as ordered")
        return True

    def solution(self, state):
        return state[1:]

    def is_valid(self, options, solution):
        return sorted(solution) == list(range(1, options.n + 1))


class Size(Options):
    n: int


class Subsets(Backtracking):
    """Every node is a solution, the root too, and their lengths differ."""

    name = "subsets"
    options = Size
    past_solutions = True

    def root(self, options):
        return (options.n, ())

    def moves(self, state):
        return range(max(state[1], default=0) + 1, state[0] + 1)

    def play(self, state, number):
        return state[0], (*state[1], number)

    def is_solution(self, state):
        return True

    def solution(self, state):
        return [100 * number - 200 for number in state[1]]


class Twice(Subsets):
    """Two paths lead to one solution."""

    name = "twice"

    def solution(self, state):
        return [len(state[1])]


class Fickle(Subsets):
    """Its moves change from one call to the next."""

    name = "fickle"

    def moves(self, state):
        moves = list(super().moves(state))
        return random.sample(moves, len(moves))

    def solution(self, state):
        return state[1]


class Throws(Options):
    sides: int = 6
    patience: int = 10


class Dice(Trial):
    """Throw a die until it shows a one."""

    name = "dice"
    options = Throws

    def trial(self, options, seed):
        rng = random.Random(seed)
        throws = [rng.randint(1, options.sides) for _ in range(options.patience)]
        best = min(throws)
        used = throws.index(1) + 1 if best == 1 else len(throws)
        return {"solution": [best], "fitness": -best, "evaluations": used}

    def is_solution(self, options, solution):
        return solution == [1]
