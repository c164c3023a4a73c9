"""The inner loop of a user's search as a kernel, put together around the user's own functions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload

from ...kernels.decorators import inline, keyed_kernel, spent
from ...kernels.simd.arrays import uncounted
from ..compiled.checked_arrays import checked
from ..compiled.pushing_moves import TOO_LARGE, push
from ..marks import COUNT_BY, COUNT_WEIGHT, MEMO_KEY
from .compiled_memo import (
    close_node,
    count_solution,
    fetch_entry,
    needs_room,
    open_node,
    recall,
    remember,
)
from .compiled_sums import add_to_level, add_to_row
from .rules import STEPS

DEEPEST = 2_000
MOST_OPEN_MOVES = 1_000_000
"""The limit on the moves of all the nodes on one path together."""
BEST, SUSPECT, FIRST, TAKEN, STOP = LEVEL_ROWS = range(5)
"""The rows of `levels`, which has a column for each depth. The moves of the node at depth d are
open_moves[FIRST : STOP], and open_moves[TAKEN] is under way. BEST and SUSPECT hold the paths of
those names in `Walk`."""
STATUS = range(10)
DEPTH, COUNT, NODES, HAS_FLOOR, TRUSTS_BOUND, USES_MEMO, LOOKS_AHEAD, NO_ALLOWANCE = STATUS[2:]
"""The entries of `status`. Its first two are the lengths of the paths BEST and SUSPECT, or -1 where
there is none. A search with a memo goes on from DEPTH, COUNT and NODES. NO_ALLOWANCE stays 0."""
ZERO, ONE = np.uint64(0), np.uint64(1)
"""Unsigned constants, since an unsigned index spares the test for a negative one."""


class RecheckError(Exception):
    """The node at `status[DEPTH]` has other counts below it than its memo key had before."""


def build(
    steps: Mapping[str, Any], past_solutions: bool, sign: int, key_length: int, label: str
) -> Any:
    """Return the kernels `search`, `list_moves` and `one_move`.

    `steps` has compiled functions. Without `value`, the search counts. `label` names it in the
    cache. Each test of a constant below is settled while compiling.
    """
    moves, play, is_solution, undo, value, bound, statistic, _, key = (
        steps.get(name, _absent) for name in STEPS
    )
    weight = steps.get(COUNT_WEIGHT, _no_weight)
    has_sums, remembers = COUNT_BY in steps or COUNT_WEIGHT in steps, MEMO_KEY in steps
    pushes, push_moves = "push_moves" in steps, steps.get("push_moves", _no_push)
    moves = _no_moves if pushes else moves
    undoes, optimises, prunes = (name in steps for name in ("undo", "value", "bound"))

    def search(
        stack: Any,
        tables: Any,
        sums: Any,
        memo: Any,
        found: Any,
        floors: Any,
        most: int,
        allowance: Any,
    ) -> Any:
        """Return the count, the nodes, the cursor's depth, which is 0 at the end, and the floor."""
        states, open_moves = uncounted(stack[0]), uncounted(stack[1])
        levels, status = uncounted(stack[2]), uncounted(stack[3])
        promises = uncounted(stack[4])  # For each depth, the tightest bound above, times the sign.
        worst_excess = promises[DEEPEST + 1 :]  # How far SUSPECT is past its bound.
        promises[0], worst_excess[0] = np.inf, 0.0
        for_moves, for_play, for_is_solution, for_undo, for_value, for_bound = tables[:6]
        for_statistic, for_weight, for_key = tables[6:]
        first, taken, stop = levels[FIRST], levels[TAKEN], levels[STOP]
        allowance, none_left = uncounted(allowance), status[NO_ALLOWANCE:]
        count = nodes = 0
        depth = top = ZERO
        lists = len(found) > 0
        if remembers:
            depth, count, nodes = np.uint64(status[DEPTH]), status[COUNT], status[NODES]
            top = stop[depth - ONE] if depth else ZERO
        state = states[ZERO if undoes else depth]
        # This `value` is never called. It only tells the floor to be an integer or a float.
        floor = _like(value(state, *for_value) if most < 0 else 0, floors)
        while True:
            nodes += 1
            goes_deeper = True
            if is_solution(state, *for_is_solution):
                goes_deeper = past_solutions
                if optimises:
                    worth = _signed(value(state, *for_value), status)
                    if worth != worth:
                        raise ValueError("a value must be a finite number, not nan")
                    if not status[HAS_FLOOR] or (worth > floor if sign > 0 else worth < floor):
                        floor, status[HAS_FLOOR], count = worth, 1, 1
                        _copy(state, found[0])
                        _keep_path(levels, status, BEST, depth)
                    if prunes and sign * float(worth) - promises[depth] > worst_excess[0]:
                        worst_excess[0] = sign * float(worth) - promises[depth]
                        _keep_path(levels, status, SUSPECT, depth)
                else:
                    if lists:
                        _copy(state, found[count])
                    if remembers:
                        count_solution(memo, depth)
                    if has_sums:
                        by, times = statistic(state, *for_statistic), weight(state, *for_weight)
                        if remembers:
                            add_to_level(sums, depth, by, times)
                        else:
                            add_to_row(sums, by, times)
                    count += 1
                    if count >= most:
                        allowance = none_left
            if prunes and goes_deeper:
                limit, promise = bound(state, *for_bound), promises[depth]
                if limit is not None:
                    if status[HAS_FLOOR] and status[TRUSTS_BOUND]:
                        goes_deeper = not (limit <= floor if sign > 0 else limit >= floor)
                    if float(sign) * limit < promise:
                        promise = float(sign) * limit
                promises[depth + ONE] = promise
            if remembers:  # noqa: SIM102  Numba drops a branch only if its test is one constant.
                if goes_deeper and status[USES_MEMO]:
                    goes_deeper = not recall(memo, sums, depth, key(state, *for_key), lists)

            # `at` is the move to try next, and `top` the end of the current node's moves.
            at = top
            if goes_deeper and pushes:
                top = push_moves((state, open_moves, top), *for_moves)
            elif goes_deeper:
                for move in moves(state, *for_moves):
                    top = push(open_moves, top, move)
            if at != top:
                if depth == DEEPEST - 1:
                    raise OverflowError(TOO_LARGE)
                first[depth], stop[depth] = at, top
            is_open = goes_deeper
            if remembers:
                if is_open:
                    open_node(memo, sums, depth, nodes)
                # Where the memo is too large for the cache, all the children's misses overlap.
                for ahead in range(at if status[LOOKS_AHEAD] else top, top):
                    child = states[ZERO if undoes else depth + ONE]
                    if not undoes:
                        _copy(state, child)
                    _adopt(child, play(child, open_moves[ahead], *for_play))
                    if not is_solution(child, *for_is_solution):
                        fetch_entry(memo, depth + ONE, key(child, *for_key))
                    if undoes:
                        undo(child, open_moves[ahead], *for_undo)
            while at == top:
                if remembers:
                    if is_open:
                        if status[USES_MEMO] and not remember(
                            memo, sums, depth, nodes, key_length, lists
                        ):
                            status[DEPTH] = depth
                            raise RecheckError
                        close_node(memo, sums, depth)
                    is_open = True
                if depth == ZERO:
                    return count, nodes, 0, floor
                depth -= ONE
                if undoes:
                    undo(state, open_moves[taken[depth]], *for_undo)
                at, top = taken[depth] + ONE, stop[depth]
            taken[depth] = at
            depth += ONE
            status[DEPTH] = depth
            if spent(allowance, nodes):
                return count, nodes, np.int64(depth), floor
            if remembers:  # noqa: SIM102
                if needs_room(memo, sums):
                    return count, nodes, np.int64(depth), floor
            if not undoes:
                state = states[depth]
                _copy(states[depth - ONE], state)
            _adopt(state, play(state, open_moves[at], *for_play))

    def list_moves(state: Any, open_moves: Any, tables: Any) -> Any:
        """Return whether a state is a solution, and how many moves it has put in `open_moves`."""
        for_moves, _, for_is_solution, _, for_value = tables[:5]
        solved, top = bool(is_solution(state, *for_is_solution)), ZERO
        if solved:
            value(state, *for_value)  # It may overflow.
        if (past_solutions or not solved) and pushes:
            top = push_moves((state, open_moves, top), *for_moves)
        elif past_solutions or not solved:
            for move in moves(state, *for_moves):
                top = push(open_moves, top, move)
        return solved, np.int64(top)

    def one_move(state: Any, tables: Any, move: int) -> None:
        _adopt(state, play(state, move, *tables[1]))

    return [keyed_kernel(each, label) for each in (search, list_moves, one_move)]


