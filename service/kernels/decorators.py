"""The decorators that compile kernels, and the tests by which a kernel knows to return.

    kernel   a function that Python calls, which is cached on disk and releases the GIL
    inline   a *step*: a function that only kernels call, which is inlined in them

Either may be *borrowing*: see `BORROWING`.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from llvmlite.binding import get_host_cpu_name, set_option
from numba import jit, types
from numba.core import codegen, compiler, entrypoints, event, registry

from ..contract import clock
from ..contract.tree import ABANDON, Allowance
from .cache import KernelCache, start_runtime
from .simd.scalars import peek

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
ENTRY = _COMMON | {"nogil": True}
STEP = _COMMON | {"forceinline": True, "no_cpython_wrapper": True}
BORROWING = {"_nrt": False}
"""The options of a borrowing function, which counts no references to its arrays and so can neither
make nor return one. Numba's counting can cost ten times the search itself."""

# These processors decode a jump slowly if it crosses a multiple of 32 bytes: the JCC erratum.
if get_host_cpu_name() in ("skylake", "skylake-avx512", "cascadelake", "cooperlake"):
    set_option("vuelta", "--x86-branches-within-32B-boundaries")


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A library of LLVM code that is neither optimised nor turned into machine code."""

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


class _Step(registry.CPUDispatcher):  # type: ignore[misc]
    """A function that only kernels call, compiled with less work than Numba would do.

    Numba optimises every function and makes machine code for it, and does both again in each
    caller. It also compiles a function anew for each constant that is passed to it. A step is
    always inlined, so it is translated once for each type of argument, and optimised only as part
    of its kernel. With plain `jit` for its steps, sudoku's kernel takes 2.7 times as long to
    compile.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_Pipeline)

    def get_call_template(self, arguments: Any, named: dict[str, Any]) -> Any:
        named = {name: types.unliteral(each) for name, each in named.items()}
        return super().get_call_template(tuple(map(types.unliteral, arguments)), named)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _cached(_compile(function, ENTRY))


def keyed_kernel(function: Function, key: str) -> Function:
    """Compile a kernel that is put together at run time. The key must cover all that is in it."""
    function.__qualname__ += f"-{key}"
    return _cached(_compile(function, ENTRY), has_users_code=True)


def borrowing_kernel(function: Function) -> Function:
    """Compile a kernel that counts no references to its arrays."""
    return _cached(_compile(function, ENTRY | BORROWING))


def inline(function: Function) -> Function:
    """Compile a step that only kernels call. It is inlined, so the call costs nothing."""
    return cast(Function, _Step(function, STEP))


def borrowing(function: Function) -> Function:
    """Compile a step that counts no references to its arrays."""
    return cast(Function, _Step(function, STEP | BORROWING))


def _compile(function: Function, options: dict[str, Any]) -> Function:
    return cast(Function, jit(**options)(function))


def _cached(compiled: Function, *, has_users_code: bool = False) -> Function:
    dispatcher: Any = compiled
    # This is what `cache=True` would set to Numba's own.
    dispatcher._cache = KernelCache(dispatcher.py_func, has_users_code=has_users_code)
    return compiled


@inline
def spent(allowance: Allowance, nodes: int) -> bool:
    """Tell whether a kernel that has visited this many nodes should return."""
    return nodes >= peek(allowance)


@inline
def abandoned(allowance: Allowance) -> bool:
    """Tell whether the work is no longer wanted, which stops even a table method."""
    return peek(allowance) == ABANDON


def warm_up() -> None:
    """Do now the imports that Numba puts off until the first kernel is called."""
    import numpy.ma  # noqa: F401

    entrypoints.init_all()  # It reads the metadata of every installed package.
    start_runtime()


class _Compiling(event.Listener):  # type: ignore[misc]
    """A listener that stops the clocks while Numba holds its lock, to compile or load a kernel."""

    def on_start(self, event: Any) -> None:
        if event.kind == "numba:compile":
            clock.on_compile()
        else:
            clock.suspend()

    def on_end(self, event: Any) -> None:
        if event.kind != "numba:compile":
            clock.resume()


event.register("numba:compiler_lock", _Compiling())
event.register("numba:compile", _Compiling())
