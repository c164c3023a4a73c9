"""The trees that place one queen with each move, and their kernels."""
