"""The fitness functions of examples/tsp.py and rastrigin.py, left in plain Python."""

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
