"""Provides the genetic algorithm behind `ga-sudoku` and `Evolution` plug-ins.

A genome is an array of 16-bit genes, or of floats. `loop.py` has the steps that all genomes share.
`integers.py`, `permutations.py`, `orderings.py` and `reals.py` breed them, and the caller computes
the fitness. For a plug-in, that caller is in `plugins/evolution/`.
"""
