"""Asking an experiment about its fitness function, and whether that gives what a run stored.

The functions that take a `Found` run where the problem is: for a plug-in, in its own process.
"""

import math
from typing import cast

from ..catalogue.registry import Found
from ..contract.fitness import as_fitness, int_if_whole
from ..contract.input_file import attach
from ..contract.problem import Experiment, Params
from ..jobs.planning.options import instance_settings
from ..jobs.records import Record

COLUMNS = "best", "best_fitness", "history"
TOLERANCE = 1e-9
"""The relative error allowed, since compiled code or another processor may round differently."""


def traits(found: Found, algorithm: str) -> tuple[bool, list[str]]:
    """Tell whether an experiment minimizes, and list its instance settings."""
    problem = cast(Experiment, found.problem)
    return problem.run_traits(algorithm).minimize, instance_settings(problem)


def best_possible(found: Found, config: Params) -> float | None:
    maximum = cast(Experiment, found.problem).maximum(attach(config))
    return None if maximum is None else int_if_whole(as_fitness(maximum))


def confirms(found: Found, run: Record, config: Params) -> bool:
    """Tell whether this configuration's fitness function gives a run the fitness that it has."""
    try:
        again = cast(Experiment, found.problem).rescore_run(attach(config), run["best"])
    except Exception:  # A user's function may raise anything on another problem's solution.
        return False
    return again is not None and is_as_stored(again, run)


def is_as_stored(fitness: float, run: Record) -> bool:
    """Compare two fitnesses, allowing for rounding unless both are whole."""
    again, stored = as_fitness(fitness), run["best_fitness"]
    if isinstance(stored, int) and (isinstance(again, int) or again.is_integer()):
        return bool(again == stored)
    # Near 0 a fitness may be what is left of larger terms, whose size the run's history shows.
    largest = max(map(abs, [stored, *(step[2] for step in run["history"])]))
    return math.isclose(again, stored, rel_tol=TOLERANCE, abs_tol=TOLERANCE * min(1, largest))
