"""A genetic algorithm on a permutation. It has no maximum, and the default values."""

from itertools import pairwise

from vuelta.service.plugins import Evolution, Field, Options


class Guests(Options):
    n: int = Field(ge=2)
    precision: int = Field(0, description="How far from the best a seating may be.")


class Seating(Evolution):
    """Seat guests in a row, each beside those nearest in age."""

    name = "seating"
    options = Guests
    permutation = True
    version = 2
    minimize = True  # A note on `value`. The fitness is still the higher the better.

    def size(self, config):
        return config["n"]

    def value(self, ages):
        return sum(abs(one - other) for one, other in pairwise(ages))

    def bound(self, config):
        return config["n"] - 1 + config["precision"]

    def mutate(self):
        raise AssertionError("release 1 never calls this")

    def fitness(self, config, ages):
        return -self.value(ages)

    def check(self, params, instance, ages):
        if sorted(ages) != list(range(params["n"])):
            return "it is no permutation"
        return None if self.value(ages) <= self.bound(params) else "the gaps are too wide"
