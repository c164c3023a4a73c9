"""examples/tsp.py and rastrigin.py, left in plain Python, and with operators of their own."""

import numpy as np

from examples import rastrigin, tsp


class PlainRastrigin(rastrigin.Rastrigin):
    name, compiled = "rastrigin-plain", False


class PlainTsp(tsp.Tsp):
    name, compiled = "tsp-plain", False

    def tables(self, config):
        padded = np.pad(tsp.read_distances(config["file"]), (1, 0))  # Cities count from 1.
        return {"distances": padded.tolist()}

    def fitness(self, config, tour, distances):
        return tour_length(tour, distances)


def tour_length(tour, distances):
    length, previous = 0, tour[-1]
    for city in tour:
        length += distances[previous][city]
        previous = city
    return length


def cut_and_join(mother, father, rng):
    cut = rng.randrange(1, len(mother))
    return mother[:cut] + father[cut:]


def nudge(point, rng):
    for at in range(len(point)):
        if rng.random() < 1 / len(point):
            point[at] = min(max(point[at] + rng.gauss(0, 0.5), -5.12), 5.12)


def keep_order(mother, father, rng):
    child = mother[: rng.randrange(1, len(mother))]
    taken = [False] * (len(mother) + 1)
    for city in child:
        taken[city] = True
    return child + [city for city in father if not taken[city]]


def reverse(tour, rng):
    if rng.random() < 0.5:
        start, stop = sorted(rng.sample(range(len(tour) + 1), 2))
        tour[start:stop] = tour[start:stop][::-1]


class OwnRastrigin(rastrigin.Rastrigin):
    name = "rastrigin-own"

    def mate(self, config, mother, father, rng):
        return cut_and_join(mother, father, rng)

    def mutate(self, config, point, rng):
        nudge(point, rng)


class OwnTsp(tsp.Tsp):
    name = "tsp-own"

    def mate(self, config, mother, father, rng):
        return keep_order(mother, father, rng)

    def mutate(self, config, tour, rng):
        reverse(tour, rng)
