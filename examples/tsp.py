"""VUELTA_PLUGINS=examples/tsp.py vuelta run tsp berlin52.tsp --evaluations 100000 --seeds 1-31"""

from functools import lru_cache
from typing import ClassVar

import numpy as np

from vuelta.service.plugins import Evolution, Field, InputError, InputFile, Options

ROUNDINGS = {  # TSPLIB's whole distances, from the Euclidean ones.
    "EUC_2D": lambda distance: np.floor(distance + 0.5),
    "CEIL_2D": np.ceil,
    "ATT": lambda distance: np.ceil(np.sqrt(np.round(distance**2, 6) / 10)),
}


class Cities(Options):
    file: InputFile = Field(description="A TSPLIB file with the cities' coordinates.")


class Tsp(Evolution):
    """The shortest round trip through some cities."""

    name = "tsp"
    options = Cities
    permutation = minimize = compiled = True
    default_settings: ClassVar = {
        "crossover_operator": "order",
        "mutation_operator": "inversion",
    }

    def size(self, config):
        return len(read_distances(config["file"]))

    def tables(self, config):
        return {"distances": read_distances(config["file"])}

    def fitness(self, config, tour, distances):
        length, previous = 0, tour[-1]
        for city in tour:
            length += distances[previous, city]
            previous = city
        return length


@lru_cache(maxsize=4)
def read_distances(file):
    header, cities = {}, None
    for number, line in enumerate(file.text.upper().splitlines(), 1):
        words = line.replace(":", " ").split()
        if words == ["EOF"]:
            break
        if words == ["NODE_COORD_SECTION"]:
            cities = []
        elif words and cities is None:
            header[words[0]] = " ".join(words[1:])
        elif words:
            cities.append(read_city(words, f"{file.name}, line {number}"))
    rounding = ROUNDINGS.get(header.get("EDGE_WEIGHT_TYPE"))
    if not rounding or header.get("TYPE", "TSP") != "TSP":
        raise InputError(
            f"{file.name} needs TYPE: TSP, and EDGE_WEIGHT_TYPE: {' or '.join(ROUNDINGS)}"
        )
    if not cities or header.get("DIMENSION") != str(len(cities)):
        found = f"{len(cities or [])} cities in its NODE_COORD_SECTION"
        raise InputError(f"{file.name} has {found}, and its DIMENSION is {header.get('DIMENSION')}")
    if len(cities) > 10_000:
        raise InputError(f"{file.name} has over 10,000 cities")
    x, y = np.array(cities).T
    return rounding(np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2)).astype(np.int64)


def read_city(words, place):
    try:
        _, x, y = map(float, words)
    except ValueError:
        x = y = np.nan
    if not np.isfinite(x + y):
        raise InputError(f"{place}: a city is its number and two coordinates")
    return x, y
