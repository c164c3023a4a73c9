"""Is the fitness of two configurations on one scale, so that the better number is the better run?

`difference` has the rules, in the order in which docs/reference/statistics.md lists them.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice
from typing import cast

from ..algorithms.genetic.options import ALGORITHMS
from ..catalogue import registry
from ..catalogue.handles import Handle
from ..contract.input_file import is_reference
from ..contract.problem import Experiment
from ..errors import InputError
from ..jobs.records import Record
from ..plugins.evolution.settings import ALL_NAMES as BREEDING_SETTINGS
from ..stored_code import access
from . import rescoring
from .identity import identity
from .layout import Cell

MOST_RUNS_SCORED = 1_000
VOUCH = "if they do measure alike, give --same-scale"


class Scale:
    """What is known of how one run set's fitness is measured. Each fact is found on demand."""

    def __init__(self, cell: Cell) -> None:
        self.cell, self.run_set = cell, cell.run_set
        self._needs = cell.run_set.problem, cell.run_set.algorithm, cell.run_set.code
        self.is_built_in = registry.is_built_in(*self._needs)
        self.is_evolution = cell.run_set.algorithm.startswith(ALGORITHMS)
        self._scored_by: dict[str, bool] = {}

    @cached_property
    def problem(self) -> Handle | None:
        """The very code that made the runs, if it can be run here."""
        for job, _ in self.run_set.sources:
            with suppress(InputError):
                return access.own(job, self.run_set.code)
        return None

    @cached_property
    def function(self) -> str:
        """A text that run sets share if one and the same function measured them."""
        config = self.run_set.config
        if self.run_set.metric:  # The user has chosen it, as a measure of them all.
            return self.run_set.metric
        if self.is_built_in:
            problem = cast(Experiment, registry.built_in(self.run_set.problem))
            settings = problem.fitness_settings or problem.arguments
            return identity([self._needs, [config[name] for name in settings], self.best_possible])
        unread = BREEDING_SETTINGS if self.is_evolution else ()
        return identity([self._needs, {key: config[key] for key in config if key not in unread}])

    @cached_property
    def best_possible(self) -> float | None:
        if self.run_set.metric or not self.problem:
            return None
        return self.problem.map(rescoring.best_possible, [self.run_set.config])[0]

    @cached_property
    def files(self) -> set[str]:
        return {identity(each) for each in self.run_set.config.values() if is_reference(each)}

    @cached_property
    def runs(self) -> list[Record]:
        runs = (run for run in self.run_set.stored_runs(rescoring.COLUMNS) if not run["error"])
        return [run for run in islice(runs, MOST_RUNS_SCORED) if run["best"] != []]

    @cached_property
    def shapes(self) -> set[int]:
        return {len(run["best"]) for run in self.runs if isinstance(run["best"], list)}

    @cached_property
    def run_by_solution(self) -> dict[str, Record]:
        """The first run that ended at each solution.

        It is empty if a solution has two fitnesses, as when fitness is noisy or a running time.
        """
        found: dict[str, Record] = {}
        for run in self.runs:
            first = found.setdefault(identity(run["best"]), run)
            if first["best_fitness"] != run["best_fitness"]:
                return {}
        return found

    def is_scored_by(self, judge: "Scale") -> bool:
        """Tell whether the judge's fitness function gives these runs the fitness that they have."""
        if judge.function not in self._scored_by:
            is_alike = bool(self.runs) and self.shapes == judge.shapes
            self._scored_by[judge.function] = is_alike and judge.confirms(self.runs)
        return self._scored_by[judge.function]

    def confirms(self, runs: list[Record]) -> bool:
        """Tell whether this fitness function gives each of the runs its stored fitness."""
        problem, config = self.problem, self.run_set.config
        parts = runs[:1], runs[1:]  # The first run alone mostly settles a difference.
        return bool(
            problem and all(all(problem.map(rescoring.confirms, each, config)) for each in parts)
        )


def difference(one: Scale, other: Scale) -> str | None:
    """Say why the two are not on one scale, or give None if they are."""
    if one.run_set.minimize != other.run_set.minimize:
        return "one minimizes and the other maximizes"
    if one.function == other.function:
        return None
    if one.is_built_in and other.is_built_in:
        return "the fitness functions differ"
    if one.run_set.is_vouched_for and other.run_set.is_vouched_for:
        return None
    ends = one.best_possible, other.best_possible
    if None not in ends and ends[0] != ends[1]:
        return f"the best possible fitness is {ends[0]} for one and {ends[1]} for the other"
    if not (len(one.run_set.fitness) and len(other.run_set.fitness)):
        return None  # Failed runs are the worst on any scale.
    if one.run_set.is_imported or other.run_set.is_imported:
        is_alike = one.cell.instance_key == other.cell.instance_key
        return None if is_alike else f"the instances differ; {VOUCH}"
    judges = [each for each in (one, other) if each.is_scored_by(each)]
    if judges and all(each.is_scored_by(judge) for judge in judges for each in (one, other)):
        return None
    if not (one.is_evolution and other.is_evolution):
        return _difference_without_functions(one, other)
    if judges:
        return "the fitness functions score the same solutions differently"
    return f"the fitness functions that made these runs are not at hand; {VOUCH}"


def _difference_without_functions(one: Scale, other: Scale) -> str | None:
    """Look for a difference where fitness is only reported, as by a `Trial` or a `Command`.

    Such a number is taken for a measure of its instance, unless the runs show otherwise.
    """
    if one.cell.instance_key != other.cell.instance_key:
        return f"the instances differ; {VOUCH}"
    for solution in one.run_by_solution.keys() & other.run_by_solution.keys():
        fitness = one.run_by_solution[solution]["best_fitness"]
        if not rescoring.is_as_stored(fitness, other.run_by_solution[solution]):
            return "the same solution has a different fitness in each"
    if one.run_set.problem != other.run_set.problem and not (
        one.files and one.files == other.files
    ):
        return f"the problems differ, and read no common file; {VOUCH}"
    return None


def first_difference(scales: Sequence[Scale]) -> str | None:
    """Say why these are not all on one scale, or give None if they are."""
    return next(filter(None, (difference(*pair) for pair in combinations(scales, 2))), None)


def grouped(cells: Sequence[Cell]) -> list[list[Scale]]:
    """Divide the cells into groups, within each of which every two are on one scale."""
    groups: list[list[Scale]] = []
    for scale in map(Scale, cells):
        fitting = (each for each in groups if not any(difference(scale, it) for it in each))
        if group := next(fitting, None):
            group.append(scale)
        else:
            groups.append([scale])
    return groups
