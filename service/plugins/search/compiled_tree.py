"""A user's search, compiled. Its tree is that of the plain one, node for node."""

import inspect
from collections.abc import Sequence
from numbers import Integral
from typing import Any, cast

import numpy as np

from ...contract import clock
from ...contract.tree import UNLIMITED, Find, Path, Request, allow
from ...errors import InputError
from ..code import hashing
from ..compiled.checked_arrays import NOT_WHOLE
from ..compiled.compiling import Compiler, compiled_tables
from ..compiled.overflow import IntegerOverflowError
from ..marks import COUNT_BY, COUNT_WEIGHT, MEMO_KEY
from . import kernel
from .compiled_memo import NEEDS, CompiledMemo
from .compiled_sums import NEEDS_ROOM, CompiledSums
from .kernel import (
    BEST,
    COUNT,
    DEEPEST,
    DEPTH,
    FIRST,
    HAS_FLOOR,
    LOOKS_AHEAD,
    NODES,
    SUSPECT,
    TAKEN,
    TRUSTS_BOUND,
    USES_MEMO,
)
from .memo import MemoUse
from .plain_sums import integers_in
from .plain_tree import BAD_UNDO, PlainTree
from .rules import STEPS, Rules
from .rules_tree import Walk

LEVELS = DEEPEST + 1

Stopped = tuple[int, int, int, Any]
"""What the kernel `search` returns."""

_kernels: dict[str, Any] = {}


