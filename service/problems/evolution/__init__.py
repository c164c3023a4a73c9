"""A genetic algorithm that knows nothing of what its genomes mean. Importing it needs no Numba."""

from .definition import Evolution

__all__ = ["Evolution"]
