"""Runs one seed for one slice: sets up the arrays, calls the preset's kernel, reads the result."""

from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.genetic.loop import finished
from ...algorithms.genetic.population import (
    make_checkpoint,
    make_parameters,
    make_run,
    start_or_resume,
)
from ...contract.problem import Checkpoint, Params, Run
from ...contract.tree import Allowance, Solution
from ..sudoku.grid import digits
from . import classic, strong
from .board import HISTORY_COLUMNS, PuzzleArrays, make_board

PRESET_MODULES = {"classic": classic, "strong": strong}
"""Each preset's module, with its `order_holes`, `make_tables`, `evolve` and `read_digits`."""


class Setup(NamedTuple):
    """The tables that all runs on one puzzle share, given a preset and a fitness."""

    module: ModuleType
    digits: list[int]
    holes: list[int]
    board: PuzzleArrays
    tables: Any

    def grid(self, genes: list[int]) -> Solution:
        """Decode a genome into the rows of a filled grid."""
        cells, side = self.digits.copy(), self.board.side
        filling = self.module.read_digits(self.tables, genes)
        for hole, digit in zip(self.holes, filling, strict=True):
            cells[hole] = digit
        return [cells[start : start + side] for start in range(0, len(cells), side)]


@lru_cache(maxsize=256)
def set_up(puzzle: str, preset: str, fitness: str) -> Setup:
    module, cells = PRESET_MODULES[preset], digits(puzzle)
    holes = module.order_holes(cells)
    board = make_board(cells, holes, fitness)
    return Setup(module, cells, holes, board, module.make_tables(board))


def advance(
    config: Params,
    restart_after: int,
    seed: int,
    checkpoint: Checkpoint | None,
    allowance: Allowance,
) -> Run | Checkpoint:
    """Continue a run until it ends, or return a checkpoint once the allowance is used up."""
    setup = set_up(config["puzzle"], config["preset"], config["fitness"])
    board = setup.board
    parameters = make_parameters(config, len(setup.holes), board.maximum, restart_after)
    population, history = start_or_resume(parameters, config["population"], seed, checkpoint)
    # Each row of the history raises the fitness by at least 1, so this many rows are enough.
    records = np.empty((board.maximum, HISTORY_COLUMNS), np.int64)
    written = setup.module.evolve(population, parameters, board, setup.tables, allowance, records)
    history += records[:written].tolist()
    if not finished(population, parameters):
        return make_checkpoint(population, parameters, history)
    return make_run(
        population, parameters, setup.grid(population.best[: parameters.genes].tolist()), history
    )
