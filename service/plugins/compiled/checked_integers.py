"""A pass of Numba's compiler that keeps the integers in a user's function from wrapping:

    a * b     becomes     unless_wrapped(multiply(a, b), "mine.py, line 7")

It needs to know the types, since floats and whatever has a uint64 in it stay as they are. And it
changes them, since narrow integers become int64. So it takes turns with Numba's type inference.
"""

import math
import operator
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import compiler, compiler_machinery, ir, ir_utils, typed_passes, untyped_passes
from numba.core.errors import TypingError
from numba.extending import is_jitted

from . import overflow
from .checked_arrays import CheckArrays, add_call, add_place, position
from .overflow import entry_type

_SPELLINGS: dict[Any, tuple[Any, ...]] = {
    overflow.add: (operator.add, operator.iadd, np.add),
    overflow.subtract: (operator.sub, operator.isub, np.subtract),
    overflow.multiply: (operator.mul, operator.imul, np.multiply, np.square),
    overflow.divide: (operator.floordiv, operator.ifloordiv),
    overflow.power: (operator.pow, operator.ipow, pow, np.power),
    overflow.shift_left: (operator.lshift, operator.ilshift, np.left_shift),
    overflow.shift_right: (operator.rshift, operator.irshift, np.right_shift),
    overflow.least_common_multiple: (np.lcm,),
    overflow.negate: (operator.neg, np.negative),
    overflow.absolute: (abs, np.absolute),
}
OPERATIONS = {each: checked for checked, spellings in _SPELLINGS.items() for each in spellings}
UNARY = {operator.neg, np.negative, abs, np.absolute, np.square}
BY_FIRST_OPERAND = {overflow.shift_left, overflow.shift_right, overflow.power}
REPEATED_IN_FLOATS = {
    *(np.sum, np.prod, np.cumsum, np.cumprod, np.nansum, np.nanprod, np.trace, np.diff),
    *(np.ediff1d, np.ptp, np.outer, np.kron, np.cross, np.convolve, np.correlate, np.vander),
}
CONVERSIONS = {int, round, math.floor, math.ceil, math.trunc, np.array, np.asarray, "astype"}


