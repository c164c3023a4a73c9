"""Cells, written `rRcC` and counted from 1 at the top left, and the symmetries of a board."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .tree import Block

Cell = tuple[int, int]
"""A row and a column, counted from 0."""

CELL = re.compile(r"r([0-9]{1,9})c([0-9]{1,9})", re.IGNORECASE)
POSITION = re.compile(r"x([1-9][0-9]{0,8})", re.IGNORECASE)
ANY_SIZE = 10**9


class NoSuchEntryError(InputError):
    """A name in `--where` stands for nothing in this instance, though it may in another."""


class NotACellError(InputError):
    """A text has not the form of a cell's name."""


class Entry(NamedTuple):
    """The integer of a solution that a name in `--where` stands for."""

    at: tuple[int, ...]
    """The entry's index, or its row and column, from 0."""
    implied: int | None = None
    """The value that the name means by itself. For queens, `r2c5` means that entry 2 is 5."""
    is_amount: bool = False
    """Whether the name by itself means "more than 0", as a knapsack's item does."""


def parse_cell(text: str, rows: int = ANY_SIZE, columns: int = ANY_SIZE) -> Cell:
    match = CELL.fullmatch(text.strip())
    if not match:
        raise NotACellError(f"{text!r} is not a cell: write a row and a column, such as r4c2")
    row, column = int(match[1]), int(match[2])
    if not (row and column):
        raise InputError(f"there is no {match[0]}: rows and columns count from 1")
    if row > rows or column > columns:
        raise InputError(f"{match[0]} is off the {rows}×{columns} board")
    return row - 1, column - 1


def cell_name(row: int, column: int) -> str:
    return f"r{row + 1}c{column + 1}"


def locate(name: str) -> Entry:
    """Return the entry that `r2c3` names in a solution made of rows, or `x3` in a flat one."""
    if match := POSITION.fullmatch(name):
        return Entry((int(match[1]) - 1,))
    return Entry(parse_cell(name))


def grid_images(grids: Block) -> Iterator[Block]:
    """Yield a block of grids under the 8 symmetries of a square, or the 4 of an oblong."""
    square = grids.shape[1] == grids.shape[2]
    for turned in (grids, np.swapaxes(grids, 1, 2)) if square else (grids,):
        yield from (turned, turned[:, ::-1], turned[:, :, ::-1], turned[:, ::-1, ::-1])
