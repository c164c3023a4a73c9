"""Compiling users' functions with Numba, so that they mean what they mean in Python."""
