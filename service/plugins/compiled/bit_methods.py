"""Gives compiled code the two methods of `int` that searches on bit sets need. Importing it is all
it takes."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload_method

from ...kernels.simd.scalars import leading_zeros, popcount

INLINED = {"forceinline": True}


@overload_method(types.Integer, "bit_length", jit_options=INLINED)  # type: ignore[untyped-decorator]
def _bit_length(number: Any) -> Any:
    wide = np.int64 if number.signed else np.uint64

    def bit_length(number: Any) -> Any:
        return 64 - leading_zeros(np.int64(abs(wide(number))))

    return bit_length


@overload_method(types.Integer, "bit_count", jit_options=INLINED)  # type: ignore[untyped-decorator]
def _bit_count(number: Any) -> Any:
    wide = np.int64 if number.signed else np.uint64

    def bit_count(number: Any) -> Any:
        return popcount(np.int64(abs(wide(number))))

    return bit_count
