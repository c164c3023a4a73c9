"""A trial that minimizes, has metrics and a history, and fails with seed 3."""

import random

from vuelta.service.plugins import Options, Trial


class Settings(Options):
    square: int
    guesses: int = 10


class Guesses(Trial):
    """Look for a square root at random."""

    name = "guesses"
    options = Settings
    minimize = True
    tolerate_failures = True

    def trial(self, options, seed):
        if seed == 3:
            raise ArithmeticError("three is unlucky")
        chance, history, too_high = random.Random(seed), [], 0
        for guess in range(1, options.guesses + 1):
            root = 3 * chance.random()
            error = abs(root * root - options.square)
            too_high += root * root > options.square
            if not history or error < history[-1][2]:
                best = root
                history.append((guess, guess, error))
        return {
            "fitness": history[-1][2],
            "solution": [best],
            "generations": options.guesses,
            "evaluations": options.guesses,
            "history": history,
            "metrics": {"too_high": too_high, "spread": float("nan") if seed == 2 else 0.5},
        }

    def is_solution(self, options, solution):
        return abs(solution[0] * solution[0] - options.square) < 0.2


class Huge(Trial):
    """Give a fitness alone, which no float holds."""

    name = "huge"

    def trial(self, options, seed):
        return 10**20 + seed
