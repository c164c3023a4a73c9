"""A trial, with helpers and options that a later release may want."""

import random

from vuelta.service.plugins import Options, Trial


class Settings(Options):
    throws: int = 10
    precision: int = 3
    progress: bool = True
    on_progress: str = "stop"


class Darts(Trial):
    """Throw at 0 until a dart lands near enough."""

    name = "darts"
    options = Settings
    bound = 50

    def value(self, spot):
        return -abs(spot)

    def mutate(self, chance):
        # Of the methods of Random, Python promises the same numbers for this one alone.
        return int(chance.random() * 2 * self.bound) - self.bound

    def minimize(self, *spots):
        return max(spots, key=self.value)

    def label(self, throw, spot):
        return throw, 2 * throw, self.value(spot)

    def trial(self, options, seed):
        chance, best, history = random.Random(seed), 2 * self.bound, []
        for throw in range(1, options.throws + 1):
            if (nearer := self.minimize(best, self.mutate(chance))) != best:
                best = nearer
                history.append(self.label(throw, best))
            if options.on_progress == "stop" and self.is_solution(options, [best]):
                break
        outcome = {"solution": [best], "fitness": self.value(best), "evaluations": 2 * throw}
        return outcome | ({"generations": throw, "history": history} if options.progress else {})

    def is_solution(self, options, solution):
        return abs(solution[0]) <= options.precision
