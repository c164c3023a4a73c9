"""The parts that compiled code is built from. Importing any of these modules imports Numba."""
