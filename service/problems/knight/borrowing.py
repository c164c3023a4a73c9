"""Steps of kernels that pass tuples of arrays around."""

from typing import cast

from numba import njit

from ..compiled import Function


def borrowing(function: Function) -> Function:
    """As `inline`, but it borrows its arrays, and so can neither make nor return one.

    Counting references to each array of a tuple at each call costs ten times the search itself.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, njit(forceinline=True, _nrt=False, **options)(function))
