"""Provides integer instructions that Numba lacks: counting bits, an atomic read and a hint."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from .emit import Function, call, instruction

DEFINED_AT_ZERO = ir.Constant(ir.IntType(1), 0)


def _bit_count(name: str, *flags: Any) -> Callable[[Function], Function]:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = values[0].type
        counted = call(builder, f"llvm.{name}.i{word.width}", word, values[0], *flags)
        return builder.zext(counted, ir.IntType(64))

    return instruction(lambda word: (types.int64, build))


@_bit_count("ctpop")
def popcount(word: Any) -> int:
    """Return the number of set bits."""
    raise NotImplementedError


@_bit_count("cttz", DEFINED_AT_ZERO)
def trailing_zeros(word: Any) -> int:
    """Return the index of the lowest set bit, or the word's width in bits if the word is 0."""
    raise NotImplementedError


@_bit_count("ctlz", DEFINED_AT_ZERO)
def leading_zeros(word: Any) -> int:
    """Return the number of clear bits above the highest set bit."""
    raise NotImplementedError


def _build_peek(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.load_atomic(array.data, "monotonic", 8)


@instruction(lambda array: (types.int64, _build_peek))
def peek(array: Any) -> int:
    """Read the first int64 of an array that another thread may change.

    LLVM would move an ordinary read out of a loop, and the loop would never see the change.
    """
    raise NotImplementedError


def _build_unlikely(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return call(builder, "llvm.expect.i1", values[0].type, values[0], values[0].type(0))


@instruction(lambda condition: (types.boolean, _build_unlikely))
def unlikely(condition: Any) -> bool:
    """Return a condition, and tell LLVM to spend its registers on the case where it is false."""
    raise NotImplementedError
