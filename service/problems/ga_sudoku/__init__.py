"""Solves sudokus with the genetic algorithm of `algorithms/genetic/`.

This package supplies the genomes and their fitness. A hole is an empty cell of the puzzle, and a
genome has one gene for each hole. `classic.py` and `strong.py` implement the two presets.
"""
