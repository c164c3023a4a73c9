"""A user's search, compiled. Its tree is that of the plain one, node for node."""

import inspect
from numbers import Integral
from typing import Any

import numpy as np
from numba import typeof
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from ...errors import InputError
from ..contract.tree import UNLIMITED, Find, Path, Request, allow
from ..user_code import digests
from . import compiled_search
from .checked_arrays import NOT_WHOLE
from .compiled_search import DEEPEST, DEPTH, EXAMPLE, EXAMPLE_DEPTH, FIRST, HAS_FLOOR, STEPS, TAKEN
from .compiling import Compiler, compiled_tables
from .plain_tree import BAD_UNDO, PlainTree
from .rules import Rules
from .rules_tree import Walk

_kernels: dict[str, Any] = {}


class CompiledTree(PlainTree):
    def __init__(self, rules: Rules, find: Find) -> None:
        super().__init__(rules, find)
        if not (isinstance(rules.root, list) and all(isinstance(x, Integral) for x in rules.root)):
            raise InputError(f"{rules.name} is compiled, so its root must be a list of integers")
        names = ["moves", "play", "is_solution", *["undo"] * bool(self.undo)]
        names += [name for name in ("value", "bound") if self.optimising and name in rules.hooks]
        tables = (rules.tables_for(name) if name in names else {} for name in STEPS)
        self._tables = tuple(compiled_tables(rules.name, each) for each in tables)
        self._states = np.empty((DEEPEST, len(rules.root)), np.int64)
        self._open_moves = np.empty(compiled_search.MOST_OPEN_MOVES, np.int64)
        self._levels = np.empty((len(compiled_search.LEVEL_ROWS), DEEPEST), np.uint64)
        self._marks = np.empty(len(compiled_search.MARKS), np.int64)
        self._stack = self._states, self._open_moves, self._levels, self._marks
        self._search = self._compile({name: _static(rules, name) for name in names})

    def walk(self, path: Path, request: Request, floor: Any) -> Walk:
        start = self.node(path).state
        self._states[0] = start
        if self._states[0].tolist() != list(start):
            raise ValueError(NOT_WHOLE)
        self._marks[:] = 0
        self._marks[EXAMPLE_DEPTH], self._marks[HAS_FLOOR] = -1, floor is not None
        floors = _as_integer_and_float(floor or 0)
        found = np.empty((1 if self.optimising else request.room, len(start)), np.int64)
        most = UNLIMITED if self.optimising else min(request.limit, request.room or UNLIMITED)
        try:
            count, nodes, depth, value = self._search(
                self._stack, self._tables, found, floors, most, request.allowance
            )
        except Exception as error:
            if NOT_WHOLE in error.args:  # It names its place.
                raise
            # Compiled code has no traceback. The same node in plain Python shows the user's line.
            super().walk(path + self._path_to(self._marks[DEPTH]), Request(allow(0)), floor)
            raise
        if self.undo and not depth and self._states[0].tolist() != list(start):
            raise InputError(BAD_UNDO)
        walk = Walk(0 if self.optimising else count, nodes, cursor=self._path_to(depth) or None)
        states = found[:count].tolist()
        walk.solutions = states if self.rules.stores_states else list(map(self.solution_of, states))
        if self.optimising and count:
            walk.value = value
        if self._marks[EXAMPLE_DEPTH] >= 0:
            walk.example = tuple(self._levels[EXAMPLE, : self._marks[EXAMPLE_DEPTH]].tolist())
        return walk

    def _path_to(self, depth: int) -> Path:
        return tuple((self._levels[TAKEN, :depth] - self._levels[FIRST, :depth]).tolist())

    def _compile(self, functions: dict[str, Any]) -> Any:
        """Now, so that a fault in the code is found at submission. The key covers the values of
        the globals too, since Numba makes constants of them."""
        rules = self.rules
        key = digests.of_code([functions, rules.past_solutions, rules.sign])
        if key not in _kernels:
            compiler = Compiler(key)
            steps = compiler.steps(functions)
            _kernels[key] = (
                compiled_search.build(steps, rules.past_solutions, rules.sign, key),
                compiler,
            )
        kernel, compiler = _kernels[key]
        arguments = self._stack, self._tables, self._states, (0, 0.0), 0, allow()
        try:
            kernel.compile(tuple(map(typeof, arguments)))
        except (NumbaError, UnsupportedBytecodeError) as error:
            raise compiler.explain(error) from None
        return kernel


def _as_integer_and_float(floor: int | float) -> tuple[int, float]:
    """The kernel takes the one that is of its values' type."""
    return (int(floor) if abs(floor) < 2**63 else 0), float(floor)


def _static(rules: Rules, name: str) -> Any:
    method = inspect.getattr_static(type(rules.user), name)
    if not isinstance(method, staticmethod):
        raise InputError(f"{rules.name} is compiled, so its {name} must be a @staticmethod")
    return method.__func__
