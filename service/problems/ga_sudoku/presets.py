"""Lists the defaults and limits of the two presets. It imports no kernels."""

from typing import NamedTuple

from ...algorithms.genetic.options import MOST_INDIVIDUALS, NEVER, Defaults


class Preset(NamedTuple):
    defaults: Defaults
    most_individuals: int
    """The largest population. A generation cannot be interrupted, so it must stay short."""
    restart_after: int
    """Generations without a rise in fitness before a restart."""


PRESETS = {
    "classic": Preset(Defaults(), MOST_INDIVIDUALS, NEVER),
    "strong": Preset(Defaults(population=10, elites=1, generations=800, crossover=0.5), 1_000, 10),
}
