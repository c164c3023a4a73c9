"""The decorators that compile kernels, and the tests by which a kernel knows to return."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite.binding import get_host_cpu_name, set_option
from numba import jit
from numba.core import event

from ..contract import clock
from ..contract.tree import ABANDON, Allowance
from .cache import KernelCache, start_runtime
from .simd.scalars import peek
from .steps import Step

Function = TypeVar("Function", bound=Callable[..., Any])

_COMMON = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
ENTRY = _COMMON | {"nogil": True}
STEP = _COMMON | {"forceinline": True, "no_cpython_wrapper": True}
BORROWING = {"_nrt": False}
"""Numba counts references to every array that a function is passed, which can cost ten times the
search itself. A borrowing function skips that, and so can neither make nor return an array."""

# These processors decode a jump slowly if it crosses a multiple of 32 bytes: the JCC erratum.
if get_host_cpu_name() in ("skylake", "skylake-avx512", "cascadelake", "cooperlake"):
    set_option("vuelta", "--x86-branches-within-32B-boundaries")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _cached(_compile(function, ENTRY))


def keyed_kernel(function: Function, key: str) -> Function:
    """A kernel that is put together at run time. The key must cover all that went into it."""
    function.__qualname__ += f"-{key}"
    return _cached(_compile(function, ENTRY), has_users_code=True)


def borrowing_kernel(function: Function) -> Function:
    return _cached(_compile(function, ENTRY | BORROWING))


def inline(function: Function) -> Function:
    """Compile a step that only kernels call. It is inlined, so the call costs nothing."""
    return cast(Function, Step(function, STEP))


def borrowing(function: Function) -> Function:
    return cast(Function, Step(function, STEP | BORROWING))


def _compile(function: Function, options: dict[str, Any]) -> Function:
    return cast(Function, jit(**options)(function))


def _cached(compiled: Function, *, has_users_code: bool = False) -> Function:
    dispatcher: Any = compiled
    # This is what `cache=True` would set to Numba's own.
    dispatcher._cache = KernelCache(dispatcher.py_func, has_users_code=has_users_code)
    return compiled


@inline
def spent(allowance: Allowance, nodes: int) -> bool:
    """Whether a kernel that has visited this many nodes should return."""
    return nodes >= peek(allowance)


@inline
def abandoned(allowance: Allowance) -> bool:
    return peek(allowance) == ABANDON


def warm_up() -> None:
    """Do now the imports that Numba puts off until the first kernel is called."""
    import numpy.ma  # noqa: F401

    start_runtime()


class _Compiling(event.Listener):  # type: ignore[misc]
    """Stops the clocks while Numba holds its lock, as it does to compile or load a kernel."""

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
