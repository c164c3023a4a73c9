"""Turns a builder, which emits LLVM instructions, into a function that kernels can call."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
Builder = Callable[[Any, Any, Any, Any], Any]
"""A function of Numba's context, an LLVM IR builder, a call's signature and its argument values."""


def instruction(typer: Callable[..., tuple[Any, Builder]]) -> Callable[[Function], Function]:
    """Make a decorator that replaces a function with a Numba intrinsic of the same signature.

    The function's own body never runs. At compile time, `typer` is called with the Numba types of
    the arguments, and returns the type of the result and the builder that emits the code.
    """

    def declare(declared: Function) -> Function:
        @wraps(declared)
        def typed(context: Any, *arguments: Any, **named: Any) -> Any:
            result, builder = typer(*arguments, *named.values())
            return result(*arguments, *named.values()), builder

        signature = inspect.signature(declared)
        context = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        parameters = [context, *signature.parameters.values()]
        typed.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return cast(Function, intrinsic(prefer_literal=True)(typed))

    return declare


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's own intrinsics."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)
