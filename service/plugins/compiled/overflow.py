"""Integer arithmetic for compiled code that notices when a result does not fit.

Each operation gives a pair: its result, and whether that has wrapped. `unless_wrapped` then takes
the pair apart, and raises an error that names the user's line. So an operation is compiled once,
however many lines use it.

Importing this file also gives compiled integers `bit_length` and `bit_count`, for bit sets.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, overload, overload_method

from ...kernels.decorators import inline
from ...kernels.simd.scalars import leading_zeros, popcount, unlikely

LOWEST = -(2**63)
HUGE = 2**62
LONGEST_SHIFT = 62
PAIR = types.Tuple((types.int64, types.boolean))
INLINED = {"forceinline": True}


class IntegerOverflowError(Exception):
    """An integer has wrapped in compiled code. The argument is the place in the user's code."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}: the result does not fit a compiled integer, which has 64 bits, or"
            " the narrower type that it is given. Use smaller numbers or floats, np.uint64 for a"
            " hash that should wrap, or `compiled = False` for integers of any size"
        )


def entry_type(kind: Any) -> Any:
    """Return the type of a number, or of the numbers in an array, list, tuple or generator."""
    if isinstance(kind, types.Optional):
        return entry_type(kind.type)
    if isinstance(kind, types.Array):
        return kind.dtype
    if isinstance(kind, types.IterableType) and not isinstance(kind, types.UnicodeType):
        return entry_type(kind.iterator_type.yield_type)
    return types.unliteral(kind)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def unless_wrapped(typing_context: Any, pair: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, has_wrapped = cgutils.unpack_tuple(builder, values[0])
        with cgutils.if_unlikely(builder, has_wrapped):
            context.call_conv.return_user_exc(builder, IntegerOverflowError, (place.literal_value,))
        context.nrt.incref(builder, pair[0], result)
        return result

    return pair[0](pair, place), build


@intrinsic  # type: ignore[untyped-decorator]
def wide(typing_context: Any, number: Any) -> Any:
    """Make any integer an int64. Numba converts an argument to the type in the signature."""
    return types.int64(types.int64), lambda context, builder, signature, values: values[0]


def _with_overflow(instruction: str) -> Any:
    def operation(typing_context: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, f"{instruction}_with_overflow")(*values)

        return PAIR(types.int64, types.int64), build

    operation.__name__ = instruction
    return intrinsic(operation)


add, subtract, multiply = map(_with_overflow, ("sadd", "ssub", "smul"))


def _for_small_result(checked: Any) -> Any:
    """Make a quicker sum or difference, for a result that will be refused unless it is small.

    A result can wrap to less than HUGE only if both operands are huge, so testing the first is
    enough. That is often the same throughout a loop, and LLVM then tests it before the loop.
    """

    def operation(left: Any, right: Any) -> Any:
        result, has_wrapped = checked(left, right)
        if unlikely(not -HUGE <= left < HUGE):
            return result, has_wrapped
        return result, False

    operation.__qualname__ += checked.__name__  # Numba links by name.
    return inline(operation)


FOR_SMALL_RESULT = {each: _for_small_result(each) for each in (add, subtract)}


@inline
def negate(number: Any, _: Any) -> Any:
    return subtract(0, number)


@inline
def absolute(number: Any, _: Any) -> Any:
    return abs(wide(number)), wide(number) == LOWEST


@njit(forceinline=True)  # type: ignore[untyped-decorator]
def divide(number: Any, divisor: Any) -> Any:
    """Divide, rounding down. Under `@inline`, a division by zero would give 0 and no error."""
    return wide(number) // wide(divisor), (wide(number) == LOWEST) & (wide(divisor) == -1)


@inline
def shift_left(number: Any, places: Any) -> Any:
    if np.uint64(wide(places)) > np.uint64(LONGEST_SHIFT):
        return 0, True
    shifted = wide(number) << wide(places)
    return shifted, shifted >> wide(places) != wide(number)


@intrinsic  # type: ignore[untyped-decorator]
def shift_right(typing_context: Any, number: Any, places: Any) -> Any:
    """Shift as Python does: past 63 places only the sign is left, where the processor wraps."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number, places = values
        taken = cgutils.alloca_once_value(builder, places)
        is_negative = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", places, places.type(63))):
            builder.store(places.type(63), taken)
            builder.store(builder.icmp_signed("<", places, places.type(0)), is_negative)
        pair = builder.ashr(number, builder.load(taken)), builder.load(is_negative)
        return context.make_tuple(builder, PAIR, pair)

    return PAIR(types.int64, types.int64), build


@inline
def power(number: Any, exponent: Any) -> Any:
    result, base, left = 1, wide(number), wide(exponent)
    if left < 0:  # A fraction, which Numba would make 0.
        return (base if left & 1 else 1), base != 1 and base != -1
    has_wrapped = False
    while left:
        if left & 1:
            result, wraps = multiply(result, base)
            has_wrapped |= wraps
        left >>= 1
        if left:
            base, wraps = multiply(base, base)
            has_wrapped |= wraps
    return result, has_wrapped


@njit  # type: ignore[untyped-decorator]
def least_common_multiple(left: Any, right: Any) -> Any:
    if left == 0 or right == 0:
        return 0, False
    product, has_wrapped = multiply(wide(left) // np.gcd(wide(left), wide(right)), wide(right))
    return abs(product), has_wrapped or product == LOWEST


@inline
def total(numbers: Any, start: Any = 0) -> Any:
    """Add up integers. Their upper and lower halves are added apart, which vectors can do."""
    upper, lower = wide(start) >> 32, wide(start) & 0xFFFF_FFFF
    for number in numbers:
        upper += wide(number) >> 32
        lower += wide(number) & 0xFFFF_FFFF
    upper += lower >> 32
    return upper << 32 | lower & 0xFFFF_FFFF, upper != np.int32(upper)


@inline
def array_total(array: Any) -> Any:
    return total(array.flat, 0)


@cache
def for_arrays(operation: Any) -> Any:
    """Apply an operation to each entry, with NumPy's broadcasting."""

    def apply(left: Any, right: Any) -> Any:
        lefts, rights = np.asarray(left), np.asarray(right)
        shape = np.broadcast_shapes(lefts.shape, rights.shape)
        all_lefts, all_rights = np.broadcast_to(lefts, shape), np.broadcast_to(rights, shape)
        results, has_wrapped = np.empty(shape, np.int64), False
        for at in np.ndindex(shape):
            results[at], wraps = operation(all_lefts[at], all_rights[at])
            has_wrapped |= wraps
        return results, has_wrapped

    apply.__qualname__ += operation.__name__  # Numba links by name.
    return njit(apply)


@inline
def as_integers(numbers: Any) -> Any:
    return np.asarray(numbers).astype(np.int64)


@inline
def as_floats(numbers: Any) -> Any:
    return np.asarray(numbers).astype(np.float64)


@njit  # type: ignore[untyped-decorator]
def beside_floats(result: Any, rough: Any) -> Any:
    """Compare a result with the same one worked out in floats. Wrapping moves it by 2^64."""
    return result, np.any(np.asarray(np.abs(result - rough) >= 2.0**63))


@inline
def converted(result: Any, source: Any) -> Any:
    return result, is_outside(result, source)


@inline
def stored(array: Any, pair: Any) -> Any:
    """Finish an operation in place, such as `array += 1`."""
    array[:] = pair[0]
    return array, pair[1] or is_outside(array, pair[0])


def is_outside(target: Any, value: Any) -> Any:
    """Tell whether the target's type is too narrow for some number. Only compiled code calls it."""
    raise NotImplementedError


def may_be_outside(target: Any, value: Any) -> bool:
    """Tell from two types whether a value may not fit its target. A uint64 takes anything."""
    to, given = entry_type(target), entry_type(value)
    if not isinstance(to, types.Integer) or to == types.uint64:
        return False
    if isinstance(given, types.Integer):
        return bool(given.minval < to.minval or given.maxval > to.maxval)
    return isinstance(given, types.Float)


@overload(is_outside, strict=False, jit_options=INLINED)  # type: ignore[untyped-decorator]
def _is_outside(target: Any, value: Any) -> Any:
    if not may_be_outside(target, value):
        return lambda target, value: False
    low, high = entry_type(target).minval, entry_type(target).maxval

    def several(target: Any, value: Any) -> Any:
        for each in value:  # noqa: SIM110  Numba has no `any`.
            if is_outside(target, each):
                return True
        return False

    if isinstance(value, types.IterableType):
        return several
    if entry_type(value) == types.uint64:
        return lambda target, value: value > np.uint64(high)
    if isinstance(entry_type(value), types.Float):
        return lambda target, value: not low <= np.trunc(value) < high + 1.0
    return lambda target, value: not low <= wide(value) <= high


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
