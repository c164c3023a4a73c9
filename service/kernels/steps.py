"""Compiles steps, the functions that only kernels call, with less work than Numba would.

Numba optimises every function and makes machine code for it, and does both again in each caller.
It also compiles a function anew for each constant that is passed to it. A step is always inlined,
so it is translated once for each type of argument, and optimised only as part of its kernel.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import codegen, compiler, registry


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    # An environment holds the Python objects that a function uses, and a step uses none.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class Step(registry.CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_Pipeline)

    def get_call_template(self, arguments: Any, named: dict[str, Any]) -> Any:
        named = {name: types.unliteral(each) for name, each in named.items()}
        return super().get_call_template(tuple(map(types.unliteral, arguments)), named)
