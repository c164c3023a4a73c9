"""Compiling a user's functions, with the helpers that they call.

Numba can call only compiled functions. So each function is copied, and in the copy's globals the
user's other functions are replaced by their own compiled copies.
"""

import dis
import inspect
import linecache
import re
from enum import Enum
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import typeof
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted

from ...errors import InputError
from ..code.hashing import names_in
from ..code.sources import is_users
from . import overflow  # noqa: F401
from .checked_integers import CheckingCompiler, checking
from .pushing_moves import PushingCompiler

PLACE = re.compile(r'File "([^"]+)", line (\d+):')
UNKNOWN_NAME = re.compile(r"name '(\w+)' is not defined")
NOISE = re.compile(
    r"Failed in .* pipeline|During:|File |\^|There are \d+ candidate|- Of which|With argument"
    r"|Overload |Operator Overload|No match|Rejected as|raised from|Pass "
)
"""The lines of Numba's messages that say only where it was when it failed."""
MOST_LINES = 2
KNOWN_TO_NUMBA = tuple, Enum, BaseException


class Compiler:
    """The compiled copies of one version of a user's functions.

    `label` goes into their names. Numba links by name, so it must differ between versions.
    """

    def __init__(self, label: str) -> None:
        self._label, self._compiled = label, dict[tuple[FunctionType, type], Any]()

    def function(self, original: Any, pipeline: type = CheckingCompiler) -> Any:
        declared = original.locals if is_jitted(original) else {}
        signatures = _declared_signatures(original)
        original = getattr(original, "py_func", original)
        if (key := (original, pipeline)) not in self._compiled:
            names = sorted(set(names_in(original.__code__)))
            cells = tuple(CellType() for _ in original.__closure__ or ())
            # Cached code names its module, which the next process must be able to import.
            namespace: dict[str, Any] = {"__name__": __name__}
            copy = FunctionType(original.__code__, namespace, None, original.__defaults__, cells)
            copy.__qualname__ = f"{original.__name__}_{self._label}_{len(self._compiled)}"
            # Before its helpers, which may call it.
            self._compiled[key] = checking(copy, pipeline, locals=declared)
            namespace |= self._members(original.__globals__, names, [])
            for cell, its_own in zip(cells, original.__closure__ or (), strict=True):
                cell.cell_contents = self._global(its_own.cell_contents, names, [])
            for signature in signatures:
                self._compiled[key].compile(signature)
            if signatures:
                self._compiled[key].disable_compile()
        return self._compiled[key]

    def steps(self, functions: dict[str, Any]) -> dict[str, Any]:
        """Compile a search's steps. If `moves` is a generator, add its twin `push_moves`."""
        steps = {name: self.function(each) for name, each in functions.items()}
        if inspect.isgeneratorfunction(steps["moves"].py_func):
            steps["push_moves"] = self.function(functions["moves"], PushingCompiler)
        return steps

    def compile_now(self, kernel: Any, *samples: Any) -> None:
        """Compile a kernel for arguments like these, or refuse the user's code that it calls."""
        try:
            kernel.compile(tuple(map(typeof, samples)))
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> InputError:
        """Cut Numba's message, which can fill a screen, to the user's line and the first cause."""
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        files = {each.__code__.co_filename for each, _ in self._compiled}
        place = _innermost_place(error, text + self._uses_of_unknown_name(text), files)
        lines = (line.strip() for line in PLACE.split(text)[0].splitlines())
        causes = [line for line in lines if line and not NOISE.match(line)][:MOST_LINES]
        cause = " ".join(causes).replace(">>> ", "")
        return InputError(f"Numba cannot compile {place}: {cause:.300}")

    def _uses_of_unknown_name(self, message: str) -> str:
        """List the uses of an undefined name, in Numba's form. Its own message names no line."""
        unknown = UNKNOWN_NAME.search(message)
        return "".join(
            f'File "{function.__code__.co_filename}", line {step.positions.lineno}:'
            for function, _ in self._compiled
            for step in dis.get_instructions(function)
            if unknown and step.argval == unknown[1] and step.positions
        )

    def _members(self, namespace: Any, names: list[str], above: list[Any]) -> dict[str, Any]:
        found = (name for name in names if name in namespace)
        return {name: self._global(namespace[name], names, above) for name in found}

    def _global(self, value: Any, names: list[str], above: list[Any]) -> Any:
        function = value.py_func if is_jitted(value) else value
        if isinstance(function, FunctionType) and is_users(function):
            return self.function(value)
        if isinstance(value, list):
            return as_table(value)
        is_plain_class = isinstance(value, type) and not issubclass(value, KNOWN_TO_NUMBA)
        if (isinstance(value, ModuleType) or is_plain_class) and is_users(value):
            # Numba reads a module's attributes, so a module also stands in for a class.
            stand_in = ModuleType(value.__name__)
            if value not in above:
                members = {name: getattr(value, name) for name in names if hasattr(value, name)}
                vars(stand_in).update(self._members(members, names, [*above, value]))
            return stand_in
        return value


def _declared_signatures(function: Any) -> list[Any]:
    """Return the signatures that the user has written, as in `@njit("int64(int64)")`."""
    return function.nopython_signatures if is_jitted(function) and not function._can_compile else []


def compiled_tables(problem: str, given: dict[str, Any]) -> tuple[Any, ...]:
    tables = {name: as_table(each) for name, each in given.items()}
    for name, table in tables.items():
        is_table = isinstance(table, np.ndarray | np.number | int | float | tuple)
        if not is_table or _has_large_integer(given[name]):
            raise InputError(
                f"{problem} is compiled, so its table {name} must be a number, or a list of 64-bit"
                " numbers or of rows of equal length. From 2^63 up, integers must be np.uint64"
            )
    return tuple(tables.values())


def as_table(value: Any) -> Any:
    """Turn a list of numbers, or of equal rows, into a read-only array. Leave all else as it is."""
    if not isinstance(value, list | range | np.ndarray):
        return value
    try:
        table = np.array(value, order="C") if len(value) else np.zeros(0, np.int64)
    except ValueError:
        return value
    has_lost_digits = table.dtype.kind == "f" and _has_only_integers(value)
    if table.dtype == object or has_lost_digits or _has_large_integer(value):
        return value
    table.flags.writeable = False
    return table


def _has_large_integer(value: Any) -> bool:
    """Tell whether a value holds an integer past 64 bits, or one that would become a uint64."""
    if isinstance(value, list | tuple):
        return any(map(_has_large_integer, value))
    return isinstance(value, int) and not -(2**63) <= value < 2**63


def _has_only_integers(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_has_only_integers, value))
    return isinstance(value, int)


def _innermost_place(error: Exception, text: str, files: set[str]) -> str:
    places = re.findall(r" at (.+?) \((\d+)\)", text) + PLACE.findall(text)
    if location := getattr(error, "loc", None):
        places.append((location.filename, location.line))
    for file, line in places:
        if file in files:
            return f"{file}, line {line}, `{linecache.getline(file, int(line)).strip()}`"
    return "this problem"
