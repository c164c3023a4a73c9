"""Turning what a user's code gives as solutions into blocks."""

from collections.abc import Iterable, Mapping, Set
from itertools import groupby
from operator import index
from typing import Any

import numpy as np

from .tree import Block, Solution

RULE = "a solution must be 64-bit integers or rows of them"


def as_solution(value: Any) -> Solution:
    """Copy a solution into lists of plain integers. Its rows may differ in length."""
    if type(value) in (list, tuple) and set(map(type, value)) <= {int}:  # By far the commonest.
        return list(value)
    try:
        entries = _entries(value)
        if entries and isinstance(entries[0], Iterable):
            return [list(map(_integer, _entries(row))) for row in entries]
        return list(map(_integer, entries))
    except TypeError:
        raise TypeError(f"{RULE}, not {value!r:.200}") from None


def shape_of(solution: Solution) -> int | tuple[int, ...]:
    """Return a solution's length, or the length of each of its rows."""
    return tuple(map(len, solution)) if has_rows(solution) else len(solution)


def has_rows(solution: Solution) -> bool:
    return bool(solution) and isinstance(solution[0], list)


def entries_of(solution: Solution) -> list[int]:
    return [entry for row in solution for entry in row] if has_rows(solution) else solution


def blocks_of(solutions: Iterable[Solution]) -> list[Block]:
    """Pack solutions in their order, with a block for each run of solutions of one shape."""
    return [block_of(list(alike)) for _, alike in groupby(solutions, shape_of)]


def block_of(solutions: list[Solution]) -> Block:
    """Pack solutions into one block. Where shapes or rows differ, it is a flat array of lists."""
    try:
        return np.array(solutions, np.int64)
    except OverflowError:
        raise TypeError(f"{RULE}, and one of its entries is larger") from None
    except ValueError:
        block_of([[entry for each in solutions for entry in entries_of(each)]])  # Checks the sizes.
        return np.fromiter(solutions, object, len(solutions))


def _entries(value: Any) -> list[Any]:
    if isinstance(value, str | bytes | Set | Mapping):
        raise TypeError
    return list(value.tolist() if isinstance(value, np.ndarray) else value)


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    return int(value) if type(value) is np.bool_ else index(value)
