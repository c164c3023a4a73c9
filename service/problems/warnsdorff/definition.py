"""The `warnsdorff` experiment: its settings, and how a run is recorded and checked."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...contract.cells import Entry, grid_images, parse_cell
from ...contract.pictures import Picture
from ...contract.problem import Checkpoint, Experiment, Params, Run
from ...contract.tree import Allowance, Block, Solution
from ..knight import checker, grids
from ..knight.board import BoardOptions, Chessboard

RANDOM = "random"


class WarnsdorffOptions(BoardOptions):
    start: str = Field("r1c1", description="The first square, as r1c1 or as a8; or random.")


class Warnsdorff(Experiment):
    """Warnsdorff's rule for knight's tours: how often does it succeed?

    The knight always jumps to the square with the fewest onward moves, and the seed breaks ties.
    It never goes back, so it can fail where a tour exists. A comma list sweeps a setting.

    \b
    vuelta run warnsdorff 8 --seeds 1-1000
    vuelta run warnsdorff 6,20,50 --start r1c1,random --seeds 1-100
    """

    name = "warnsdorff"
    options = WarnsdorffOptions
    arguments = ("board",)
    trees = ("warnsdorff-1",)
    property_names = ("closed",)

    def configure(self, options: WarnsdorffOptions) -> Params:
        board = Chessboard.parse(options.board)
        if options.start.strip().lower() == RANDOM:
            return {"board": str(board), "start": RANDOM}
        return {"board": str(board), "start": board.name(board.square(options.start))}

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run:
        """Do a whole run. It takes milliseconds on the largest board, so it needs no checkpoint."""
        from .rule import ANYWHERE, follow_rule

        board = Chessboard.parse(config["board"])
        start = ANYWHERE if config["start"] == RANDOM else board.square(config["start"])
        steps, visited, evaluations = follow_rule(board.neighbours, start, seed)
        return Run(
            best=steps.reshape(board.rows, board.columns).tolist(),
            best_fitness=visited,
            evaluations=evaluations,
            generations=visited - 1,
            at_maximum=visited == board.area,
            history=[[visited - 1, evaluations, visited]],
        )

    def rescore_run(self, config: Params, best: Solution) -> float:
        return checker.squares_reached(best)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        board = Chessboard.parse(params["board"])
        start = None if params["start"] == RANDOM else parse_cell(params["start"])
        return checker.fault(solution, (board.rows, board.columns), start, closed=False)

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture:
        return grids.picture(solution, given_start=params["start"] != RANDOM)

    def entry(self, params: Params, instance: str | None, name: str) -> Entry:
        return grids.entry(Chessboard.parse(params["board"]), name)

    def properties(self, params: Params, block: Block) -> Mapping[str, NDArray[np.bool_]]:
        return {"closed": grids.are_closed(Chessboard.parse(params["board"]), block)}

    def images(self, params: Params, block: Block) -> Iterable[Block]:
        return grid_images(block)
