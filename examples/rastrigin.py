"""vuelta run examples/rastrigin.py 30 --evaluations 100000 --seeds 1-31"""

import math

from vuelta.service.plugins import Evolution, Field, Options


class Dimensions(Options):
    n: int = Field(ge=1, description="How many variables.")


class Rastrigin(Evolution):
    """A bowl with ripples. Its lowest point is 0, at the origin."""

    name = "rastrigin"
    options = Dimensions
    minimize = compiled = True

    def size(self, config):
        return config["n"]

    def bounds(self, config):
        return -5.12, 5.12

    def fitness(self, config, point):
        total = 0.0
        for x in point:
            total += x * x + 10 - 10 * math.cos(2 * math.pi * x)
        return total
