"""Defines the `sudoku` problem: its options, its trees, and how a solution is shown."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from ...contract.cells import Entry, grid_images, parse_cell
from ...contract.pictures import Picture
from ...contract.problem import Options, Params, ParsedInput, Search, SolvedMany
from ...contract.tree import Block, Find, Request, Solution, Tree
from . import checker, grid
from .reading.reader import read_source

FAST, WITHOUT_RESTARTS, TEXTBOOK = "segments-2", "segments-1", "first-empty-1"
FULL_GRIDS = {grid.BLANK * 16: 288, grid.BLANK * 81: 6_670_903_752_021_072_936_960}
"""The published numbers of solutions of an empty grid (OEIS A107739)."""


class SudokuOptions(Options):
    puzzle: str = Field(description="A puzzle, a file of puzzles, or - for standard input.")

    @field_validator("puzzle", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        """Accept what Python callers give: a path, or a list of cells, rows or puzzles."""
        if isinstance(given, os.PathLike):
            return os.fspath(given)
        return _to_text(given) if isinstance(given, list | tuple | np.ndarray) else given


def _to_text(given: Any) -> str:
    """Write nested lists as a file would hold them: commas between cells, and a line for a row."""
    if not isinstance(given, list | tuple | np.ndarray):
        return grid.BLANK if given is None else str(given)
    parts = [_to_text(part) for part in given]
    return ("\n" if any(len(part) > 2 for part in parts) else ",").join(parts)


class Sudoku(Search):
    """Solve 4×4, 9×9 and 16×16 sudokus, one or a batch.

    Write a puzzle row after row, with . or 0 for a blank. A file holds a puzzle a line, perhaps
    among other fields, or grids of rows. With --limit 2, a count of 1 means a unique solution.

    \b
    vuelta run sudoku 1....2....3....4 --find all
    vuelta run sudoku puzzles.txt --find count --limit 2
    """

    name = "sudoku"
    is_board = True
    options = SudokuOptions
    arguments = ("puzzle",)
    trees = (FAST, WITHOUT_RESTARTS, TEXTBOOK)
    same_kernel = ((FAST, WITHOUT_RESTARTS),)
    shared_code = (("the grid's units and the form of a move (grid.py)", trees),)
    finds = ("first", "count", "all")
    by_instance = True

    def read(self, options: SudokuOptions) -> ParsedInput:
        puzzles, notes = read_source(options.puzzle)
        source = puzzles[0].data if len(puzzles) == 1 else options.puzzle
        return ParsedInput({"puzzle": source}, puzzles, notes)

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        return TEXTBOOK if strategy == "textbook" else FAST

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        assert instance is not None
        if name == TEXTBOOK:
            from .trees.textbook import TextbookTree

            return TextbookTree(instance)
        from .trees.fast import FastTree
        from .trees.restarts import RestartingTree

        return (RestartingTree if name == FAST else FastTree)(instance)

    def solve_many(
        self, name: str, params: Params, instances: Sequence[str], request: Request
    ) -> SolvedMany | None:
        if name == TEXTBOOK or not instances:
            return None
        from .trees.batch import solve_many

        return solve_many(instances, request)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        assert instance is not None
        return checker.fault(instance, solution)

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture:
        assert instance is not None
        return grid.picture(instance, solution)

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        side = grid.SIDES[len(instance)] if instance else grid.MOST_DIGITS
        return Entry(parse_cell(name, side, side))

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        return grid_images(block)

    def published(self, params: Params) -> tuple[int, int | None] | None:
        count = FULL_GRIDS.get(params["puzzle"])
        return None if count is None else (count, None)
