"""Controls how a kernel's arrays meet memory: alignment, prefetching and reference counts."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import DTypeLike, NDArray

from .emit import call, instruction
from .vectors import I32

CACHE_LINE = 64
FOR_WRITING, INTO_EVERY_CACHE, AS_DATA = I32(1), I32(3), I32(1)


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Make an array that starts on a cache line, so that no vector straddles two lines."""
    memory = np.zeros(size + CACHE_LINE, dtype)
    skip = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[skip : skip + size]


def _build_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    address = builder.bitcast(builder.gep(data, [index]), ir.IntType(8).as_pointer())
    flags = FOR_WRITING, INTO_EVERY_CACHE, AS_DATA
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *flags)
    return context.get_dummy_value()


@instruction(lambda array, at: (types.none, _build_prefetch))
def prefetch(array: Any, at: int) -> None:
    """Start to fetch `array.flat[at]` of a contiguous array. An index out of bounds is harmless."""


def _build_uncounted(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    array.meminfo = array.meminfo.type(None)
    return array._getvalue()


@instruction(lambda array: (array, _build_uncounted))
def uncounted(array: Any) -> Any:
    """Return the same array without an owner. The caller must keep the original alive.

    Numba updates an array's reference count, with a slow atomic instruction, whenever it makes a
    view of the array or passes it on. It skips this for an array that has no owner. The `borrowing`
    decorator also avoids the counting, but it forbids allocating arrays, and this does not.
    """
