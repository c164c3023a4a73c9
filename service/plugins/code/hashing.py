"""Hashes live objects alike in every process: moves, states, and code that has no file.

A value is spelt out as text, which is then hashed. A pickle would not do, since its bytes depend on
the order of sets and on which objects are shared. Jobs store these hashes, so no spelling may
change, and none may depend on where Vuelta's modules lie.
"""

import pickle
import re
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from hashlib import sha256
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ...algorithms.genetic.options import FIRST_VERSION
from ..marks import marks_of
from .sources import is_users

LENGTH = 16
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
OUR_MODULE = re.compile(r"vuelta\.service\.[a-z_.]+\.(?=[A-Z])")
FIXED_MODULE = "vuelta.service.problems.contract.input_file."
"""The module that is spelt for any of Vuelta's, as in `list[InputFile]`. Format 2 had that one."""
SHORTENED = re.compile(r"\.\.|\n| object>")
PLAIN = list, tuple, Set, Mapping, np.ndarray, CodeType, ModuleType, property, classmethod
GENERATED_MEMBER = re.compile(r"_abc_impl|model_.*|__(?!init__|call__).*__")
"""The members that Python and pydantic add to a class, such as its line number."""


def of_data(value: Any) -> str:
    return _hash(_Data().spell(value))


def of_code(value: Any) -> str:
    """Hash a function or a class, with all the user's code and values that it reaches."""
    return _hash(_WholeCode().spell(value))


def of_code_as_released(value: Any) -> str:
    """Return the hash by which jobs of format 2 know a class. It passes over some members."""
    return _hash(_Code().spell(value))


def reached_by(value: Any) -> tuple[list[Any], dict[str, Any]]:
    """List the user's functions and classes that a problem reaches, and the globals they use."""
    spelling = _WholeCode()
    spelling.spell([value, getattr(value, "options", None)])
    return list(spelling.definitions.values()), spelling.globals


def names_in(code: CodeType) -> Iterator[str]:
    """Yield the globals and attributes that some code uses, also in its inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def _hash(text: str) -> str:
    text = OUR_MODULE.sub(FIXED_MODULE, text)
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:LENGTH]


def _has_base(definition: type, name: str) -> bool:
    return any(base.__name__ == name and not is_users(base) for base in definition.__mro__)


def _evolution_members(definition: Any) -> dict[str, Any]:
    """Return the `options` and the `trees` that an `Evolution` had in format 2.

    Only the name of its options counted, which is enough: a run sees just a stored configuration.
    """
    options = type(definition.options.__name__, (), {"__module__": "vuelta"})
    trees = [each for each in definition.trees if each.startswith(FIRST_VERSION)]
    return {"options": options, "trees": tuple(dict.fromkeys([trees[0], trees[-1]]))}


class _Data:
    """The spelling of plain data. Lists, tuples and arrays are alike, and sets are sorted."""

    def __init__(self) -> None:
        self._open: set[int] = set()

    def spell(self, value: Any) -> str:
        if type(value) in (int, str, float, bool) or value is None:
            return hex(value) if type(value) is int else repr(value)
        if id(value) in self._open:  # It holds itself.
            return "…"
        self._open.add(id(value))
        try:
            return self._spell_other(value)
        finally:
            self._open.remove(id(value))

    def _spell_other(self, value: Any) -> str:
        if isinstance(value, np.ndarray | np.generic):
            return self.spell(value.tolist())
        if isinstance(value, list | tuple):
            return f"[{','.join(map(self.spell, value))}]"
        if isinstance(value, Set | Mapping):
            members = value.items() if isinstance(value, Mapping) else value
            return f"{{{','.join(sorted(map(self.spell, members)))}}}"
        return ADDRESS.sub("", repr(value))


class _Code(_Data):
    """The spelling of functions and classes, as format 2 had it. A library's are only named."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: dict[int, Any] = {}
        self.globals: dict[str, Any] = {}

    def _spell_other(self, value: Any) -> str:
        if isinstance(value, np.ndarray) and value.dtype != object:
            return f"{value.dtype}{value.shape}{sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, np.generic):
            return repr(value)
        if isinstance(value, CodeType):
            parts = [value.co_code.hex(), value.co_consts, value.co_names, value.co_argcount]
            return self.spell(parts)
        if isinstance(value, partial):
            return self.spell([value.func, value.args, value.keywords])
        if isinstance(value, staticmethod | classmethod | MethodType | property):
            return self.spell(value.fget if isinstance(value, property) else value.__func__)
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, FunctionType | type):
            return self._spell_definition(value)
        if hasattr(value, "targetoptions") and hasattr(value, "py_func"):  # Compiled by Numba.
            return self.spell([value.py_func, value.targetoptions])
        if is_users(type(value)) and hasattr(value, "__dict__"):
            return self.spell([type(value), vars(value)])
        return type(value).__name__ + super()._spell_other(value)

    def _spell_definition(self, value: FunctionType | type) -> str:
        if id(value) in self.definitions or not is_users(value):
            return value.__qualname__
        self.definitions[id(value)] = value
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if self._counts(value, k, v)}
            if _has_base(value, "Evolution"):
                members |= _evolution_members(value)
            elif _has_base(value, "Trial"):  # Format 2 had no algorithm with a time-out.
                members["trees"] = (min(members["trees"], key=len),)
            fields = list(getattr(value, "model_fields", {}).items())
            return self.spell([value.__bases__, members, fields])
        names = sorted(set(names_in(value.__code__)))
        named = {name: value.__globals__[name] for name in names if name in value.__globals__}
        self.globals |= named
        used = [*named.values(), *(cell.cell_contents for cell in value.__closure__ or ())]
        return self.spell([value.__code__, value.__defaults__, used, self._members(used, names)])

    def _counts(self, owner: type, name: str, member: Any) -> bool:
        return not GENERATED_MEMBER.fullmatch(name)

    def _members(self, used: list[Any], names: list[str]) -> list[Any]:
        """Return what might be used as `module.name`, for the user's modules among `used`."""
        found, modules = [], []
        for each in (waiting := list(used)):
            if isinstance(each, ModuleType) and is_users(each) and each not in modules:
                modules.append(each)
                found += (members := [vars(each)[name] for name in names if name in vars(each)])
                waiting += members
        return found


class _WholeCode(_Code):
    """The present spelling, which adds what `_Code` passes over. Other code keeps its hash."""

    def _spell_other(self, value: Any) -> str:
        text = super()._spell_other(value)
        if not isinstance(value, staticmethod | classmethod | property):
            text += "".join(marks_of(value))
        if isinstance(value, FunctionType) and value.__kwdefaults__ and is_users(value):
            return text + self.spell(value.__kwdefaults__)
        is_spelt = isinstance(value, PLAIN) or callable(value) or is_users(type(value))
        is_ours = type(value).__module__.startswith("vuelta.")  # Its pickle would name a module.
        if not (is_spelt or is_ours) and SHORTENED.search(text):  # As a large table's text is.
            with suppress(Exception):
                return text + sha256(pickle.dumps(value)).hexdigest()
        return text

    def _counts(self, owner: type, name: str, member: Any) -> bool:
        function = getattr(member, "__func__", member)
        is_a_method = isinstance(function, FunctionType) and is_users(function)
        is_a_setting = name.startswith("model_") and not hasattr(owner, "model_fields")
        return is_a_method or is_a_setting or super()._counts(owner, name, member)