class CompiledTree(PlainTree):
    def __init__(self, rules: Rules, find: Find, *, uses_key: bool = False) -> None:
        super().__init__(rules, find, uses_key=uses_key)
        if not (isinstance(rules.root, list) and all(map(_is_int64, rules.root))):
            raise InputError(
                f"{rules.name} is compiled, so its root must be a list of integers of 64 bits"
            )
        is_used = {
            "undo": self.undo,
            "value": self.optimising and "value" in rules.hooks,
            "bound": self.has_bound,
            COUNT_BY: self.counted_by,
            COUNT_WEIGHT: self.is_weighted,
            MEMO_KEY: uses_key,
        }
        functions = {name: _static(rules, name) for name in STEPS if is_used.get(name, True)}
        tables = (rules.tables_for(name) if name in functions else {} for name in STEPS)
        self._tables = tuple(compiled_tables(rules.name, each) for each in tables)
        self._states = np.empty((DEEPEST, len(rules.root)), np.int64)
        self._open_moves = np.empty(kernel.MOST_OPEN_MOVES, np.int64)
        self._levels = np.empty((len(kernel.LEVEL_ROWS), DEEPEST), np.uint64)
        self._status = np.empty(len(kernel.STATUS), np.int64)
        promises = np.empty(DEEPEST + 2)
        self._stack = self._states, self._open_moves, self._levels, self._status, promises
        self._sums = CompiledSums(LEVELS) if self.add_solution else None
        self._memo, key_length = None, 0
        if uses_key:
            key_length = len(integers_in(rules.step(MEMO_KEY)(rules.root), MEMO_KEY))
            self._memo = CompiledMemo(LEVELS, key_length, has_sums=bool(self._sums))
        self._search, self._list_moves, self._one_move = self._compile(functions, key_length)

    @property
    def is_filling_memo(self) -> bool:
        return bool(self._memo and not self._memo.is_full)

    def moves(self, path: Path) -> Sequence[int]:
        moves = super().moves(path)
        if not path and not self.node(()).moves:  # No walk will start from this root.
            self._confirm_moves(())
        return moves

    def walk(
        self,
        path: Path,
        request: Request,
        floor: Any,
        *,
        trusts_bound: bool = True,
        memo: MemoUse = MemoUse.TRUST,
    ) -> Walk:
        start = self.node(path).state
        for depth in range(1, len(path) + 1):
            if not self._nodes[depth].is_confirmed:
                self._confirm(path[:depth])
        self._states[0] = start
        status = self._status
        status[:] = 0
        status[BEST] = status[SUSPECT] = -1
        status[HAS_FLOOR], status[TRUSTS_BOUND] = floor is not None, trusts_bound
        if self._sums:
            self._sums.clear()
        if self._memo:
            status[USES_MEMO] = memo is not MemoUse.IGNORE
            self._memo.begin(rechecks_all=memo is MemoUse.RECHECK)
        found = np.empty((1 if self.optimising else request.room, len(start)), np.int64)
        try:
            met, nodes, depth, value = self._run(found, request, floor)
        except kernel.RecheckError:
            raise self.wrong_key(path + self._path_to(status[DEPTH])) from None
        except Exception as error:
            if _names_its_place(error):
                raise
            # Compiled code has no traceback. The same node in plain Python shows the user's line.
            super().walk(path + self._path_to(status[DEPTH]), Request(allow(0)), floor)
            raise
        if self.undo and not depth and self._states[0].tolist() != list(start):
            raise InputError(BAD_UNDO)
        count = 0 if self.optimising else self._memo.total(depth) if self._memo else met
        walk = Walk(count, nodes, cursor=self._path_to(depth) if depth else None)
        if len(found):
            states = found[:met].tolist()
            walk.solutions = (
                states if self.rules.stores_states else list(map(self.solution_of, states))
            )
        if self._sums:
            walk.sums = self._sums.total()
        if self.optimising:
            walk.value = value if met else None
            walk.best, walk.suspect = map(self._kept_path, (BEST, SUSPECT))
        return walk

    def _run(self, found: Any, request: Request, floor: Any) -> Stopped:
        """Run the kernel. If it returns only because its memo needs room, go on where it was.

        A cursor would not do: the counts of the nodes above one are never remembered.
        """
        most = UNLIMITED if self.optimising else min(request.limit, request.room or UNLIMITED)
        goals = found, _as_integer_and_float(floor or 0), most, request.allowance
        if not (memo := self._memo):
            return cast(Stopped, self._search(*self._arrays(), *goals))
        status = self._status
        while True:
            # A search that may stop early must not meet an error in a state that it never visits.
            status[LOOKS_AHEAD] = most == UNLIMITED and status[USES_MEMO] and memo.wants_look_ahead
            began = clock.cpu_seconds()
            met, nodes, depth, value = self._search(*self._arrays(), *goals)
            memo.note_speed(nodes - int(status[NODES]), clock.cpu_seconds() - began)
            if not (
                self._make_room(memo) and depth and met < most and nodes < request.allowance[0]
            ):
                return met, nodes, depth, value
            status[COUNT], status[NODES] = met, nodes
            state = self._states[0 if self.undo else depth]
            if not self.undo:
                state[:] = self._states[depth - 1]
            self._one_move(state, self._tables, self._open_moves[self._levels[TAKEN, depth - 1]])

    def _arrays(self) -> tuple[Any, ...]:
        sums, memo = self._sums, self._memo
        return self._stack, self._tables, sums and sums.arrays, memo and memo.arrays

    def _make_room(self, memo: CompiledMemo) -> bool:
        """Give the memo and the sums what they need, and tell whether they needed anything."""
        owners: list[CompiledMemo | CompiledSums] = [memo] if memo.arrays.counters[NEEDS] else []
        if self._sums and self._sums.arrays.counters[NEEDS_ROOM]:
            owners.append(self._sums)
        for owner in owners:
            owner.make_room()
        return bool(owners)

    def _confirm(self, path: Path) -> None:
        """Make a path's last move again in compiled code, and refuse a result that differs.

        Plain Python leads to the start of a walk, and it checks no overflow.
        """
        parent, node, state = self._nodes[len(path) - 1], self._nodes[len(path)], self._states[0]
        if not parent.are_moves_confirmed:
            self._confirm_moves(path[:-1])
        state[:] = parent.state
        self._one_move(state, self._tables, int(parent.moves[path[-1]]))
        if state.tolist() != list(node.state):
            raise self._differs(parent.state)
        node.is_confirmed = True

    def _confirm_moves(self, path: Path) -> None:
        node, state = self.node(path), self._states[0]
        state[:] = node.state
        solved, moves = self._list_moves(state, self._open_moves, self._tables)
        if (solved, self._open_moves[:moves].tolist()) != (node.solved, node.moves):
            raise self._differs(node.state)
        node.are_moves_confirmed = True

    def _differs(self, state: Any) -> InputError:
        return InputError(
            f"{self.rules.name} does one thing compiled and another as plain Python, at the state"
            f" {state!s:.80}. NumPy's integers wrap in plain Python: take such arrays from"
            " `tables`, or read their entries with int()"
        )

    def _kept_path(self, row: int) -> Path | None:
        length = self._status[row]
        return None if length < 0 else tuple(self._levels[row, :length].tolist())

    def _path_to(self, depth: int) -> Path:
        return tuple((self._levels[TAKEN, :depth] - self._levels[FIRST, :depth]).tolist())

    def _compile(self, functions: dict[str, Any], key_length: int) -> Any:
        """Compile all the kernels at once, so that a fault in the code is found at submission.

        Their label covers the values of the globals too, since Numba makes constants of them.
        """
        constants = self.rules.past_solutions, self.rules.sign, key_length
        if (label := hashing.of_code([functions, *constants])) not in _kernels:
            compiler = Compiler(label)
            _kernels[label] = kernel.build(compiler.steps(functions), *constants, label), compiler
        (search, list_moves, one_move), compiler = _kernels[label]
        compiler.compile_now(search, *self._arrays(), self._states, (0, 0.0), 0, allow())
        compiler.compile_now(list_moves, self._states[0], self._open_moves, self._tables)
        compiler.compile_now(one_move, self._states[0], self._tables, 0)
        return search, list_moves, one_move


def _is_int64(number: Any) -> bool:
    return isinstance(number, Integral) and -(2**63) <= int(number) < 2**63


def _names_its_place(error: Exception) -> bool:
    return isinstance(error, IntegerOverflowError | InputError) or NOT_WHOLE in error.args


def _as_integer_and_float(floor: int | float) -> tuple[int, float]:
    """Return a floor in both types. The kernel takes the one that its values have."""
    return (int(floor) if abs(floor) < 2**63 else 0), float(floor)


def _static(rules: Rules, name: str) -> Any:
    method = inspect.getattr_static(type(rules.user), name := rules.member(name))
    if not isinstance(method, staticmethod):
        raise InputError(f"{rules.name} is compiled, so its {name} must be a @staticmethod")
    return method.__func__
