"""A pass of Numba's compiler that rewrites how a user's function uses its arrays:

    array[at]            becomes   array[position(array, at)]
    array[at] = value    becomes   array[position(array, at)] = checked(array, value, place)

`checked` refuses to put a fraction among integers, which Numba would truncate. A float that is
whole, such as 6 / 2, is let through. It also refuses a number for which the array is too narrow.
`position` is only for speed: one unsigned comparison shows that an index is neither negative nor
too large, and LLVM then drops Numba's three steps for the same. Without it, the compiled example
of Costas arrays takes 1.12 times as long.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, compiler_machinery, ir, ir_utils
from numba.extending import intrinsic, overload

from ...contract.fitness import LARGEST_EXACT
from ...kernels.decorators import inline
from .overflow import IntegerOverflowError, entry_type, is_outside, may_be_outside

NOT_WHOLE = (
    "a compiled state and its moves hold only integers, and one was given a float that is not"
    " whole, or is past 2^53: use // for /, or scale the numbers"
)


@inline
def _require_whole(value: float, place: str) -> None:
    if value != np.floor(value) or abs(value) > LARGEST_EXACT:
        raise ValueError(NOT_WHOLE, place)


def checked(array: Any, value: Any, place: Any) -> Any:
    """Return a value that is to go into an array, or raise an error. Only compiled code calls
    it."""
    raise NotImplementedError


@overload(checked, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _checked(array: Any, value: Any, place: Any) -> Any:
    is_float = isinstance(entry_type(value), types.Float)

    def whole(array: Any, value: Any, place: Any) -> Any:
        _require_whole(value, place)
        return value

    def one(array: Any, value: Any, place: Any) -> Any:
        if is_float:
            _require_whole(value, place)
        if is_outside(array, value):
            raise IntegerOverflowError(place)
        return value

    def several(array: Any, value: Any, place: Any) -> Any:
        for each in value:
            checked(array, each, place)
        return value

    def unchanged(array: Any, value: Any, place: Any) -> Any:
        return value

    holds_integers = isinstance(array, types.Array) and isinstance(array.dtype, types.Integer)
    if holds_integers and (is_float or may_be_outside(array, value)):
        return several if isinstance(value, types.IterableType) else one
    if isinstance(array, types.List) and isinstance(array.dtype, types.Integer) and is_float:
        return whole
    return unchanged


@intrinsic  # type: ignore[untyped-decorator]
def position(typing_context: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = context.make_array(array)(context, builder, values[0]).shape
        length, index = builder.extract_value(shape, 0), values[1]
        place = cgutils.alloca_once_value(builder, index)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, length)):
            from_end = builder.add(index, length)
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", from_end, length)):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
            builder.store(from_end, place)
        found = builder.load(place)
        builder.assume(builder.icmp_signed(">=", found, found.type(0)))
        builder.assume(builder.icmp_signed("<", found, length))
        return found

    def pass_on(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.nrt.incref(builder, at, values[1])
        return values[1]

    if isinstance(array, types.Array) and at == types.int64:
        return types.uint64(array, at), build
    return at(array, at), pass_on


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class CheckArrays(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "vuelta_check_arrays"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for each in statements:
                if isinstance(each, ir.SetItem | ir.StaticSetItem):
                    place = add_place(block, each.loc)
                    each.value = add_call(block, checked, each.target, each.value, place)
                if isinstance(each, ir.SetItem):
                    each.index = add_call(block, position, each.target, each.index)
                elif isinstance(each, ir.Assign) and getattr(each.value, "op", None) == "getitem":
                    each.value.index = add_call(block, position, each.value.value, each.value.index)
                block.body.append(each)
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def add_call(block: Any, function: Any, *arguments: Any) -> Any:
    """Add a call to the block, and return the variable that holds its result."""
    place = arguments[-1].loc
    called, result = (block.scope.make_temp(place) for _ in range(2))
    block.body.append(ir.Assign(ir.Global("added", function, place), called, place))
    block.body.append(ir.Assign(ir.Expr.call(called, list(arguments), (), place), result, place))
    return result


def add_place(block: Any, place: Any) -> Any:
    """Add the name of a line in the user's file, and return the variable that holds it."""
    name = block.scope.make_temp(place)
    block.body.append(
        ir.Assign(ir.Const(f"{place.filename}, line {place.line}", place), name, place)
    )
    return name
