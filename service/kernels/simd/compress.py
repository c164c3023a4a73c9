"""Moves chosen lanes to the front of a vector, so that a kernel can filter without a jump.

vector  a b c d      chosen  lanes 1 and 3      result  b d ? ?
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from .emit import call, instruction
from .vectors import I32, INSTRUCTION_SET, Vector

EIGHT_WORDS = ir.VectorType(I32, 8)


def _orders(module: Any, lanes: int) -> Any:
    """A constant table that gives, for each value of `chosen`, the permutation to apply.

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
    """Compress by table look-up. AVX2 has no such instruction, and LLVM's fallback takes five times
    as long."""
    orders = _orders(builder.module, vector.type.count)
    order = builder.load(builder.gep(orders, [I32(0), chosen]))
    words = builder.bitcast(vector, EIGHT_WORDS)
    packed = call(builder, "llvm.x86.avx2.permd", EIGHT_WORDS, words, order)
    return builder.bitcast(packed, vector.type)


def _build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector, chosen = values
    bits, lanes = signature.args[0].bits, signature.args[0].lanes
    if INSTRUCTION_SET == "avx2" and (bits, lanes) in ((32, 8), (64, 4)):
        return _permute(builder, vector, chosen)
    # One instruction with AVX-512. On other processors LLVM moves the lanes one by one.
    flags = builder.trunc(chosen, ir.IntType(lanes))
    flags = builder.bitcast(flags, ir.VectorType(ir.IntType(1), lanes))
    name = f"llvm.experimental.vector.compress.v{lanes}i{bits}"
    return call(builder, name, vector.type, vector, flags, vector.type(ir.Undefined))


@instruction(lambda vector, chosen: (vector, _build))
def compress(vector: Vector, chosen: int) -> Vector:
    """Move the lanes whose bits are set in `chosen` to the front, keeping their order.

    `chosen` is a bit mask, as `mask` returns. The remaining lanes of the result are undefined. This
    is fastest on a vector of `VECTOR_BITS` bits, with lanes of 32 or 64 bits.
    """
