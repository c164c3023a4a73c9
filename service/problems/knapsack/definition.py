"""The `knapsack` problem: which tree serves each request, and how results are shown."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ...contract.cells import Entry, NoSuchEntryError
from ...contract.pictures import Packed, Sack
from ...contract.problem import Params, ParsedInput, Search
from ...contract.tree import Find, Solution, Tree
from ...errors import InputError
from . import checker
from .items import Items
from .reading import reader

NUMBERED = re.compile(r"(?:item|x)([1-9][0-9]{0,8})", re.IGNORECASE)


class Knapsack(Search):
    """Fill a sack with the most valuable items that fit, or count the fillings.

    Give a file, or the capacity, weights and values. Decimals are exact. `count` and `all` range
    over the fillings that fit, the empty one included.

        vuelta run knapsack --capacity 8 --weights 4,3,5,2 --values 10,40,30,20 --copies unlimited

        vuelta run knapsack items.csv --capacity 12.5
    """

    name = "knapsack"
    options = reader.KnapsackOptions
    arguments = ("file",)
    trees = ("core-1", "fillings-1", "textbook-1")
    shared_code = (
        ("the arrays of items and fillings (items.py, output.py)", trees),
        ("the upper bound (bound.py)", ("core-1", "textbook-1")),
    )
    finds = ("best", "count", "all")
    by_instance = True
    names_vary = True
    optimum_keys = ("value", "weight", "copies", "items", "bound")

    def read(self, options: reader.KnapsackOptions) -> ParsedInput:
        return reader.read(options)

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        if strategy == "textbook":
            return "textbook-1"
        return "core-1" if find == "best" else "fillings-1"

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        assert instance is not None
        # Only the tree that is wanted is imported, since loading its kernels takes time.
        if name == "core-1":
            from .trees.best import BestTree

            return BestTree(instance)
        if name == "fillings-1":
            from .trees.fillings import FillingsTree

            return FillingsTree(instance, find)
        from .trees.textbook import TextbookTree

        return TextbookTree(instance, find)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return checker.fault(_items(instance), solution)

    def describe(
        self, params: Params, instance: str | None, best: Solution | None, bound: int | None
    ) -> dict[str, Any]:
        items = _items(instance)
        result: dict[str, Any] = {"value": None, "weight": None, "copies": best, "bound": None}
        if best is not None:
            result["value"] = _json(items.value(checker.total(items.values, best)))
            result["weight"] = _json(items.weight(checker.total(items.weights, best)))
        if bound is not None:
            result["bound"] = _json(items.value(bound))
        if items.names:
            result["items"] = best and {
                name: copies for name, copies in zip(items.names, best, strict=True) if copies
            }
        return result

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Sack:
        items = _items(instance)
        packed = [
            Packed(
                items.name(item),
                copies,
                items.weight(copies * items.weights[item]),
                items.value(copies * items.values[item]),
            )
            for item, copies in enumerate(solution)
            if copies
        ]
        return Sack(items.weight(items.capacity), packed)

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        """Find an item by its name, or as `item2`. With no comparison, it asks for any copy."""
        items = _items(instance) if instance else None
        item = _item_index(items.names if items else [], name.strip())
        if items and item >= len(items.weights):
            raise NoSuchEntryError(f"there is no {name}: the last is item{len(items.weights)}")
        return Entry((item,), is_amount=True)

    def entry_names(self, params: Params, instance: str | None) -> list[str]:
        """Give the items their own names, or their numbers if two have the same."""
        items = _items(instance)
        numbers = [f"item{at + 1}" for at in range(len(items.weights))]
        return items.names if len(set(items.names)) == len(numbers) else numbers


@lru_cache(maxsize=1)
def _items(instance: str | None) -> Items:
    """Parse an instance. It is cached because thousands of its solutions are checked in a row."""
    assert instance is not None
    return Items.from_text(instance)


def _json(number: Decimal) -> int | str:
    """Return a whole number as an integer, and any other as text so that it stays exact."""
    return int(number) if number == int(number) else f"{number:f}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _item_index(names: list[str], name: str) -> int:
    """Find an item by its exact name, else by its name in any case, else by its number."""
    alike = [item for item, known in enumerate(names) if known == name]
    alike = alike or [item for item, known in enumerate(names) if _folded(known) == _folded(name)]
    if len(alike) == 1:
        return alike[0]
    if match := NUMBERED.fullmatch(name):
        return int(match[1]) - 1
    if alike:
        raise InputError(f"several items are called {name!r}: write one as item{alike[0] + 1}")
    raise NoSuchEntryError(
        f"no item is called {name!r}: write its name or its number, such as item2>0"
    )
