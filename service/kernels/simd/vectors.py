"""Adds to Numba a type for vectors of unsigned integers, which kernels hold in registers.

A vector is a fixed number of integers of one width, called its lanes. The operators `& | ^ ~ + - *
<< >>` work on each lane separately, and wrap on overflow. The right operand is a vector of the same
type, or an integer that applies to every lane. A comparison (`== != < > <= >=`) gives a vector
whose lanes are all ones where it holds, and all zeros elsewhere.

LLVM splits or widens vectors to suit the processor, so everything here runs on any of them. The
operations that need different code for each instruction set are in `shuffles.py`.
"""

import operator
import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from .emit import Builder, call, instruction

Vector = Any
I32 = ir.IntType(32)


def _instruction_set() -> str:
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return "avx512" if "+avx512f" in features else "avx2" if "+avx2" in features else "portable"


INSTRUCTION_SET = os.environ.get("VUELTA_VECTORS") or _instruction_set()
"""The vector instructions that Numba compiles for: `avx512`, `avx2` or `portable`.

Tests override it with VUELTA_VECTORS. The code for AVX-512 runs on any processor, though slowly.
"""
VECTOR_BITS = 512 if INSTRUCTION_SET == "avx512" else 256


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(name=f"Vector({lanes} x uint{bits})")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.IntType(self.bits), self.lanes)


def _model(manager: Any, vector: VectorType) -> Any:
    return models.PrimitiveModel(manager, vector, vector.llvm)


register_model(VectorType)(_model)


def _resize(builder: Any, value: Any, to: Any) -> Any:
    return builder.trunc(value, to) if value.type.width > to.width else builder.zext(value, to)


def _indices(indices: Any) -> Any:
    return ir.Constant(ir.VectorType(I32, len(indices)), list(indices))


def _broadcast(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(vector(None), _resize(builder, value, vector.element), I32(0))
    return builder.shuffle_vector(first, first, _indices([0] * vector.count))


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _build_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature, values, signature.return_type.llvm)
    return builder.load(address, align=1)


@instruction(
    lambda array, at, lanes: (VectorType(array.dtype.bitwidth, lanes.literal_value), _build_load)
)
def load(array: Any, at: int, lanes: int) -> Vector:
    """Read `array.flat[at : at + lanes]` of a contiguous array, without checking bounds.

    `lanes` must be a compile-time constant.
    """


def _build_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=1)
    return context.get_dummy_value()


@instruction(lambda array, at, vector: (types.none, _build_store))
def store(array: Any, at: int, vector: Vector) -> None:
    """Write a vector to a contiguous array from `array.flat[at]` on, without checking bounds."""


