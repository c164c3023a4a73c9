"""The `knight` problem: its options, and which tree serves each request."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...contract.cells import Entry, parse_cell
from ...contract.pictures import Picture
from ...contract.problem import CountSampler, Params, ParsedInput, Search
from ...contract.tree import Block, Find, Solution, Tree
from ...errors import InputError
from . import checker, grids, published
from .board import HALVED_BOARDS, BoardOptions, Chessboard, Tours
from .impossibility import why_impossible

WIDEST_FRONTIER = 8
"""The longest that a board's shorter side may be for the frontier table."""
MOST_ORIGINS = 4_096
"""The limit on start squares, each of which is a branch with its own row in `results`."""


class KnightOptions(BoardOptions):
    start: str | None = Field(None, description="The first square, as r1c1 or as a8.")
    closed: bool = Field(False, description="Only tours that end a knight's move from the start.")


class Knight(Search):
    """Knight's tours: visit every square of a board once.

    Counts directed paths, from every square or from --start. With --closed it counts undirected
    cycles, each once.

    \b
    vuelta run knight 6
    vuelta run knight 6x7 --closed
    vuelta run knight 8 --start a8 --find first
    """

    name = "knight"
    is_board = True
    options = KnightOptions
    arguments = ("board",)
    strategies = ("fast", "frontier", "guided", "reachable", "textbook")
    trees = ("halves-1", "frontier-1", "guided-1", "reachable-1", "textbook-1")
    same_kernel = (("frontier-1", "halves-1"), ("guided-1", "reachable-1", "textbook-1"))
    shared_code = (("the jumps and the impossible cases (board.py, impossibility.py)", trees),)
    property_names = ("closed",)

    def read(self, options: KnightOptions) -> ParsedInput:
        board = Chessboard.parse(options.board)
        params: Params = {"board": str(board)}
        if options.start is not None:
            params["start"] = board.name(board.square(options.start))
        if options.closed:
            params["closed"] = True
            note = "Tours are undirected cycles, each counted once."
        else:
            note = f"Tours are directed paths from {params.get('start', 'any square')}."
        return ParsedInput(params, notes=[note])

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        tours = _wanted(params, find)
        if len(tours.origins()) > MOST_ORIGINS:
            raise InputError(
                f"{tours.board} has more than {MOST_ORIGINS:,} squares to start from: "
                "give --start, --closed or --find first"
            )
        if strategy not in ("fast", "frontier"):
            return f"{strategy}-1"
        if find != "count" or tours.board.width > WIDEST_FRONTIER:
            return "guided-1"
        by_halves = (tours.board.width, tours.board.length, tours.closed) in HALVED_BOARDS
        is_whole = tours.closed or tours.start is None
        return "halves-1" if strategy == "fast" and by_halves and is_whole else "frontier-1"

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        from .tables.frontier import FrontierTree
        from .tables.halves import HalvesTree
        from .trees.depth_first import GuidedTree, ReachableTree, TextbookTree

        classes: dict[str, Callable[[Tours], Tree]] = {
            "halves-1": HalvesTree,
            "frontier-1": FrontierTree,
            "guided-1": GuidedTree,
            "reachable-1": ReachableTree,
            "textbook-1": TextbookTree,
        }
        tours = _wanted(params, find)
        tree = classes[name](tours)
        tree.impossible = why_impossible(tours)
        return tree

    def choose_to_sample(self, params: Params, strategy: str) -> str:
        depth_first = "guided" if strategy in ("fast", "frontier") else strategy
        return self.choose(params, "count", depth_first)

    def count_sampler(self, params: Params) -> CountSampler | None:
        from .tables.sampling import WIDEST, TourSampler

        tours = Tours.of(params)
        if not 2 < tours.board.width <= WIDEST:
            return None
        group = None if tours.closed else len(tours.symmetries())
        return CountSampler(TourSampler(tours).sample, group)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        board = Chessboard.parse(params["board"])
        start = parse_cell(params["start"]) if "start" in params else None
        return checker.fault(solution, (board.rows, board.columns), start, "closed" in params)

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture:
        return grids.picture(solution, given_start="start" in params)

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        return grids.entry(Chessboard.parse(params["board"]), name)

    def condition_of_move(self, params: Params, label: str) -> str | None:
        return f"{label}=1"

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[np.bool_]]:
        return {"closed": grids.are_closed(Chessboard.parse(params["board"]), block)}

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        return grids.images(Tours.of(params), block)

    def published(self, params: Params) -> tuple[int, int | None] | None:
        count = published.count(Tours.of(params))
        return None if count is None else (count, None)


def _wanted(params: Params, find: Find) -> Tours:
    """Return the tours to search for. Under `first`, an open choice of start becomes r1c1.

    That loses nothing: a board that has any tour has one from a corner.
    """
    tours = Tours.of(params)
    return replace(tours, start=0) if find == "first" and tours.start is None else tours
