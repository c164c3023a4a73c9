"""Whether a fitness that was worked out again is the one that a run stored."""

import math

from ..jobs.records import Record
from ..problems.contract.fitness import exact

COLUMNS = "best", "best_fitness", "history"
TOLERANCE = 1e-9
"""Compiled code and another processor may round a float otherwise."""


def is_as_stored(fitness: float, run: Record) -> bool:
    """Compare two fitnesses, allowing for rounding unless both are whole."""
    again, stored = exact(fitness), run["best_fitness"]
    if isinstance(stored, int) and (isinstance(again, int) or again.is_integer()):
        return bool(again == stored)
    # Near 0 a fitness may be what is left of larger terms, whose size the run's history shows.
    largest = max(map(abs, [stored, *(step[2] for step in run["history"])]))
    return math.isclose(again, stored, rel_tol=TOLERANCE, abs_tol=TOLERANCE * min(1, largest))
