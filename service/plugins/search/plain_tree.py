"""The inner loops of a user's search, run by the interpreter: without a memo, and with one.

Each is one function with local variables, because each call or attribute costs as much as a short
method of the user's. One loop for both would slow each by the other's tests.
"""

import math
from functools import cached_property
from operator import ge, gt, le, length_hint, lt
from typing import Any

from ...contract.counts import CountsBy, add_counts
from ...contract.tree import UNLIMITED, Path, Request
from ...errors import InputError
from ..code import hashing
from ..marks import MEMO_KEY
from . import values
from .memo import RECHECK_COST, MemoUse
from .plain_memo import PlainMemo
from .plain_sums import integers_in
from .rules import Step
from .rules_tree import Walk
from .tested_tree import TestedTree

NO_MOVE = object()
BAD_UNDO = "undo does not restore the state that play was given"

Level = tuple[Any, ...]
"""A node above the current one: its moves, an iterator over the untried ones, a function that
copies its state, and the move under way. With a memo there follow the count and the sums of its
earlier moves, the key of the node under way, and the nodes that had been visited by then."""


class PlainTree(TestedTree):
    uses_undo = True
    small_subtree = 500

    def walk(
        self,
        path: Path,
        request: Request,
        floor: Any,
        *,
        trusts_bound: bool = True,
        memo: MemoUse = MemoUse.TRUST,
    ) -> Walk:
        if not self.remembers_counts or memo is MemoUse.IGNORE:
            return self._walk_everything(path, request, floor, trusts_bound)
        return self._walk_with_memo(path, request, memo is MemoUse.RECHECK)

    @property
    def is_filling_memo(self) -> bool:
        return self.remembers_counts and not self._plain_memo.is_full

    @cached_property
    def _plain_memo(self) -> PlainMemo:
        return PlainMemo()

    def _walk_everything(
        self, path: Path, request: Request, floor: Any, trusts_bound: bool
    ) -> Walk:
        rules, start = self.rules, self.node(path).state
        moves_of, play, is_solution = map(rules.step, ("moves", "play", "is_solution"))
        bound = rules.hook("bound") if self.optimising else None
        undo, copier, past_solutions = self.undo, self.copier, rules.past_solutions
        add_solution, levels_left = self.add_solution, self.levels_below(path)
        beats, cannot_beat = (gt, le) if rules.sign > 0 else (lt, ge)
        # For each depth, the tightest of the bounds above the node there.
        promises: dict[int, Any] = {0: rules.sign * math.inf}
        worst_excess: float = 0
        allowance, most = request.allowance.data, min(request.limit, request.room or UNLIMITED)

        found, nodes, is_full = Walk(), 0, False
        state = copier(start)()
        stack: list[Level] = []
        moves: list[Any] = [NO_MOVE]  # A level above the start, whose one move changes nothing.
        untried, copy = iter(moves), None
        while True:
            for move in untried:
                if stack:
                    if nodes >= allowance[0] or is_full:
                        found.nodes = nodes
                        return self._stopped(found, path, stack, moves, untried)
                    if copy:
                        state = copy()
                    if (returned := play(state, move)) is not None:
                        state = returned

                nodes += 1
                goes_deeper = True
                if is_solution(state):
                    if self.optimising:
                        value = self._value_of(state)
                        if floor is None or beats(value, floor):
                            found.value, found.solutions = value, [self.solution_of(state)]
                            floor, found.best = value, _path_of(stack, moves, untried)
                        if bound and beats(value, promise := promises[len(stack)]):
                            excess = _distance(value, promise)
                            if excess > worst_excess:
                                worst_excess = excess
                                found.suspect = _path_of(stack, moves, untried)
                    else:
                        found.count += 1
                        if add_solution:
                            add_solution(found.sums, state)
                        if request.room:
                            found.solutions.append(self.solution_of(state))
                    goes_deeper, is_full = past_solutions, found.count >= most
                if bound and goes_deeper:
                    limit, promise = bound(state), promises[len(stack)]
                    if limit is not None:
                        goes_deeper = floor is None or not (
                            trusts_bound and cannot_beat(limit, floor)
                        )
                        promise = limit if beats(promise, limit) else promise
                    promises[len(stack) + 1] = promise

                if goes_deeper and (below := [*moves_of(state)]):
                    if len(stack) == levels_left:
                        raise self.too_deep()
                    stack.append((moves, untried, copy, move))
                    moves, untried, copy = below, iter(below), None if undo else copier(state)
                    break
                if undo and stack:
                    undo(state, move)
            else:
                if not stack:
                    break
                moves, untried, copy, move = stack.pop()
                if undo and stack:
                    undo(state, move)

        found.nodes = nodes
        return self._finished(found, state, start)

    def _walk_with_memo(self, path: Path, request: Request, rechecks_all: bool) -> Walk:
        rules, start, memo = self.rules, self.node(path).state, self._plain_memo
        steps = map(rules.step, ("moves", "play", "is_solution", MEMO_KEY))
        moves_of, play, is_solution, key_of = steps
        undo, copier, past_solutions = self.undo, self.copier, rules.past_solutions
        add_solution, levels_left = self.add_solution, self.levels_below(path)
        recall, remember, credit = memo.known.get, memo.remember, memo.credit
        lists = request.room > 0
        allowance, most = request.allowance.data, min(request.limit, request.room or UNLIMITED)

        found, nodes, met, depth = Walk(), 0, 0, 0
        count, sums = 0, CountsBy() if add_solution else None  # Of the current level alone.
        rechecking = None  # The depth of the hit that is being rechecked.
        state = copier(start)()
        stack: list[Level] = []
        moves: list[Any] = [NO_MOVE]
        untried, copy = iter(moves), None
        while True:
            for move in untried:
                if depth:
                    if nodes >= allowance[0] or met >= most:
                        above = (each[4:6] for each in stack)
                        for level_count, level_sums in [(count, sums), *above]:
                            found.count += level_count
                            add_counts(found.sums, level_sums or {})
                        found.nodes = nodes
                        return self._stopped(found, path, stack, moves, untried)
                    if copy:
                        state = copy()
                    if (returned := play(state, move)) is not None:
                        state = returned

                nodes += 1
                if is_solved := is_solution(state):
                    count, met = count + 1, met + 1
                    if add_solution and sums is not None:
                        add_solution(sums, state)
                    if lists:
                        found.solutions.append(self.solution_of(state))
                if past_solutions or not is_solved:
                    key = key_of(state)
                    try:
                        below = recall(key)
                    except TypeError:
                        below = None
                        integers_in(key, MEMO_KEY)
                    if below and lists and below[0]:
                        below = None
                    elif below and (credit[depth] > 0 or rechecks_all) and rechecking is None:
                        below, rechecking = None, depth
                    if not below:
                        stack.append((moves, untried, copy, move, count, sums, key, nodes))
                        moves = [*moves_of(state)]
                        if depth == levels_left and moves:
                            raise self.too_deep()
                        untried, copy = iter(moves), None if undo else copier(state)
                        count, sums, depth = 0, {} if add_solution else None, depth + 1
                        break
                    credit[depth] += 1
                    count += below[0]
                    if sums is not None and below[1]:
                        add_counts(sums, below[1])
                if undo and depth:
                    undo(state, move)
            else:
                if not depth:
                    break
                below, depth = (count, sums), depth - 1
                moves, untried, copy, move, count, sums, key, opened_at = stack.pop()
                if rechecking == depth:
                    rechecking = None
                    credit[depth] -= 0 if rechecks_all else RECHECK_COST * (nodes - opened_at + 1)
                if not remember(key, below, nodes - opened_at, lists):
                    raise self.wrong_key(path + _path_of(stack, moves, untried))
                count += below[0]
                if sums is not None and below[1]:
                    add_counts(sums, below[1])
                if undo and depth:
                    undo(state, move)

        found.count, found.sums, found.nodes = count, sums or {}, nodes
        return self._finished(found, state, start)

    def _stopped(
        self, found: Walk, path: Path, stack: list[Level], moves: list[Any], untried: Any
    ) -> Walk:
        """Give a walk its cursor. The moves there must be those that another process will find,
        which reaches that node without `undo`."""
        found.cursor = _path_of(stack, moves, untried)
        if self.undo:
            without_undo = self.node(path + found.cursor[:-1]).moves
            if hashing.of_data(without_undo) != hashing.of_data(moves):
                raise InputError(f"{BAD_UNDO}, or not the order of a set or a dictionary in it")
        return found

    def _finished(self, found: Walk, state: Any, start: Any) -> Walk:
        if self.undo and hashing.of_data(state) != hashing.of_data(start):
            raise InputError(BAD_UNDO)
        return found

    @cached_property
    def undo(self) -> Step | None:
        """Return the user's `undo`, if `play` changes the state that it is given. Else it is
        useless."""
        root, undo = self.node(()), self.rules.hook("undo")
        if not (self.uses_undo and undo and root.moves):
            return None
        state = self.copier(root.state)()
        returned = self.rules.step("play")(state, root.moves[0])
        return undo if returned is None or returned is state else None

    def _value_of(self, state: Any) -> Any:
        value = self.rules.step("value")(state)
        if value is None or value != value:
            raise TypeError(f"a value must be a finite number, not {value}")
        return value


def _distance(value: Any, bound: Any) -> float:
    if abs(bound) == math.inf:
        return math.inf
    return abs(values.to_units(value, 1) - values.to_units(bound, 1))


def _path_of(stack: list[Level], moves: list[Any], untried: Any) -> Path:
    """Return the index of the move under way at each level. The stack's first level is no node."""
    levels = [*(level[:2] for level in stack), (moves, untried)][1:]
    return tuple(len(each) - length_hint(left) - 1 for each, left in levels)
