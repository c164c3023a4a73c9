"""Compiling users' functions with Numba, so that they mean what they mean in Python.

Start at `compiling.py`, which copies a function with its helpers and explains Numba's errors. It
compiles them with three further passes:

    checked_integers.py   makes arithmetic fail where it would wrap, with the help of `overflow.py`
    checked_arrays.py     refuses to store a fraction, or too large a number, in an array
    pushing_moves.py      turns a generator of moves into a plain function, for speed

`marked_results.py` takes in what the methods that are marked by a decorator return.
"""
