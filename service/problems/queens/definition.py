"""The `queens` problem: its options, which tree does which work, and queries on solutions."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from ...contract.cells import Cell, Entry, cell_name, parse_cell
from ...contract.pictures import QUEEN, Board
from ...contract.problem import Options, Params, ParsedInput, Search
from ...contract.tree import Block, Find, Solution, Tree
from ...errors import InputError
from . import checker

LARGEST = 1000
WIDEST_MASK = 32
"""The largest n for every tree but `tightest-1`, since a row is held in 32 bits."""
HALVES = range(14, 24)
"""The sizes that are counted by joining halves. Smaller boards take milliseconds by the mirror
tree, which compiles sooner. On larger ones a single join, which cannot be paused, is too slow."""

# fmt: off
COUNTS = (  # OEIS A000170, from n = 1
    1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512, 95815104,
    666090624, 4968057848, 39029188884, 314666222712, 2691008701644, 24233937684440,
    227514171973736, 2207893435808352, 22317699616364044, 234907967154122528,
)
DISTINCT = (  # OEIS A002562
    1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787, 9233, 45752, 285053, 1846955, 11977939, 83263591,
    621012754, 4878666808, 39333324973, 336376244042, 3029242658210, 28439272956934,
    275986683743434, 2789712466510289, 29363495934315694,
)
# fmt: on

ROW = re.compile(r"[rx]([0-9]{1,9})", re.IGNORECASE)


class QueensOptions(Options):
    n: int = Field(description="The side of the board, and the number of queens.")
    given: list[str] = Field(
        default=[], description="A square that must hold a queen, such as r5c2. May be repeated."
    )

    @field_validator("n")
    @classmethod
    def _within_limits(cls, n: int) -> int:
        if not 1 <= n <= LARGEST:
            raise InputError(f"n must be from 1 to {LARGEST}, not {n}")
        return n

    @field_validator("given", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


def givens(params: Params) -> list[Cell]:
    return [parse_cell(name) for name in params.get("given", ())]


class Queens(Search):
    """Place N queens on an N×N board so that none attacks another.

    A solution lists the column of each row's queen. N goes up to 32, or to 1000 with --find first.

    Examples:

        vuelta run queens 16
        vuelta run queens 8 --find all --given r5c2 --given r4c4
        vuelta run queens 200 --find first
    """

    name = "queens"
    is_board = True
    options = QueensOptions
    arguments = ("n",)
    strategies = ("fast", "vector", "textbook")
    trees = ("halves-1", "mirror-1", "vector-1", "tightest-1", "rows-1", "squares-1")
    same_kernel = (("mirror-1", "vector-1"),)
    shared_code = (
        ("the count of symmetric solutions (rotations.py)", ("halves-1", "mirror-1", "vector-1")),
        ("the walk down to the leaves (LeafTree)", ("halves-1", "mirror-1", "vector-1")),
        ("the moves of the first rows (starting_board.py)", ("mirror-1", "vector-1", "rows-1")),
        ("the squares that givens leave open (starting_board.py)", trees[1:]),
    )
    property_names = ("symmetric",)
    other_names = ("squares such as r1c2",)

    def read(self, options: QueensOptions) -> ParsedInput:
        n = options.n
        names = [name for text in options.given for name in text.replace(",", " ").split()]
        queens = sorted({parse_cell(name, n, n) for name in names})
        if clash := checker.clash(queens):
            raise InputError(f"the given queens attack each other: {clash}")
        given = {"given": [cell_name(*queen) for queen in queens]} if queens else {}
        return ParsedInput({"n": n, **given})

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        n = params["n"]
        if find == "first" and strategy != "textbook":
            return "tightest-1"
        if n > WIDEST_MASK:
            raise InputError(
                f"n is limited to {WIDEST_MASK} here: "
                f"only --find first with the fast strategy goes up to {LARGEST}"
            )
        if strategy == "textbook":
            return "squares-1" if find == "first" else "rows-1"
        if find == "all" or params.get("given") or n == 1:
            return "vector-1"
        return "halves-1" if strategy == "fast" and n in HALVES else "mirror-1"

    def choose_to_sample(self, params: Params, strategy: str) -> str:
        return self.choose(params, "count", "vector" if strategy == "fast" else strategy)

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        from .halves.tree import HalvesTree
        from .trees.starting_board import StartingBoard
        from .trees.textbook import RowsTree, SquaresTree
        from .trees.tightest import TightestTree
        from .trees.vector import MirrorTree, VectorTree

        trees: dict[str, Callable[[StartingBoard], Tree]] = {
            "halves-1": HalvesTree,
            "mirror-1": MirrorTree,
            "vector-1": VectorTree,
            "tightest-1": TightestTree,
            "rows-1": RowsTree,
            "squares-1": SquaresTree,
        }
        return trees[name](StartingBoard(params["n"], givens(params)))

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return checker.fault(params["n"], givens(params), solution)

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Board:
        columns = range(1, params["n"] + 1)
        cells = [[QUEEN if column == queen else "" for column in columns] for queen in solution]
        return Board(cells, frozenset(givens(params)), chequered=True)

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        """Read `r4` as the column of row 4's queen. `r4c2`, with no comparison, means `r4=2`."""
        n = params["n"]
        if match := ROW.fullmatch(name.strip()):
            if not 1 <= int(match[1]) <= n:
                raise InputError(f"there is no {match[0]}: the rows are 1 to {n}")
            return Entry((int(match[1]) - 1,))
        row, column = parse_cell(name, n, n)
        return Entry((row,), implied=column + 1)

    def entry_names(self, params: Params, instance: str | None) -> list[str]:
        return [f"r{row + 1}" for row in range(params["n"])]

    def condition_of_move(self, params: Params, label: str) -> str | None:
        return label

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[np.bool_]]:
        half_turn = params["n"] - block[:, ::-1] + 1
        return {"symmetric": np.asarray((block == half_turn).all(axis=1))}

    def images(self, params: Params, block: Block) -> Iterator[Block]:
        n = params["n"]
        transposed = np.empty_like(block)
        np.put_along_axis(transposed, block - 1, np.arange(1, n + 1), axis=1)
        for turned in (block, transposed):
            mirrored = n - turned + 1
            yield from (turned, turned[:, ::-1], mirrored, mirrored[:, ::-1])

    def published(self, params: Params) -> tuple[int, int] | None:
        n = params["n"]
        if params.get("given") or n > len(COUNTS):
            return None
        return COUNTS[n - 1], DISTINCT[n - 1]
