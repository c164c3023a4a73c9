"""The NumPy tables of a compiled search, as its methods see them when they run as plain Python.

NumPy's own integers wrap, and those of a narrow table do so early: 200 + 100 is 44 in uint8.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

CAN_WRAP = {
    *(np.add, np.subtract, np.multiply, np.square, np.power),
    *(np.left_shift, np.negative, np.absolute),
}


def with_exact_arithmetic(value: Any) -> Any:
    """Make NumPy's integers Python's, and its arrays of them exact. A uint64 is meant to wrap."""
    if type(value) is tuple:
        return tuple(map(with_exact_arithmetic, value))
    if type(value) is list:
        return list(map(with_exact_arithmetic, value))
    if not isinstance(value, np.ndarray | np.integer):
        return value
    if value.dtype.kind not in "iu" or value.dtype == np.uint64:
        return _ordinary(value)
    if isinstance(value, np.integer):
        return int(value)
    return value.astype(np.int64, copy=False).view(ExactTable)


class ExactTable(np.ndarray[Any, Any]):
    """An array whose entries are Python's integers, and whose arithmetic fails if it wraps."""

    def __getitem__(self, at: Any) -> Any:
        return with_exact_arithmetic(super().__getitem__(at))

    def __iter__(self) -> Iterator[Any]:
        return map(with_exact_arithmetic, np.asarray(self))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        call, operands = getattr(ufunc, method), list(map(_ordinary, inputs))
        outputs = kwargs.pop("out", None)
        result = call(*operands, **kwargs)
        if ufunc in CAN_WRAP and getattr(result, "dtype", None) == np.int64:
            unlimited = call(*(np.asarray(each, object) for each in operands), **kwargs)
            if np.any(result != unlimited):
                raise OverflowError(f"NumPy's {ufunc.__name__} overflows 64 bits here")
        if outputs:
            np.copyto(np.asarray(outputs[0]), result)
            return outputs[0]
        return with_exact_arithmetic(result)


def _ordinary(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, ExactTable) else value
