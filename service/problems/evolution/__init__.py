"""Provides the genetic algorithm behind `ga-sudoku` and `Evolution` plug-ins.

A genome is an array of 16-bit genes. `loop.py` has the steps that all genomes share, `integers.py`
and `permutations.py` breed the two types of genome, and the caller computes the fitness.
"""