class _Rewriter:
    """The replacer of one function's integer expressions by checked ones."""

    def __init__(self, state: Any) -> None:
        self._state, self._done = state, set[Any]()
        self._block: Any = None
        self._place: Any = None
        self._must_be_small = False

    def rewrite(self) -> bool:
        """Replace each expression that may wrap, and tell whether there was any."""
        function, before = self._state.func_ir, len(self._done)
        for self._block in function.blocks.values():
            statements, self._block.body = self._block.body, []
            small = set(map(self._refused_unless_small, statements))
            for each in statements:
                is_expression = isinstance(each, ir.Assign) and isinstance(each.value, ir.Expr)
                if is_expression and each.target.name not in self._done:
                    self._place = each.value.loc
                    self._must_be_small = each.target.is_temp and each.target.name in small
                    if replacement := self._replace(each.value, self._type(each.target)):
                        each.value = replacement
                        self._done.add(replacement.name)
                self._block.body.append(each)
        function._definitions = ir_utils.build_definitions(function.blocks)
        return len(self._done) > before

    def _refused_unless_small(self, statement: Any) -> str | None:
        """Name the variable that a statement uses as an index, or as the places of a left shift."""
        expression = statement.value if isinstance(statement, ir.Assign) else None
        if not isinstance(expression, ir.Expr):
            return None
        if expression.op == "binop" and expression.fn is operator.lshift:
            is_checked = types.unliteral(self._type(expression.lhs)) == types.int64
            return expression.rhs.name if is_checked else None
        if expression.op == "call" and self._callee(expression)[0] is position:
            array, index = expression.args
            return index.name if self._is_array(array) else None
        return None

    def _replace(self, expression: Any, result_type: Any) -> Any:
        if expression.op in ("binop", "inplace_binop"):
            operands = [expression.lhs, expression.rhs]
            is_in_place = expression.op == "inplace_binop" and self._is_array(expression.lhs)
            checked = self._operation(expression.fn, operands, operands[:1] if is_in_place else [])
            return checked or self._widened(expression)
        if expression.op == "unary":
            if expression.fn is operator.invert and self._is_narrow_unsigned(expression.value):
                message = "~ of a narrow unsigned integer is ambiguous: write x ^ 255, or the like"
                raise TypingError(message, loc=self._place)
            return self._operation(expression.fn, [expression.value], [])
        if expression.op == "call" and not expression.vararg:
            return self._call(expression, result_type)
        return None

    def _operation(self, function: Any, operands: list[Any], into: list[Any]) -> Any:
        checked, kinds = OPERATIONS.get(function), list(map(self._type, operands))
        if not checked or not all(map(_is_integer_or_array, kinds)):
            return None
        if all(entry_type(each) == types.boolean for each in kinds):
            return None
        if any(map(_is_meant_to_wrap, kinds[:1] if checked in BY_FIRST_OPERAND else kinds)):
            return None
        if too_large := [each for each in operands if _is_large_constant(self._type(each))]:
            zero = self._add(ir.Const(0, self._place))
            self._unless_wrapped(overflow.converted, zero, too_large[0])
        if any(map(self._is_array, operands)):
            checked = overflow.for_arrays(checked)
        elif self._must_be_small:
            checked = overflow.FOR_SMALL_RESULT.get(checked, checked)
        if into:
            pair = add_call(self._block, checked, operands[0], operands[-1])
            return self._unless_wrapped(overflow.stored, into[0], pair)
        return self._unless_wrapped(checked, operands[0], operands[-1])

    def _widened(self, expression: Any) -> Any:
        """Widen one of two narrow unsigned operands, or Numba would give a uint64, which wraps."""
        if not all(map(self._is_narrow_unsigned, (expression.lhs, expression.rhs))):
            return None
        expression.lhs = add_call(self._block, overflow.wide, expression.lhs)
        return self._add(expression)

    def _call(self, call: Any, result_type: Any) -> Any:
        function, arguments = self._callee(call)
        if not arguments:
            return None
        if function in OPERATIONS:
            operands = 1 if function in UNARY else 2
            return self._operation(function, arguments[:operands], arguments[operands:])
        first = self._type(arguments[0])
        if function in CONVERSIONS:
            if _is_meant_to_wrap(first) or not overflow.may_be_outside(result_type, first):
                return None
            return self._unless_wrapped(overflow.converted, self._add(call), arguments[0])
        if function in (np.full, np.full_like, "fill") and len(arguments) > 1:
            result = self._add(call)
            filled = arguments[0] if function == "fill" else result
            self._unless_wrapped(overflow.converted, filled, arguments[1])
            return result
        if function is sum or function in REPEATED_IN_FLOATS:
            return self._reduction(function, arguments, call.kws, result_type)
        return None

    def _reduction(self, function: Any, arguments: list[Any], named: Any, result_type: Any) -> Any:
        first, *others = arguments
        entries = entry_type(self._type(first))
        if not isinstance(entries, types.Integer) or entries == types.uint64:
            return None
        if function is sum:
            start = [*others, *dict(named).values()]
            if all(_is_integer_or_array(self._type(each)) for each in start):
                return self._unless_wrapped(overflow.total, first, *start)
            return None
        if function is np.sum and self._is_array(first) and not others and not named:
            return self._unless_wrapped(overflow.array_total, first)
        if not isinstance(entry_type(result_type), types.Integer):
            return None
        called, results = self._add(ir.Global("added", function, self._place)), []
        for conversion in (overflow.as_integers, overflow.as_floats):
            given = [add_call(self._block, conversion, first), *others]
            results.append(self._add(ir.Expr.call(called, given, named, self._place)))
        return self._unless_wrapped(overflow.beside_floats, *results)

    def _callee(self, call: Any) -> tuple[Any, list[Any]]:
        """Return the function that a call calls, and its arguments.

        An array's method is given as NumPy's function, or else by name, with the array first.
        """
        kind = self._type(call.func)
        if isinstance(kind, types.NumberClass):
            return int, list(call.args)
        if isinstance(kind, types.Function):
            return kind.typing_key, list(call.args)
        if isinstance(kind, types.BoundFunction) and isinstance(kind.this, types.Array):
            method = self._state.func_ir.get_definition(call.func)
            function = method.attr if method.attr == "astype" else getattr(np, method.attr, None)
            return function or method.attr, [method.value, *call.args]
        return None, []

    def _unless_wrapped(self, operation: Any, *operands: Any) -> Any:
        pair = add_call(self._block, operation, *operands)
        place = add_place(self._block, self._place)
        return add_call(self._block, overflow.unless_wrapped, pair, place)

    def _add(self, value: Any) -> Any:
        """Add a statement that later turns leave alone, and return its variable."""
        variable = self._block.scope.make_temp(self._place)
        self._block.body.append(ir.Assign(value, variable, self._place))
        self._done.add(variable.name)
        return variable

    def _type(self, variable: Any) -> Any:
        kind = self._state.typemap[variable.name]
        return kind.type if isinstance(kind, types.Optional) else kind

    def _is_array(self, variable: Any) -> bool:
        return isinstance(self._type(variable), types.Array)

    def _is_narrow_unsigned(self, variable: Any) -> bool:
        return self._type(variable) in (types.uint8, types.uint16, types.uint32)