def _build_splat(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _broadcast(builder, values[0], signature.return_type.llvm)


@instruction(lambda value, lanes: (VectorType(value.bitwidth, lanes.literal_value), _build_splat))
def splat(value: Any, lanes: int) -> Vector:
    """Put `value` in every lane of a vector. Its type, such as `np.uint32`, sets their width."""


def _build_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.zext(builder.extract_element(*values), ir.IntType(64))


@instruction(lambda vector, index: (types.int64, _build_lane))
def lane(vector: Vector, index: int) -> int:
    """Return one lane's value."""
    raise NotImplementedError


def _build_mask(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    signs = builder.icmp_signed("<", values[0], values[0].type(None))
    return builder.zext(builder.bitcast(signs, ir.IntType(signs.type.count)), ir.IntType(64))


@instruction(lambda vector: (types.int64, _build_mask))
def mask(vector: Vector) -> int:
    """Pack the result of a comparison into an integer, in which bit i is the top bit of lane i."""
    raise NotImplementedError


def _build_select(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(builder.icmp_signed("<", values[0], values[0].type(None)), *values[1:])


@instruction(lambda comparison, yes, no: (yes, _build_select))
def select(comparison: Vector, yes: Vector, no: Vector) -> Vector:
    """Take the lanes of `yes` where the comparison holds, and those of `no` elsewhere."""


def _build_reinterpret(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(values[0], signature.return_type.llvm)


def _type_reinterpret(vector: VectorType, bits: Any) -> tuple[VectorType, Builder]:
    lanes = vector.bits * vector.lanes // bits.literal_value
    return VectorType(bits.literal_value, lanes), _build_reinterpret


@instruction(_type_reinterpret)
def reinterpret(vector: Vector, bits: int) -> Vector:
    """View the same bits as lanes that are `bits` wide. `bits` must be a compile-time constant."""


def shuffler(*order: int) -> Any:
    """Make `shuffle(a, b)`, whose lane i is lane `order[i]` of a and b laid end to end."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(*values, _indices(order))

    @instruction(lambda a, b: (VectorType(a.bits, len(order)), build))
    def shuffle(a: Vector, b: Vector) -> Vector: ...

    return shuffle


def _build_total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    wide = ir.VectorType(ir.IntType(64), values[0].type.count)
    lanes = values[0] if values[0].type == wide else builder.zext(values[0], wide)
    return call(builder, f"llvm.vector.reduce.add.v{wide.count}i64", wide.element, lanes)


@instruction(lambda vector: (types.int64, _build_total))
def total(vector: Vector) -> int:
    """Return the sum of the lanes."""
    raise NotImplementedError


def _build_least(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0].type
    name = f"llvm.vector.reduce.umin.v{vector.count}i{vector.element.width}"
    return builder.zext(call(builder, name, vector.element, values[0]), ir.IntType(64))


@instruction(lambda vector: (types.int64, _build_least))
def least(vector: Vector) -> int:
    """Return the lowest of the lanes."""
    raise NotImplementedError


def _build_popcounts(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0].type
    counts = call(builder, f"llvm.ctpop.v{vector.count}i{vector.element.width}", vector, *values)
    return builder.trunc(counts, signature.return_type.llvm)


@instruction(lambda vector: (VectorType(16, vector.lanes), _build_popcounts))
def popcounts(vector: Vector) -> Vector:
    """Count the set bits of each lane, which has at least 16, into lanes of 16 bits."""


def _build_saturating_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0].type
    return call(builder, f"llvm.uadd.sat.v{vector.count}i{vector.element.width}", vector, *values)


@instruction(lambda a, b: (a, _build_saturating_add))
def saturating_add(a: Vector, b: Vector) -> Vector:
    """Add two vectors, giving its highest value to a lane that would overflow."""


def _define(operations: tuple[Any, ...], emit: Any) -> None:
    """Overload these operators for vectors. `emit(builder, a, b)` emits the instruction."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, values[0], _broadcast(builder, values[1], values[0].type))

    def result(a: Any, b: Any) -> Any:
        fits = isinstance(a, VectorType) and (a == b or isinstance(b, types.Integer))
        return a if fits else None

    # Numba's `overload` would be simpler, but it compiles a function for each operator.
    for operation in operations:
        type_callable(operation)(lambda context: result)
        lower_builtin(operation, VectorType, VectorType)(build)
        lower_builtin(operation, VectorType, types.Integer)(build)


def _comparison(sign: str) -> Any:
    return lambda builder, a, b: builder.sext(builder.icmp_unsigned(sign, a, b), a.type)


for _name, _method in {
    "and": "and_", "or": "or_", "xor": "xor", "add": "add", "sub": "sub", "mul": "mul",
    "lshift": "shl", "rshift": "lshr",
}.items():  # fmt: skip
    _both = getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__")
    _define(_both, getattr(ir.IRBuilder, _method))
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "gt": ">", "le": "<=", "ge": ">="}.items():
    _define((getattr(operator, _name),), _comparison(_sign))

type_callable(operator.invert)(lambda context: lambda a: a if isinstance(a, VectorType) else None)
lower_builtin(operator.invert, VectorType)(lambda _, builder, __, values: builder.not_(values[0]))
