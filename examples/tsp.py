"""vuelta run examples/tsp.py berlin52.tsp --evaluations 100000 --seeds 1-31"""

from contextlib import suppress
from functools import lru_cache
from typing import ClassVar

import numpy as np

from vuelta.service.plugins import Evolution, Field, InputError, InputFile, Options

SECTIONS = "NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION"
TRIANGLES = {  # The cells of a table of n rows that a file lists, row by row.
    "FULL_MATRIX": lambda n: np.ones((n, n), bool),
    "UPPER_ROW": lambda n: ~np.tri(n, dtype=bool),
    "UPPER_DIAG_ROW": lambda n: ~np.tri(n, k=-1, dtype=bool),
    "LOWER_ROW": lambda n: np.tri(n, k=-1, dtype=bool),
    "LOWER_DIAG_ROW": lambda n: np.tri(n, dtype=bool),
}


class Cities(Options):
    file: InputFile = Field(description="A TSPLIB file of the type TSP.")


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

    def values(self, config):
        return range(1, self.size(config) + 1)  # TSPLIB numbers the cities from 1.

    def tables(self, config):
        return {"distances": read_distances(config["file"])}

    def fitness(self, config, tour, distances):
        length, previous = 0, tour[-1]
        for city in tour:
            length += distances[previous - 1, city - 1]
            previous = city
        return length


@lru_cache(maxsize=4)
def read_distances(file):
    header, sections = read_parts(file)
    n, kind = header.get("DIMENSION", ""), header.get("EDGE_WEIGHT_TYPE")
    if header.get("TYPE", "TSP") != "TSP" or not n.isdecimal() or not 1 <= float(n) <= 10_000:
        raise InputError(f"{file.name} needs TYPE: TSP, and a DIMENSION of up to 10,000")
    if kind == "EXPLICIT":
        weights = [each for line in sections.get("EDGE_WEIGHT_SECTION", []) for each in line]
        return from_table(file, int(n), header.get("EDGE_WEIGHT_FORMAT"), weights)
    if kind not in METRICS:
        raise InputError(f"{file.name} needs EDGE_WEIGHT_TYPE: {', '.join(METRICS)} or EXPLICIT")
    cities = sorted(sections.get("NODE_COORD_SECTION", []))
    if [(city[0], len(city)) for city in cities] != [(at + 1, 3) for at in range(int(n))]:
        rule = f"each number from 1 to {n} once, with two coordinates"
        raise InputError(f"{file.name} has {len(cities)} cities, and needs {rule}")
    _, x, y = np.array(cities).T
    return METRICS[kind](x, y).astype(np.int64)


def read_parts(file):
    """Return the first word after each keyword, and each section's lines of numbers."""
    header, sections, section = {}, {}, None
    for number, line in enumerate(file.text.upper().splitlines(), 1):
        words, place = line.replace(":", " ").split(), f"{file.name}, line {number}"
        if words == ["EOF"]:
            break
        if words and words[0].endswith("_SECTION"):
            if words[0] not in SECTIONS:  # FIXED_EDGES_SECTION, for one, changes the answer.
                raise InputError(f"{place}: {words[0]:.40} is not supported")
            section = sections.setdefault(words.pop(0), [])
        if words and section is not None:
            section.append(read_numbers(words, place))
        elif len(words) > 1:
            header[words[0]] = words[1]
    return header, sections


def read_numbers(words, place):
    with suppress(ValueError):
        if all(abs(float(word)) <= 1e11 for word in words):  # So that a tour's length is exact.
            return list(map(float, words))
    raise InputError(f"{place}: a section has only numbers, of up to 10^11")


def from_table(file, n, layout, weights):
    if layout not in TRIANGLES:
        raise InputError(f"{file.name} needs EDGE_WEIGHT_FORMAT: {' or '.join(TRIANGLES)}")
    listed = TRIANGLES[layout](n)
    if len(weights) != listed.sum() or any(each % 1 for each in weights):
        raise InputError(f"{file.name} needs {listed.sum()} whole numbers as its weights")
    table = np.zeros((n, n), np.int64)
    table[listed] = weights
    table = np.where(listed, table, table.T)
    if (table != table.T).any():
        raise InputError(f"{file.name} is of the type TSP, but its weights are not symmetric")
    return table


def squares(x, y):
    return (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2


def on_the_globe(x, y):
    """Measure between coordinates in degrees.minutes, by TSPLIB's constants, even its short pi."""
    north, east = (3.141592 * (np.trunc(z) + 5 * (z - np.trunc(z)) / 3) / 180 for z in (x, y))
    q1 = np.cos(east[:, None] - east)
    q2, q3 = np.cos(north[:, None] - north), np.cos(north[:, None] + north)
    cosine = np.clip(((1 + q1) * q2 - (1 - q1) * q3) / 2, -1, 1)
    return np.floor(6378.388 * np.arccos(cosine) + 1)


METRICS = {
    "EUC_2D": lambda x, y: np.floor(np.sqrt(squares(x, y)) + 0.5),
    "CEIL_2D": lambda x, y: np.ceil(np.sqrt(squares(x, y))),
    "ATT": lambda x, y: np.ceil(np.sqrt(squares(x, y) / 10)),
    "GEO": on_the_globe,
}
