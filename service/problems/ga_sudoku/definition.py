"""The `ga-sudoku` experiment: its options and presets, and how it sweeps puzzles."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import Field, field_validator

from ...algorithms.genetic.options import (
    FIRST_VERSION,
    MOST_INDIVIDUALS,
    NEVER,
    Defaults,
    EvolutionOptions,
    resolve_settings,
)
from ...contract.pictures import Picture
from ...contract.problem import Checkpoint, Experiment, Params, Run
from ...contract.tree import Allowance, Solution
from ...errors import InputError
from ..sudoku.checker import fault
from ..sudoku.grid import BLANK, SIDES, picture
from ..sudoku.reading.reader import read_puzzles
from .fitness import WEIGHTS, fitness


class Preset(NamedTuple):
    """The defaults and limits of one design of the algorithm."""

    defaults: Defaults
    most_individuals: int
    """The largest population. A generation cannot be interrupted, so it must stay short."""
    restart_after: int
    """Generations without a rise in fitness before a restart."""


PRESETS = {
    "classic": Preset(Defaults(), MOST_INDIVIDUALS, NEVER),
    "strong": Preset(Defaults(population=10, elites=1, generations=800, crossover=0.5), 1_000, 10),
}


class GaSudokuOptions(EvolutionOptions):
    puzzle: str = Field(description="A puzzle, or a file of puzzles to sweep.")
    preset: Literal["classic", "strong"] = Field(
        "classic", description="The design: classic or strong."
    )
    fitness: Literal["rows-cols", "rows-cols-boxes", "rows-boxes", "weighted"] = Field(
        "rows-cols", description=f"One of {', '.join(WEIGHTS)}."
    )

    @field_validator("puzzle", mode="before")
    @classmethod
    def _path_as_text(cls, given: Any) -> Any:
        return os.fspath(given) if isinstance(given, os.PathLike) else given


class GaSudoku(Experiment):
    """Solve a sudoku with a genetic algorithm, once per seed.

    The classic preset is the textbook algorithm: 50 individuals, 5 elites, 10,000 generations and
    about one mutation a child. The strong one keeps boxes right and improves each child by local
    search. A comma list sweeps a setting, and a file sweeps its puzzles.

    \b
    vuelta run ga-sudoku puzzle.txt --seeds 1-100 --fitness rows-cols,weighted
    vuelta run ga-sudoku puzzles.txt --seeds 1-20 --preset strong
    """

    name = "ga-sudoku"
    options = GaSudokuOptions
    arguments = ("puzzle",)
    trees = (FIRST_VERSION,)
    scores = ("rows", "columns", "boxes")
    fitness_settings = ("fitness",)
    _swept: frozenset[str] = frozenset()
    """The puzzles that the last `sweep` validated, which `configure` need not parse again."""

    def sweep(self, setting: str, given: Any) -> Sequence[Any]:
        if setting != "puzzle":
            return super().sweep(setting, given)
        puzzles = [puzzle for source in _sources(given) for puzzle in _valid_puzzles(source)]
        self._swept = frozenset(puzzles)
        return puzzles

    def configure(self, options: GaSudokuOptions) -> Params:
        puzzle = options.puzzle if options.puzzle in self._swept else _one_puzzle(options.puzzle)
        preset = PRESETS[options.preset]
        settings = resolve_settings(options, preset.defaults, puzzle.count(BLANK))
        if settings["population"] > preset.most_individuals:
            raise InputError(
                f"population can be at most {preset.most_individuals:,} "
                f"under the {options.preset} preset"
            )
        return {"puzzle": puzzle, "preset": options.preset, **settings, "fitness": options.fitness}

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run | Checkpoint:
        from .runner import advance

        return advance(config, PRESETS[config["preset"]].restart_after, seed, checkpoint, allowance)

    def maximum(self, config: Params) -> float:
        return sum(WEIGHTS[config["fitness"]]) * len(config["puzzle"])

    def rescore_run(self, config: Params, best: Solution) -> float:
        return fitness(config["fitness"], best)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return fault(params["puzzle"], solution)

    def picture(self, params: Params, instance: str | None, solution: Solution) -> Picture:
        return picture(params["puzzle"], solution)


def _sources(given: Any) -> list[str]:
    """Split what the user gave into puzzles and file names.

    Commas separate them, unless they lie between the cells of one puzzle or inside a file's name.
    """
    if isinstance(given, list | tuple):
        return [source for each in given for source in _sources(each)]
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a puzzle is text or a path, not {type(given).__name__}")
    text = os.fspath(given)
    parts = [part.strip() for part in text.split(",") if part.strip()]
    listed = any(os.path.isfile(part) or len(part) >= min(SIDES) for part in parts)
    if listed and not os.path.exists(text) and "\n" not in text.strip():
        return parts
    return [text]


def _valid_puzzles(source: str) -> list[str]:
    puzzles = read_puzzles(source)
    for puzzle in puzzles:
        if puzzle.error:
            where = source if os.path.exists(source) else "the input"
            raise InputError(puzzle.fault_in(where))
    return [puzzle.data for puzzle in puzzles]


def _one_puzzle(source: str) -> str:
    first, *others = _valid_puzzles(source)
    if others:
        raise InputError(f"a configuration takes one puzzle, not {1 + len(others):,}")
    return first
