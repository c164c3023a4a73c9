"""Sudoku by genetic algorithm: the genomes and their scoring, around the loop in `evolution`."""
