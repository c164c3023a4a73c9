"""What a solution looks like, as data. Terminals and drawings each render it in their way."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from .cells import Cell

QUEEN = "♛"


@dataclass(frozen=True)
class Board:
    cells: list[list[str]]
    """The text that each cell shows, which is empty for nothing."""
    givens: frozenset[Cell] = frozenset()
    chequered: bool = False
    box: int = 0
    """The side of a sudoku's boxes."""
    route: tuple[Cell, ...] = ()
    """The squares of a tour in order. A closed tour ends with its first square again."""
    coloured: bool = False
    """Whether cells with the same text share a colour, as the pieces of a tiling do."""


class Packed(NamedTuple):
    """An item in a sack. The weight and the value are those of all its copies together."""

    name: str
    copies: int
    weight: Decimal
    value: Decimal


@dataclass(frozen=True)
class Sack:
    capacity: Decimal
    items: list[Packed]

    @property
    def weight(self) -> Decimal:
        return sum((item.weight for item in self.items), Decimal())

    @property
    def value(self) -> Decimal:
        return sum((item.value for item in self.items), Decimal())


@dataclass(frozen=True)
class Listing:
    options: list[tuple[int | None, str]]
    """Lines of text, each with any number: an exact cover's options, or a model's variables."""

    def lines(self) -> list[str]:
        width = max((len(str(number)) for number, _ in self.options), default=0)
        lines = [text if at is None else f"{at:>{width}}  {text}" for at, text in self.options]
        return lines or ["no options"]


Picture = Board | Sack | Listing
