"""What every Numba kernel is built from. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.registry import cpu_target

from . import clock
from .simd.scalars import peek
from .tree import ABANDON, Allowance

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """Compile a step that only kernels call, so that naming it costs nothing."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, njit(forceinline=True, **options)(function))


@inline
def spent(allowance: Allowance, nodes: int) -> bool:
    """Whether a kernel that has visited this many nodes should return."""
    return nodes >= peek(allowance)


@inline
def abandoned(allowance: Allowance) -> bool:
    return peek(allowance) == ABANDON


def warm_up() -> None:
    """Do now the imports that Numba puts off until the first kernel is called."""
    cpu_target.target_context.refresh()


class _Compiling(event.Listener):  # type: ignore[misc]
    """Numba holds its lock both to compile and to load from its cache."""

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
