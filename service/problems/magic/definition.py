"""The `magic` problem: its options, which tree does which work, and queries on solutions."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from ...contract.cells import Entry, grid_images, parse_cell
from ...contract.pictures import Board
from ...contract.problem import CountSampler, Options, Params, ParsedInput, Search
from ...contract.tree import Block, Find, Solution, Tree
from ...errors import InputError
from . import checker
from .reader import filled_cells, read_grid
from .square import check_givens, format_given, givens_of, parse_givens

MOST_ORDER = 8
"""The largest order, since the kernels hold a set of numbers in one 64-bit word."""
MOST_COUNTABLE = 5
"""The largest order whose squares can all be counted."""
PUBLISHED = {1: (1, 1), 2: (0, 0), 3: (8, 1), 4: (7040, 880), 5: (2202441792, 275305224)}
"""The counts of all squares, and of those distinct up to rotation and reflection (OEIS A006052)."""


class MagicOptions(Options):
    n: int = Field(description=f"The order: the side of the square, from 1 to {MOST_ORDER}.")
    given: list[str] = Field(default=[], description="A number in its cell, such as r4c2=15.")
    grid: str | tuple[tuple[int | None, ...], ...] | None = Field(
        default=None, description="A file with a part-filled square; 0 or . is an empty cell."
    )

    @field_validator("n")
    @classmethod
    def _in_range(cls, order: int) -> int:
        if not 1 <= order <= MOST_ORDER:
            raise InputError(f"the order must be from 1 to {MOST_ORDER}, not {order}")
        return order

    @field_validator("given", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            return [f"{cell}={number}" for cell, number in given.items()]
        return [given] if isinstance(given, str) else given

    @field_validator("grid", mode="before")
    @classmethod
    def _as_path(cls, grid: Any) -> Any:
        return os.fspath(grid) if isinstance(grid, os.PathLike) else grid


class Magic(Search):
    """Magic squares: 1 to n² with one sum in every row, column and diagonal.

    Every rotation and reflection is counted; `distinct` counts each class once.

    Examples:
      vuelta run magic 4 --find all
      vuelta run magic 4 --given r4c2=15 --given r4c3=14
      vuelta run magic 7 --find first
    """

    name = "magic"
    is_board = True
    options = MagicOptions
    arguments = ("n",)
    strategies = ("fast", "cells", "textbook")
    trees = ("series-1", "cells-1", "scrambled-1", "restarts-1", "numbers-1")
    same_kernel = (("cells-1", "scrambled-1", "restarts-1"),)
    shared_code = (
        ("the lines and their sum (square.py)", trees),
        ("the driver of their kernels (filling.py)", trees[1:]),
    )
    property_names = ("pandiagonal", "associative")

    def read(self, options: MagicOptions) -> ParsedInput:
        order, grid = options.n, options.grid
        pairs = parse_givens(options.given, order)
        skipped: list[str] = []
        if isinstance(grid, str):
            cells, skipped = read_grid(grid, order)
            pairs += cells
        elif grid is not None:
            pairs += filled_cells(grid, order)
        given = [format_given(cell, number) for cell, number in check_givens(pairs, order).items()]
        notes = [] if grid is None else [f"Givens: {' '.join(given) or 'none'}.", *skipped]
        return ParsedInput({"n": order, "given": given} if given else {"n": order}, notes=notes)

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        order = params["n"]
        if strategy == "textbook":
            return "numbers-1"
        if order > MOST_COUNTABLE:
            return "restarts-1" if (strategy, find) == ("fast", "first") else "scrambled-1"
        if strategy == "cells" or find == "first" or order < 3:
            return "cells-1"
        # Both trees list a small order at once, and results by cell are easier to read.
        return "series-1" if order == MOST_COUNTABLE or find == "count" else "cells-1"

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        order, givens = params["n"], givens_of(params)
        symmetric = find == "count" and not givens and order >= 3
        tree: Tree
        if name == "series-1":
            from .trees.series_tree import SeriesTree

            tree = SeriesTree(order, givens, counting=find == "count")
        elif name == "restarts-1":
            from .trees.large_orders import RestartTree

            tree = RestartTree(order, givens)
        elif name == "scrambled-1":
            from .trees.large_orders import ScrambledTree

            tree = ScrambledTree(order, givens, symmetric)
        elif name == "cells-1":
            from .trees.cell_tree import CellTree

            tree = CellTree(order, givens, symmetric)
        else:
            from .trees.textbook import NumberTree

            tree = NumberTree(order, givens)
        tree.group = None if givens else 8
        return tree

    def count_sampler(self, params: Params) -> CountSampler | None:
        if params["n"] < MOST_COUNTABLE or givens_of(params):
            return None
        from .sampling.sampler import SeriesSampler

        return CountSampler(SeriesSampler(params["n"]).sample, group=8)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return checker.fault(solution, params["n"], givens_of(params))

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Board:
        cells = [[str(number) for number in row] for row in solution]
        return Board(cells, frozenset(givens_of(params)))

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        return Entry(parse_cell(name, params["n"], params["n"]))

    def condition_of_move(self, params: Params, label: str) -> str | None:
        return label if "=" in label else None  # A row's numbers may be in any row and order.

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[np.bool_]]:
        return {
            "pandiagonal": checker.pandiagonal(block),
            "associative": checker.associative(block),
        }

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        return grid_images(block)

    def published(self, params: Params) -> tuple[int, int | None] | None:
        return None if params.get("given") else PUBLISHED.get(params["n"])
