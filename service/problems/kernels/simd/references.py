"""Arrays whose references are not counted."""

from typing import Any

from .emit import instruction


def _build_uncounted(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    array.meminfo = array.meminfo.type(None)
    return array._getvalue()


@instruction(lambda array: (array, _build_uncounted))
def uncounted(array: Any) -> Any:
    """The same array without an owner, so that its views cost no atomic instruction. Unlike
    `borrowing`, this leaves callees free to allocate. The caller keeps the array alive."""
