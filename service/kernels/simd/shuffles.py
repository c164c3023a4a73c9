"""Moves data between the lanes of vectors.

    compress    moves chosen lanes to the front, so that a kernel can filter without a jump:
                    vector  a b c d      chosen  lanes 1 and 3      result  b d ? ?
    permute     picks a lane of one vector for each lane of another
    look_up     looks up bytes in tables of 16 bytes that are held in a vector
    transpose   transposes tiles of 16-bit integers, so that each row of an array becomes a lane

`compress` and `look_up` emit different code for each instruction set.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ..decorators import borrowing, inline
from .emit import call, instruction
from .vectors import I32, INSTRUCTION_SET, Vector, load, shuffler, store

EIGHT_WORDS = ir.VectorType(I32, 8)
ROWS, COLUMNS = 16, 8
"""The shape of the tile that `transpose` takes."""


def _orders(module: Any, lanes: int) -> Any:
    """Return a constant table of the permutation to apply for each value of `chosen`.

    AVX2 permutes eight 32-bit words, so a 64-bit lane moves as two words.
    """
    name = f"compress.orders.{lanes}"
    if name in module.globals:
        return module.globals[name]
    orders = []
    for chosen in range(1 << lanes):
        words = [word for word in range(8) if chosen >> (word * lanes // 8) & 1]
        orders.append(EIGHT_WORDS(words + [0] * (8 - len(words))))
    return cgutils.global_constant(module, name, ir.ArrayType(EIGHT_WORDS, len(orders))(orders))


def _permute(builder: Any, vector: Any, chosen: Any) -> Any:
    """Compress a vector by table look-up.

    AVX2 has no such instruction, and LLVM's fallback takes five times as long.
    """
    orders = _orders(builder.module, vector.type.count)
    order = builder.load(builder.gep(orders, [I32(0), chosen]))
    words = builder.bitcast(vector, EIGHT_WORDS)
    packed = call(builder, "llvm.x86.avx2.permd", EIGHT_WORDS, words, order)
    return builder.bitcast(packed, vector.type)


def _build_compress(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector, chosen = values
    bits, lanes = signature.args[0].bits, signature.args[0].lanes
    if INSTRUCTION_SET == "avx2" and (bits, lanes) in ((32, 8), (64, 4)):
        return _permute(builder, vector, chosen)
    # One instruction with AVX-512. On other processors LLVM moves the lanes one by one.
    flags = builder.trunc(chosen, ir.IntType(lanes))
    flags = builder.bitcast(flags, ir.VectorType(ir.IntType(1), lanes))
    name = f"llvm.experimental.vector.compress.v{lanes}i{bits}"
    return call(builder, name, vector.type, vector, flags, vector.type(ir.Undefined))


@instruction(lambda vector, chosen: (vector, _build_compress))
def compress(vector: Vector, chosen: int) -> Vector:
    """Move the lanes whose bits are set in `chosen` to the front, keeping their order.

    `chosen` is a bit mask, as `mask` returns. The remaining lanes of the result are undefined. This
    is fastest on a vector of `VECTOR_BITS` bits, with lanes of 32 or 64 bits.
    """


@borrowing
def first_lanes(count: int, lanes: int) -> int:
    """Return a bit mask of the lanes that are in use, where `count` values are left to read."""
    return (1 << min(count, lanes)) - 1


def _build_permute(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector, indexes = values
    picked = vector.type(ir.Undefined)
    for lane in map(I32, range(vector.type.count)):  # LLVM makes one instruction of this if it can.
        index = builder.extract_element(indexes, lane)
        picked = builder.insert_element(picked, builder.extract_element(vector, index), lane)
    return picked


@instruction(lambda vector, indexes: (vector, _build_permute))
def permute(vector: Vector, indexes: Vector) -> Vector:
    """Return the vector whose lane i is lane `indexes[i]` of this one, which must exist."""


def _build_look_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    tables, indexes = values
    if INSTRUCTION_SET != "portable":
        return call(builder, "llvm.x86.avx2.pshuf.b", tables.type, tables, indexes)
    found = tables.type(ir.Undefined)
    for lane in range(tables.type.count):
        index = builder.add(builder.extract_element(indexes, I32(lane)), ir.IntType(8)(lane & 16))
        found = builder.insert_element(found, builder.extract_element(tables, index), I32(lane))
    return found


@instruction(lambda tables, indexes: (tables, _build_look_up))
def look_up(tables: Vector, indexes: Vector) -> Vector:
    """Look up each byte of `indexes` in one of two tables of 16 bytes.

    Both vectors have 32 bytes. Each index is below 16, and picks from its own half of `tables`.
    """


_join = shuffler(*range(16))
_zip_low = shuffler(0, 16, 1, 17, 2, 18, 3, 19, 8, 24, 9, 25, 10, 26, 11, 27)
_zip_high = shuffler(4, 20, 5, 21, 6, 22, 7, 23, 12, 28, 13, 29, 14, 30, 15, 31)


@inline
def transpose(source: Any, top: int, left: int, target: Any) -> None:
    """Set `target[left + column, row] = source[top + row, left + column]` for one tile.

    The tile is ROWS by COLUMNS. Both arrays are uint16, and the target is ROWS wide. Bounds are not
    checked.

    The tile is treated as two squares of 8 by 8, one in each 128-bit half of eight vectors. Both
    are transposed at once, by shuffles that stay within a half, which are the cheap ones on x86.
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
