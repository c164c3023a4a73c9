"""The array into which a kernel writes the fillings that it finds."""

import numpy as np

from ....contract.tree import Block, Request
from ....kernels.decorators import inline
from ..items import Integers

MOST_ENTRIES = 2**21
"""The limit that keeps the output of one call to 16 MB, however many items there are."""


def output_rows(room: int, items: int) -> Integers:
    """Make an array with one row for each filling that this call may return."""
    return np.empty((min(room, MOST_ENTRIES // items), items), np.int64)


def count_limit(found: Integers, request: Request) -> int:
    """Return how many fillings a call may count before it must return."""
    return min(len(found), request.limit) if len(found) else request.limit


@inline
def copy_filling(row: Integers, copies: Integers) -> None:
    # Numba takes seconds to compile `row[:] = copies`.
    for item in range(len(copies)):
        row[item] = copies[item]


def compact(fillings: Integers) -> Block:
    """Return the fillings in a narrower integer type, if their entries are small."""
    most = int(fillings.max(initial=0))
    return fillings.astype(np.min_scalar_type(most) if most < 2**16 else np.int64)
