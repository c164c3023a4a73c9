"""The two designs, as far as numbers describe them."""

from typing import NamedTuple

from ..evolution.options import MOST_INDIVIDUALS, NEVER, Defaults


class Preset(NamedTuple):
    defaults: Defaults
    most_individuals: int
    """Few enough that a generation, which cannot be interrupted, stays short."""
    restart_after: int
    """Generations without a rise in fitness before a restart."""


PRESETS = {
    "classic": Preset(Defaults(), MOST_INDIVIDUALS, NEVER),
    "strong": Preset(Defaults(population=10, elites=1, generations=800, crossover=0.5), 1_000, 10),
}
