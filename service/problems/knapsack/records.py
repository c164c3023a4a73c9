"""The rows in which a kernel writes down the fillings that it visits."""

import numpy as np

from ..contract.tree import Block, Request
from ..kernels.decorators import inline
from .items import Integers

SHEET_CELLS = 2**21
"""16 MB a call, however many items there are."""


def sheet(room: int, items: int) -> Integers:
    return np.empty((min(room, SHEET_CELLS // items), items), np.int64)


def quota(found: Integers, request: Request) -> int:
    """How many fillings a call may count."""
    return min(len(found), request.limit) if len(found) else request.limit


@inline
def record(row: Integers, copies: Integers) -> None:
    # Numba takes seconds to compile `row[:] = copies`.
    for item in range(len(copies)):
        row[item] = copies[item]


def narrowed(fillings: Integers) -> Block:
    most = int(fillings.max(initial=0))
    return fillings.astype(np.min_scalar_type(most) if most < 2**16 else np.int64)
