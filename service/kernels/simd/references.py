"""Turns off Numba's reference counting for one array.

Numba updates an array's reference count, with a slow atomic instruction, whenever it makes a view
of the array or passes it on. It skips this for an array that has no owner.
"""

from typing import Any

from .emit import instruction


def _build_uncounted(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    array.meminfo = array.meminfo.type(None)
    return array._getvalue()


@instruction(lambda array: (array, _build_uncounted))
def uncounted(array: Any) -> Any:
    """Return the same array without an owner. The caller must keep the original alive.

    The `borrowing` decorator also avoids the counting, but it forbids allocating arrays, and this
    does not.
    """
