"""Regrouping the members of sequences: into rows, or runs of numbers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, repeat
from typing import Any, TypeVar

Row = TypeVar("Row", bound=tuple[Any, ...])


def rows_of(kind: type[Row], *columns: Iterable[Any]) -> list[Row]:
    """Make named tuples from a column for each field.

    Calling the class takes 1.4 times as long, which adds half a second to a million sudokus.
    """
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=False)))


def runs_of(numbers: Iterable[int]) -> Iterator[list[int]]:
    """Group consecutive numbers: 3, 4, 5, 9 gives [3, 4, 5] and [9]."""
    for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]):
        yield [number for _, number in run]


def run_text(run: Sequence[int]) -> str:
    return f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0])
