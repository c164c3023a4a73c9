"""vuelta run examples/bbob.py 1-24 5 --evaluations 5000 --population 20,100 --seeds 1-15

`vuelta rank last` then ranks the two populations over the 24 functions.
"""

import ioh

from vuelta.service.plugins import Evolution, Field, Options

TARGET = 1e-8


class Function(Options):
    function: int = Field(ge=1, le=24, description="Its number in the suite.")
    dimension: int = Field(ge=2)


class Bbob(Evolution):
    """Vuelta's genetic algorithm on a BBOB function. The fitness is the gap to its optimum."""

    name = "bbob"
    options = Function
    minimize = True

    def size(self, config):
        return config["dimension"]

    def bounds(self, config):
        return -5, 5

    def tables(self, config):
        return {"problem": ioh.get_problem(config["function"], 1, config["dimension"])}

    def fitness(self, config, point, problem):
        return problem(point) - problem.optimum.y

    def minimum(self, config):
        return TARGET
