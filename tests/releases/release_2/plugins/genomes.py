"""Genetic algorithms on each genome, plain and compiled, and one with its own operators."""

from itertools import pairwise

import numpy as np

from vuelta.service.plugins import Evolution, Options


class Length(Options):
    n: int


class Ones(Evolution):
    """Evolve a string of ones."""

    name = "ones"
    options = Length

    def size(self, config):
        return config["n"]

    def fitness(self, config, solution):
        return sum(solution)

    def maximum(self, config):
        return config["n"]

    def check(self, params, instance, solution):
        return None if all(solution) else "it has a 0"


class Digits(Evolution):
    """Evolve given digits."""

    name = "digits"
    options = Length
    compiled = True
    minimize = True

    def size(self, config):
        return config["n"]

    def values(self, config):
        return range(10)

    def tables(self, config):
        return {"wanted": 7 * np.arange(config["n"]) % 10}

    def fitness(self, config, solution, wanted):
        error = 0
        for place in range(config["n"]):
            error += abs(solution[place] - wanted[place])
        return error

    def minimum(self, config):
        return 0


class Seating(Evolution):
    """Seat guests in a row, each beside those nearest in age."""

    name = "seating"
    options = Length
    permutation = True
    minimize = True
    version = 2

    def size(self, config):
        return config["n"]

    def fitness(self, config, solution):
        return sum(abs(one - other) for one, other in pairwise(solution))


class Tour(Evolution):
    """Find a short round trip."""

    name = "tour"
    options = Length
    permutation = True
    compiled = True
    minimize = True
    default_settings = {"crossover_operator": "order", "mutation_operator": "inversion"}  # noqa: RUF012

    def size(self, config):
        return config["n"]

    def tables(self, config):
        towns = np.arange(1, config["n"] + 1)
        return {"miles": np.outer(towns, towns) % 23}

    def fitness(self, config, solution, miles):
        length = 0
        for at in range(len(solution)):
            length += miles[solution[at - 1], solution[at]]
        return length


def sum_of_squares(genes):
    total = 0.0
    for gene in genes:  # From Python 3.12, `sum` rounds otherwise.
        total += gene * gene
    return total


class Dome(Evolution):
    """Climb a dome, with bounds for each gene."""

    name = "dome"
    options = Length

    def size(self, config):
        return config["n"]

    def bounds(self, config):
        return [(-1, gene + 1) for gene in range(config["n"])]

    def fitness(self, config, solution):
        return 1 - sum_of_squares(solution)


class Bowl(Evolution):
    """Descend into a bowl."""

    name = "bowl"
    options = Length
    compiled = True
    minimize = True

    def size(self, config):
        return config["n"]

    def bounds(self, config):
        return -5.12, 5.12

    def fitness(self, config, solution):
        return sum_of_squares(solution)


class Bred(Ones):
    """Evolve a string of ones, by operators of its own."""

    name = "bred"

    # Of the methods of Random, Python promises the same numbers for `random` alone.
    def mate(self, config, mother, father, rng):
        return [genes[rng.random() < 0.5] for genes in zip(mother, father, strict=True)]

    def mutate(self, config, solution, rng):
        return [gene ^ (rng.random() < config["mutation"]) for gene in solution]