def _signed(value: Any, integers: Any) -> Any:
    """Make a uint64 signed, in compiled code. Numba would compare it with the floor as a float."""
    raise NotImplementedError


@overload(_signed, strict=False)  # type: ignore[untyped-decorator]
def _signed_by_type(value: Any, integers: Any) -> Any:
    if types.unliteral(value) == types.uint64:
        return lambda value, integers: np.int64(checked(integers, value, "what value returned"))
    return lambda value, integers: value


def _like(sample: Any, floors: Any) -> Any:
    """Pick, in compiled code, whichever of an integer and a float has the sample's type."""
    raise NotImplementedError


@overload(_like)  # type: ignore[untyped-decorator]
def _pick_by_type(sample: Any, floors: Any) -> Any:
    at = int(isinstance(sample, types.Float))

    def pick(sample: Any, floors: Any) -> Any:
        return floors[at]

    return pick


@inline
def _absent(*arguments: Any) -> int:
    return 0


@inline
def _no_weight(*arguments: Any) -> int:
    return 1


@inline
def _no_push(triple: Any, *tables: Any) -> Any:
    return triple[2]


@inline
def _no_moves(*arguments: Any) -> Any:
    return range(0)


@inline
def _keep_path(levels: Any, status: Any, row: int, depth: Any) -> None:
    status[row] = depth
    for level in range(depth):
        levels[row, level] = levels[TAKEN, level] - levels[FIRST, level]


@inline
def _copy(source: Any, target: Any) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@njit  # type: ignore[untyped-decorator]
def _adopt(state: Any, returned: Any) -> None:
    if returned is not None:
        if len(returned) != len(state):
            raise ValueError("a compiled state must keep its length")
        for index in range(len(state)):
            state[index] = checked(state, returned[index], "what play returned")
