"""The trees that solve sudokus, and their kernels."""
