"""Taking what a user's marked methods return in compiled code: an integer, or a tuple of them.

Any other type is refused while compiling. The length of a tuple is then a constant, so loops over
its integers are unrolled.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...errors import InputError
from ..marks import COUNT_BY, COUNT_WEIGHT, MEMO_KEY

MOST_INTEGERS = 16
"""The length of the longest statistic."""


def _members(kind: Any) -> list[Any]:
    return list(map(types.unliteral, kind if isinstance(kind, types.BaseTuple) else [kind]))


def _require_integers(kind: Any, mark: str, what: str) -> None:
    members = _members(kind)
    if not (members and all(isinstance(each, types.Integer | types.Boolean) for each in members)):
        raise InputError(f"{mark} must give {what}, and in compiled code it gives {kind}")
    if mark != MEMO_KEY and types.uint64 in members:
        raise InputError(f"{mark} gives an np.uint64, which may have wrapped: convert it by int()")


def _writer(mark: str) -> Any:
    """Make a function that writes a result's integers to an array, and returns their number."""

    def write(typing_context: Any, array: Any, result: Any) -> Any:
        _require_integers(result, mark, "an integer or a tuple of integers")
        members = _members(result)
        if mark == COUNT_BY and len(members) > MOST_INTEGERS:
            raise InputError(f"in compiled code, {mark} gives at most {MOST_INTEGERS} integers")

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = context.make_array(array)(context, builder, values[0]).data
            several = isinstance(result, types.BaseTuple)
            entries = cgutils.unpack_tuple(builder, values[1]) if several else [values[1]]
            for at, (entry, kind) in enumerate(zip(entries, members, strict=True)):
                place = builder.gep(data, [context.get_constant(types.int64, at)])
                builder.store(context.cast(builder, entry, kind, types.int64), place)
            return context.get_constant(types.int64, len(members))

        return types.int64(array, result), build

    return intrinsic(write)


write_statistic, write_key = _writer(COUNT_BY), _writer(MEMO_KEY)


@intrinsic  # type: ignore[untyped-decorator]
def is_tuple(typing_context: Any, result: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.get_constant(types.boolean, isinstance(result, types.BaseTuple))

    return types.boolean(result), build


@intrinsic  # type: ignore[untyped-decorator]
def as_weight(typing_context: Any, result: Any) -> Any:
    if isinstance(result, types.BaseTuple):
        raise InputError(f"{COUNT_WEIGHT} must give an integer, and not a tuple")
    _require_integers(result, COUNT_WEIGHT, "an integer")
    return types.int64(types.int64), lambda context, builder, signature, values: values[0]
