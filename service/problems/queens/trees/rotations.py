"""Counts the solutions that a rotation leaves unchanged, for Burnside's lemma and `distinct`.

They are so few that a separate search for them costs less than testing every solution. No
reflection leaves a solution unchanged, except on the 1×1 board.
"""

import numpy as np
from numpy.typing import NDArray

from ....kernels.decorators import inline, kernel
from ....kernels.simd.scalars import trailing_zeros
from .starting_board import SYMMETRIES


@inline
def _survives_quarter_turn(queens: NDArray[np.int64]) -> bool:
    n, row = len(queens), 0
    while row < n and queens[queens[row]] == n - 1 - row:
        row += 1
    return row == n


@kernel
def count_symmetric(allowed: NDArray[np.int64]) -> int:
    """Count the pairs of a solution on the allowed squares and a symmetry, other than the identity,
    that leaves it unchanged.

    Each queen of the upper half is placed together with its image under a half turn. A solution
    that a quarter turn also leaves unchanged counts three times, once for each rotation.
    """
    n = len(allowed)
    half, last = n // 2, n - 1
    if n == 1:
        return SYMMETRIES - 1
    if n % 2 and not allowed[half] >> half & 1:
        return 0
    queens = np.full(n, half)
    untried, columns, rising, falling = np.zeros((4, half + 1), dtype=np.int64)
    # On a line through the centre, a queen would attack its own image.
    columns[0], rising[0], falling[0] = n % 2 << half, 1 << last, 1 << last
    untried[0] = allowed[0] & ~(columns[0] | 1 << last | 1)
    pairs = row = 0
    while row >= 0:
        if not untried[row]:
            row -= 1
            continue
        column = trailing_zeros(untried[row])
        untried[row] &= untried[row] - 1
        if not allowed[last - row] >> (last - column) & 1:
            continue
        queens[row], queens[last - row] = column, last - column
        up, down = column + row, column + last - row
        row += 1
        columns[row] = columns[row - 1] | 1 << column | 1 << (last - column)
        rising[row] = rising[row - 1] | 1 << up | 1 << (2 * last - up)
        falling[row] = falling[row - 1] | 1 << down | 1 << (2 * last - down)
        if row == half:
            pairs += 3 if _survives_quarter_turn(queens) else 1
        else:
            attacked = columns[row] | rising[row] >> row | falling[row] >> (last - row)
            untried[row] = allowed[row] & ~attacked
    return pairs
