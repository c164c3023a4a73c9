"""Whether a problem, as it is now, agrees with one of its stored runs."""

import math

from ..jobs.records import Record
from ..problems.contract.fitness import exact
from ..problems.contract.input_file import attach
from ..problems.contract.problem import Experiment

TOLERANCE = 1e-9
"""Compiled code and another processor may round a float otherwise."""


def misjudged(problem: Experiment, run: Record) -> bool:
    if run["solved"] is None:
        return False
    try:
        return bool(
            run["solved"] != (problem.check(attach(run["config"]), None, run["best"]) is None)
        )
    except NotImplementedError:  # Its checker has been taken out.
        return True


def misscored(problem: Experiment, run: Record) -> bool:
    if (again := problem.rescore_run(attach(run["config"]), run["best"])) is None:
        return False
    if isinstance(again := exact(again), int) and isinstance(run["best_fitness"], int):
        return again != run["best_fitness"]
    return not math.isclose(again, run["best_fitness"], rel_tol=TOLERANCE, abs_tol=TOLERANCE)
