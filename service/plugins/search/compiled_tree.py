"""A user's search, compiled. Its tree is that of the plain one, node for node."""

import inspect
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ...contract.tree import UNLIMITED, Find, Path, Request, allow
from ...errors import InputError
from ..code import hashing
from ..compiled.checked_arrays import NOT_WHOLE
from ..compiled.compiling import Compiler, compiled_tables
from ..compiled.overflow import IntegerOverflowError
from . import kernel
from .kernel import BEST, DEEPEST, DEPTH, FIRST, HAS_FLOOR, SUSPECT, TAKEN, TRUSTS_BOUND
from .plain_tree import BAD_UNDO, PlainTree
from .rules import STEPS, Rules
from .rules_tree import STAY, Walk

_kernels: dict[str, Any] = {}


class CompiledTree(PlainTree):
    def __init__(self, rules: Rules, find: Find) -> None:
        super().__init__(rules, find)
        if not (isinstance(rules.root, list) and all(map(_is_int64, rules.root))):
            raise InputError(
                f"{rules.name} is compiled, so its root must be a list of integers of 64 bits"
            )
        names = ["moves", "play", "is_solution"]
        if self.undo:
            names.append("undo")
        names += [name for name in ("value", "bound") if self.optimising and name in rules.hooks]
        tables = (rules.tables_for(name) if name in names else {} for name in STEPS)
        self._tables = tuple(compiled_tables(rules.name, each) for each in tables)
        self._states = np.empty((DEEPEST, len(rules.root)), np.int64)
        self._open_moves = np.empty(kernel.MOST_OPEN_MOVES, np.int64)
        self._levels = np.empty((len(kernel.LEVEL_ROWS), DEEPEST), np.uint64)
        self._marks = np.empty(len(kernel.MARKS), np.int64)
        promises = np.empty(DEEPEST + 2)
        self._stack = self._states, self._open_moves, self._levels, self._marks, promises
        self._search, self._one_move = self._compile({name: _static(rules, name) for name in names})

    def moves(self, path: Path) -> Sequence[int]:
        moves = super().moves(path)
        if not path and not self.node(()).moves:  # No walk will start from this root.
            self._confirm(STAY)
        return moves

    def walk(self, path: Path, request: Request, floor: Any, *, trusts_bound: bool = True) -> Walk:
        start = self.node(path).state
        for depth in range(1, len(path) + 1):
            if not self._nodes[depth].is_confirmed:
                self._confirm(path[:depth])
        self._states[0] = start
        self._marks[:] = 0
        self._marks[: SUSPECT + 1] = -1
        self._marks[HAS_FLOOR], self._marks[TRUSTS_BOUND] = floor is not None, trusts_bound
        floors = _as_integer_and_float(floor or 0)
        found = np.empty((1 if self.optimising else request.room, len(start)), np.int64)
        most = UNLIMITED if self.optimising else min(request.limit, request.room or UNLIMITED)
        try:
            count, nodes, depth, value = self._search(
                self._stack, self._tables, found, floors, most, request.allowance
            )
        except Exception as error:
            if _names_its_place(error):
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
        walk.best, walk.suspect = map(self._kept_path, (BEST, SUSPECT))
        return walk

    def _confirm(self, path: Path) -> None:
        """Make a path's last move again in compiled code, and refuse a result that differs.

        Plain Python leads to the start of a walk, and it checks no overflow.
        """
        parent, state = self.node(path[:-1]), self._states[0]
        state[:] = parent.state
        solved, moves = self._one_move(state, self._open_moves, self._tables, path[-1])
        node = self.node(path)
        compiled = solved, self._open_moves[:moves].tolist(), state.tolist()
        if compiled != (parent.solved, parent.moves, list(node.state)):
            raise InputError(
                f"{self.rules.name} does one thing compiled and another as plain Python, at the"
                f" state {parent.state!s:.80}. NumPy's integers wrap in plain Python: take such"
                " arrays from `tables`, or read their entries with int()"
            )
        node.is_confirmed = True

    def _kept_path(self, row: int) -> Path | None:
        length = self._marks[row]
        return None if length < 0 else tuple(self._levels[row, :length].tolist())

    def _path_to(self, depth: int) -> Path:
        return tuple((self._levels[TAKEN, :depth] - self._levels[FIRST, :depth]).tolist())

    def _compile(self, functions: dict[str, Any]) -> Any:
        """Compile both kernels at once, so that a fault in the code is found at submission.

        The key covers the values of the globals too, since Numba makes constants of them.
        """
        rules = self.rules
        key = hashing.of_code([functions, rules.past_solutions, rules.sign])
        if key not in _kernels:
            compiler = Compiler(key)
            built = kernel.build(compiler.steps(functions), rules.past_solutions, rules.sign, key)
            _kernels[key] = built, compiler
        (search, one_move), compiler = _kernels[key]
        compiler.compile_now(search, self._stack, self._tables, self._states, (0, 0.0), 0, allow())
        compiler.compile_now(one_move, self._states[0], self._open_moves, self._tables, 0)
        return search, one_move


def _is_int64(number: Any) -> bool:
    return isinstance(number, Integral) and -(2**63) <= int(number) < 2**63


def _names_its_place(error: Exception) -> bool:
    return isinstance(error, IntegerOverflowError) or NOT_WHOLE in error.args


def _as_integer_and_float(floor: int | float) -> tuple[int, float]:
    """Return a floor in both types. The kernel takes the one that its values have."""
    return (int(floor) if abs(floor) < 2**63 else 0), float(floor)


def _static(rules: Rules, name: str) -> Any:
    method = inspect.getattr_static(type(rules.user), name)
    if not isinstance(method, staticmethod):
        raise InputError(f"{rules.name} is compiled, so its {name} must be a @staticmethod")
    return method.__func__
