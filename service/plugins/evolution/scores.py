"""The exact scores of a population, for a fitness whose whole numbers a float would round.

Selection only compares scores. So while any is such a number, the kernels are shown their ranks.
"""

import math

from ...algorithms.genetic.population import PROGRESS, Population
from ...contract.problem import Checkpoint

BEST, PEAK = map((PROGRESS.names or ()).index, ("best_fitness", "peak"))


class Scores:
    """The exact scores of a population, for a fitness whose whole numbers a float would round.

    Selection only compares scores. So while any is such a number, the kernels are shown their
    ranks.
    """

    def __init__(self, population: Population, checkpoint: Checkpoint | None) -> None:
        self._population = population
        self._by_row: list[float] = checkpoint["fitness"] if checkpoint else []
        self.best: float = checkpoint["progress"][BEST] if checkpoint else -math.inf
        if checkpoint:
            self._show()

    @property
    def are_floats(self) -> bool:
        return int not in {*map(type, self._by_row), type(self.best)}

    def take(self, new: list[float], children: int) -> None:
        """Take the scores of a newly bred generation, whose last children may be unscored."""
        ranking = self._population.ranking[::-1].tolist() if self._by_row else []
        elites = [self._by_row[row] for row in ranking]
        self._by_row = new + [-math.inf] * (children - len(new)) + elites
        self._show()
        self.best = max(self.best, *new)

    def take_from_kernel(self) -> None:
        self._by_row = self._population.fitness.tolist()
        self.best = self._population.progress.item()[BEST]

    def put_into(self, checkpoint: Checkpoint) -> Checkpoint:
        checkpoint["progress"][BEST] = checkpoint["progress"][PEAK] = self.best
        return checkpoint | {"fitness": self._by_row}

    def _show(self) -> None:
        shown = [*self._by_row, self.best]
        if not self.are_floats:
            ranks = {score: rank for rank, score in enumerate(sorted(set(shown)))}
            shown = [ranks[score] for score in shown]
        progress = self._population.progress
        progress["best_fitness"] = progress["peak"] = shown.pop()
        self._population.fitness[:] = shown
