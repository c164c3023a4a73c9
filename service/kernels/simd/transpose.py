"""Transposes tiles of 16-bit integers, so that each row of an array becomes a lane of vectors.

A tile of 16 rows by 8 columns is treated as two squares of 8 by 8, one in each 128-bit half of
eight vectors. Both squares are transposed at once, by shuffles that stay within a half, which are
the cheap ones on x86.
"""

from typing import Any

from ..decorators import inline
from .vectors import Vector, load, shuffler, store

ROWS = 16
COLUMNS = 8

_join = shuffler(*range(16))
_zip_low = shuffler(0, 16, 1, 17, 2, 18, 3, 19, 8, 24, 9, 25, 10, 26, 11, 27)
_zip_high = shuffler(4, 20, 5, 21, 6, 22, 7, 23, 12, 28, 13, 29, 14, 30, 15, 31)


@inline
def transpose(source: Any, top: int, left: int, target: Any) -> None:
    """Set `target[left + column, row] = source[top + row, left + column]` for one tile.

    The tile is ROWS by COLUMNS. Both arrays are uint16, and the target is ROWS wide. Bounds are not
    checked.
    """
    width = source.shape[1]
    at = top * width + left
    tile = (
        _two_rows(source, at, width),
        _two_rows(source, at + width, width),
        _two_rows(source, at + 2 * width, width),
        _two_rows(source, at + 3 * width, width),
        _two_rows(source, at + 4 * width, width),
        _two_rows(source, at + 5 * width, width),
        _two_rows(source, at + 6 * width, width),
        _two_rows(source, at + 7 * width, width),
    )
    columns = _riffle(_riffle(_riffle(tile)))
    for column in range(COLUMNS):
        store(target, (left + column) * ROWS, columns[column])


@inline
def _two_rows(source: Any, at: int, width: int) -> Vector:
    """Load a row of the upper square, and the same row of the lower square, into one vector."""
    return _join(load(source, at, COLUMNS), load(source, at + COLUMNS * width, COLUMNS))


@inline
def _riffle(tile: tuple[Vector, ...]) -> tuple[Vector, ...]:
    """Interleave the first 32 items of each square with its last 32. Three rounds transpose it."""
    a, b, c, d, e, f, g, h = tile
    return (
        _zip_low(a, e), _zip_high(a, e), _zip_low(b, f), _zip_high(b, f),
        _zip_low(c, g), _zip_high(c, g), _zip_low(d, h), _zip_high(d, h),
    )  # fmt: skip
