"""An instance in whole numbers, and the text in which a job stores it.

Decimals are scaled up to integers, so all arithmetic is exact. The text has four or five lines:

    4 80 1 0          items, capacity, decimal places of the weights and of the values
    40 35 50 20       weights, here in tenths like the capacity
    10 40 30 20       values
    1                 copies, for all items or for each; -1 is unlimited
    ["a", "b", …]     names, if there are any
"""

import json
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

ANY_NUMBER = -1
"""The number of copies that stands for an unlimited supply."""
HEADER = 4
"""How many numbers come before the weights."""


class Items(NamedTuple):
    """An instance in Python's own types, for checking and showing solutions."""

    capacity: int
    weights: list[int]
    values: list[int]
    copies: list[int]
    weight_places: int
    value_places: int
    names: list[str]

    @classmethod
    def from_text(cls, text: str) -> "Items":
        lines = text.split("\n")
        header, weights, values, copies = (list(map(int, line.split())) for line in lines[:4])
        size, capacity, weight_places, value_places = header
        names = json.loads(lines[4]) if lines[4:] else []
        copies *= size // len(copies)
        return cls(capacity, weights, values, copies, weight_places, value_places, names)

    def text(self) -> str:
        header = [len(self.weights), self.capacity, self.weight_places, self.value_places]
        copies = self.copies if len(set(self.copies)) > 1 else self.copies[:1]
        lines = [" ".join(map(str, row)) for row in (header, self.weights, self.values, copies)]
        return "\n".join([*lines, json.dumps(self.names)] if self.names else lines)

    def name(self, item: int) -> str:
        return self.names[item] if self.names else f"item{item + 1}"

    def weight(self, units: int) -> Decimal:
        return _decimal(units, self.weight_places)

    def value(self, units: int) -> Decimal:
        return _decimal(units, self.value_places)


def _decimal(units: int, places: int) -> Decimal:
    while places and units % 10 == 0:
        units, places = units // 10, places - 1
    return Decimal(f"{units}e-{places}")


def numbers_of(text: str) -> Integers:
    """Parse all the numbers of a stored instance into one array."""
    return np.fromstring(text.partition("\n[")[0], np.int64, sep=" ")


class ItemArrays(NamedTuple):
    """An instance as NumPy arrays, which kernels can take."""

    capacity: int
    weights: Integers
    values: Integers
    limits: Integers
    """The copies of each item that exist and would fit in the empty sack."""

    @classmethod
    def of(cls, numbers: Integers) -> "ItemArrays":
        size, capacity = numbers[:2].tolist()
        weights, values, copies = np.split(numbers[HEADER:], [size, 2 * size])
        fitting = np.where(weights > 0, capacity // np.maximum(weights, 1), copies)
        limits = np.where(copies == ANY_NUMBER, fitting, np.minimum(copies, fitting))
        return cls(capacity, weights, values, limits)

    def only(self, items: NDArray[np.intp]) -> "ItemArrays":
        return ItemArrays(
            self.capacity, self.weights[items], self.values[items], self.limits[items]
        )

    def fill(self, order: NDArray[np.intp]) -> Integers:
        """Take items in this order until a copy does not fit. Return the copies, in that order."""
        weights, limits = self.weights[order], self.limits[order]
        space = self.capacity - (np.cumsum(weights * limits) - weights * limits)
        return np.where(weights > 0, np.clip(space // np.maximum(weights, 1), 0, limits), limits)

    def most_copies(self) -> int:
        """Return how many copies, of all items together, a filling can hold."""
        return int(self.fill(np.argsort(self.weights)).sum())