def _is_integer_or_array(kind: Any) -> bool:
    number = kind.dtype if isinstance(kind, types.Array) else kind
    return isinstance(number, types.Integer | types.Boolean)


def _is_large_constant(kind: Any) -> bool:
    """Tell whether a constant is 2^63 or more. Numba takes that for a uint64, unasked."""
    return isinstance(kind, types.IntegerLiteral) and kind.literal_value >= 2**63


def _is_meant_to_wrap(kind: Any) -> bool:
    return entry_type(kind) == types.uint64 and not _is_large_constant(kind)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _InferAndCheck(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    _name = "vuelta_infer_and_check"

    def run_pass(self, state: Any) -> bool:
        _check_inner_functions(state.func_ir)
        declared, rewriter = state.return_type, _Rewriter(state)
        super().run_pass(state)
        while rewriter.rewrite():
            state.return_type = declared
            super().run_pass(state)
        return True


def _check_inner_functions(function: Any) -> None:
    """Check the inner functions that are passed on, such as a key. Numba would not."""
    outer = function.func_id.func
    for block in function.blocks.values():
        for each in block.body:
            if isinstance(each, ir.Assign) and isinstance(each.value, ir.Global):
                inner = each.value.value
                is_inner = is_jitted(inner) and inner.py_func.__globals__ is outer.__globals__
                if is_inner and not inner.targetoptions.get("boundscheck"):
                    inner.py_func.__qualname__ = f"{outer.__qualname__}_{each.loc.line}"
                    each.value.value = checking(inner.py_func)


class CheckingCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [
            (_InferAndCheck if each is typed_passes.NopythonTypeInference else each, description)
            for each, description in passes.passes
        ]
        # By then constant indexes have been set apart, which tuples need.
        passes.add_pass_after(CheckArrays, untyped_passes.MakeFunctionToJitFunction)
        passes.finalize()
        return [passes]


def checking(function: Any, pipeline: type = CheckingCompiler, **options: Any) -> Any:
    """Compile a user's function so that a slip in it is an error, and not a wrong count."""
    return njit(boundscheck=True, forceinline=True, pipeline_class=pipeline, **options)(function)
