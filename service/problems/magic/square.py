"""The lines and the magic sum of a square, and the parsing and checking of givens."""

import re
from collections.abc import Iterable
from math import factorial

from ...contract.cells import Cell, cell_name, parse_cell
from ...contract.problem import Params
from ...errors import InputError

Givens = dict[Cell, int]

GIVEN = re.compile(r"(\w+)=([0-9]{1,9})")


def magic_sum(order: int) -> int:
    return order * (order * order + 1) // 2


def shuffle_count(order: int) -> int:
    """Return how many shuffles a square has: 8 at order 3, and 32 at orders 4 and 5.

    Pairs of opposite rows can be put in any order, and each pair either way up, with the columns
    moved likewise. Mirroring and transposing each double that number.
    """
    pairs = order // 2
    return 4 * factorial(pairs) << pairs


def lines(order: int) -> dict[str, list[Cell]]:
    """Return every line by name: the diagonals, then the rows, then the columns."""
    side = range(order)
    return {
        "the main diagonal": [(step, step) for step in side],
        "the antidiagonal": [(step, order - 1 - step) for step in side],
        **{f"row {row + 1}": [(row, column) for column in side] for row in side},
        **{f"column {column + 1}": [(row, column) for row in side] for column in side},
    }


def parse_givens(texts: Iterable[str], order: int) -> list[tuple[Cell, int]]:
    """Read texts such as `r4c2=15` or `r4c2=15, r4c3=14`."""
    pairs = []
    for text in texts:
        for word in re.sub(r"\s*=\s*", "=", text).replace(",", " ").split():
            match = GIVEN.fullmatch(word)
            if not match:
                raise InputError(f"{word!r} is no given: write a cell and a number, as in r4c2=15")
            pairs.append((parse_cell(match[1], order, order), int(match[2])))
    return pairs


def format_given(cell: Cell, number: int) -> str:
    return f"{cell_name(*cell)}={number}"


def check_givens(pairs: Iterable[tuple[Cell, int]], order: int) -> Givens:
    """Return the givens in reading order. Raise `InputError` if they already break a rule."""
    givens: Givens = {}
    homes: dict[int, Cell] = {}
    for cell, number in sorted(pairs):
        if not 1 <= number <= order * order:
            raise InputError(
                f"{format_given(cell, number)}: order {order} holds 1 to {order * order}"
            )
        if givens.setdefault(cell, number) != number:
            raise InputError(
                f"{format_given(cell, givens[cell])} clashes with {format_given(cell, number)}"
            )
        if homes.setdefault(number, cell) != cell:
            raise InputError(
                f"{format_given(homes[number], number)} clashes with {format_given(cell, number)}"
            )
    target = magic_sum(order)
    for name, line in lines(order).items():
        filled = [cell for cell in line if cell in givens]
        total = sum(givens[cell] for cell in filled)
        if total > target or (len(filled) == order and total < target):
            culprits = ", ".join(format_given(cell, givens[cell]) for cell in filled)
            raise InputError(f"{culprits} clash: {name} must add up to {target}, not {total}")
    return givens


def givens_of(params: Params) -> Givens:
    return dict(parse_givens(params.get("given", ()), params["n"]))
