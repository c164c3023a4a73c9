"""The trees that count, list and optimise a knapsack's fillings, and their kernels."""
