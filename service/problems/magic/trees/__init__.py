"""The trees that count and find magic squares, and their kernels."""
