"""The tree of a constraint model. A node is some bounds on its output variables.

A first move is a value of the first variable. Each later move takes the lower or the upper half
of the values of the first variable that is not yet fixed. The solver searches a node's subtree in
its own way. If that takes too long it is killed, nothing is counted, and the node's children are
tried. Two subtrees differ in an output variable, so no solution is in both.
"""

import math
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from random import Random
from typing import NamedTuple

import numpy as np

from ...contract import clock
from ...contract.tree import (
    ABANDON,
    SLICE_OVER,
    Allowance,
    Block,
    Find,
    Path,
    Request,
    SubtreeResult,
    Tree,
    Weighted,
)
from ...contract.variables import NamedVariables, Variable, as_text
from ...errors import PartError
from ..outside.running import GivenUp
from . import solvers
from .flattening import OBJECTIVE, Flattened
from .flatzinc import IMPOSSIBLE, NAME, Bounds, FlatModel, Unknown
from .outputs import own_name
from .patience import GLANCE_GROWTH, Patience
from .solvers import Answer, Solver

MOST_FIRST_MOVES = 200
"""A first variable with more values has ranges of them as its first moves."""
OVERRUN_SECONDS = 3.0
"""So long after its slice, a try lets other processes have the work that follows it."""
ASSIGNED = re.compile(rf"^({NAME}) *= *(?:array[0-9]+d\([^\[]*)?".encode(), re.MULTILINE)
PUNCTUATION = bytes.maketrans(b"[](),;", b" " * 6)


class _Choice(NamedTuple):
    """An output variable by which the tree is divided."""

    unknown: Unknown
    values: Sequence[int]
    label: str
    variable: Variable

    def bounds(self) -> Bounds:
        return Bounds(self.unknown, self.values[0], self.values[-1])


class ModelTree(Tree):
    probes_itself = True

    def __init__(self, flat: Flattened, solver_id: str, find: Find, *, reverse: bool) -> None:
        self._flat, self._solver_id, self._find = flat, solver_id, find
        self._model = FlatModel(flat.flatzinc)
        self._names = {own_name(name): name for name in self._model.outputs}
        if flat.objective == OBJECTIVE and isinstance(objective := self._model.objective, Unknown):
            self._model.showing(objective)
            self._names[OBJECTIVE] = objective.name
        self._choices = self._in_order()[:: -1 if reverse else 1]
        self._glances: dict[Path, tuple[Answer, float]] = {}
        self._narrowed = lru_cache(256)(self._narrow)

    def moves(self, path: Path) -> Sequence[int]:
        if not path:
            return range(
                min(len(self._choices[0].values), MOST_FIRST_MOVES) if self._choices else 1
            )
        # Which solution the solver meets first depends on the division, so that must not vary.
        return () if self._find == "first" or self._is_fixed(path) else (0, 1)

    def label(self, path: Path) -> str:
        if not (narrowed := self._narrowed(path)):
            return "all"
        _, values, label, variable = narrowed[-1]
        ends = dict.fromkeys(as_text(variable.shown(each)) for each in (values[0], values[-1]))
        return f"{label}={'..'.join(ends)}"

    def meaning(self, path: Path) -> object:
        return [self.label((*path, move)) for move in self.moves(path)]

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        """Give the solver one try at a subtree. If that is too large, go on to its first child."""
        over_at = math.inf

        def gives_up() -> bool:
            nonlocal over_at
            if request.allowance[0] == SLICE_OVER:
                over_at = min(over_at, time.monotonic())
                if time.monotonic() - over_at > OVERRUN_SECONDS:
                    request.on_overrun()
            return bool(request.allowance[0] == ABANDON)

        try:
            seconds = self._patience.limit(len(path)) if self.moves(path) else None
            began = time.monotonic()
            answer = self._try(path, request.floor, seconds, gives_up)
        except GivenUp:
            return SubtreeResult(cursor=path)
        if seconds:
            self._patience.note(len(path), time.monotonic() - began, is_complete=answer.is_complete)
        result = SubtreeResult(
            nodes=answer.nodes, cursor=None if answer.is_complete else (*path, 0)
        )
        if self._find == "best" and answer.solutions:  # The last is the best, complete or not.
            (block,) = result.solutions = [self._parse(answer.solutions[-1:])]
            at = NamedVariables(self._flat.variables).places[str(self._flat.objective)].start
            result.count, result.value = 1, self._model.sense * int(block[0, at])
        elif answer.is_complete:
            result.count = len(answer.solutions)
            if request.room and (wanted := answer.solutions[: min(request.keep, request.limit)]):
                result.solutions = [self._parse(wanted)]
        return result

    def descend(self, first: Path, rng: Random, allowance: Allowance) -> list[Weighted] | None:
        """Glance at both children of a node. Count those that end, and go on in one of the rest."""
        found, weight, level = [], 1, [first]
        while True:
            large = []
            for path in level:
                try:
                    answer, seconds = self._glance(path, lambda: allowance[0] == ABANDON)
                except GivenUp:
                    return None
                if answer.is_complete:
                    subtree = SubtreeResult(len(answer.solutions), answer.nodes)
                    found.append(Weighted(weight, subtree, seconds))
                else:
                    large.append(path)
            if not large:
                return found
            weight, chosen = weight * len(large), rng.choice(large)
            level = [(*chosen, move) for move in self.moves(chosen)]

    def _glance(self, path: Path, gives_up: Callable[[], bool]) -> tuple[Answer, float]:
        """Try a subtree briefly. Its time leaves out the solver's start, which jobs seldom pay."""
        if path not in self._glances:
            seconds = self._patience.glance * GLANCE_GROWTH ** min(len(path), 60)
            began = clock.cpu_seconds()
            answer = self._try(path, None, seconds if self.moves(path) else None, gives_up)
            took = max(0.0, clock.cpu_seconds() - began - self._start[1])
            self._glances[path] = answer._replace(solutions=[b""] * len(answer.solutions)), took
        return self._glances[path]

    def _try(
        self, path: Path, floor: int | None, seconds: float | None, gives_up: Callable[[], bool]
    ) -> Answer:
        model, is_best = self._model, self._find == "best"
        bounds = [each.bounds() for each in self._narrowed(path)]
        more = "" if floor is None else self._better_than(floor)
        # Where all the output is fixed, one solution says all, however many ways lead to it.
        wants_one = self._find == "first" or (self._is_fixed(path) and self._fixes_everything)
        if is_best:
            wants_one = not isinstance(model.objective, Unknown)
        text = model.narrowed(bounds, optimize=is_best, more=more)
        return self._solver.solve(text, find_all=not wants_one, seconds=seconds, gives_up=gives_up)

    def _better_than(self, floor: int) -> str:
        objective, sense = self._model.objective, self._model.sense
        if not isinstance(objective, Unknown):
            return IMPOSSIBLE
        sides = (floor, objective.name) if sense > 0 else (objective.name, -floor)
        return f"constraint int_lt({sides[0]},{sides[1]});\n"

    @cached_property
    def _solver(self) -> Solver:
        return solvers.find(self._solver_id)

    @cached_property
    def _start(self) -> tuple[float, float]:
        """The wall time and the CPU time in which the solver reads the model and gives up."""
        text, times = self._model.narrowed((), more=IMPOSSIBLE), []
        for _ in range(2):  # The first also starts the guard of outside programs.
            began = time.monotonic(), clock.cpu_seconds()
            self._solver.solve(text, find_all=False, seconds=None, gives_up=lambda: False)
            times.append((time.monotonic() - began[0], clock.cpu_seconds() - began[1]))
        return min(times)

    @cached_property
    def _patience(self) -> Patience:
        return Patience(self._start[0])

    def _in_order(self) -> list[_Choice]:
        """List the choices: those of the search annotation in its order, and then the others."""
        choices: dict[str, _Choice] = {}
        for variable in self._flat.variables:
            if variable.name in self._names and variable.name != self._flat.objective:
                entries = self._model.outputs[self._names[variable.name]].entries
                for entry, label in zip(entries, variable.entry_names(), strict=True):
                    if isinstance(entry, Unknown) and (values := entry.values) and len(values) > 1:
                        choices.setdefault(entry.name, _Choice(entry, values, label, variable))
        names = dict.fromkeys([*self._model.searched(), *choices])
        return [choices[name] for name in names if name in choices]

    @cached_property
    def _fixes_everything(self) -> bool:
        """Whether no output variable is left open at a leaf, as one without bounds would be."""
        entries = (entry for each in self._model.outputs.values() for entry in each.entries)
        return all(isinstance(each, int) or each.values is not None for each in entries)

    def _is_fixed(self, path: Path) -> bool:
        narrowed = self._narrowed(path)
        return len(narrowed) == len(self._choices) and all(
            len(it.values) == 1 for it in narrowed[-1:]
        )

    def _narrow(self, path: Path) -> list[_Choice]:
        """Return the choices that a path has narrowed, each with the values that are left."""
        if not self._choices:
            return []
        first, parts = self._choices[0], len(self.moves(()))
        start, stop = (len(first.values) * at // parts for at in (path[0], path[0] + 1))
        narrowed = [first._replace(values=first.values[start:stop])]
        for move in path[1:]:
            is_fixed = len(narrowed[-1].values) == 1
            choice = self._choices[len(narrowed)] if is_fixed else narrowed.pop()
            half = len(choice.values) // 2
            narrowed.append(
                choice._replace(values=choice.values[half:] if move else choice.values[:half])
            )
        return narrowed

    def _parse(self, texts: list[bytes]) -> Block:
        """Read solutions as the solver has printed them, each with its lines in the same order."""
        outputs, text = self._model.outputs, b"".join(texts)
        printed = [each.decode() for each in ASSIGNED.findall(texts[0])]
        numbers = ASSIGNED.sub(b"", text).replace(b"true", b"1").replace(b"false", b"0")
        try:
            if ASSIGNED.findall(text) != ASSIGNED.findall(texts[0]) * len(texts):
                raise ValueError("their lines differ in their order")
            sizes = [len(outputs[name].entries) for name in printed]
            words = numbers.translate(PUNCTUATION).split()
            table = np.array(list(map(int, words)), np.int64).reshape(len(texts), sum(sizes))
            columns = dict(zip(printed, np.split(table, np.cumsum(sizes)[:-1], 1), strict=False))
            parts = [table[:, :0]]
            for variable in self._flat.variables:
                if name := self._names.get(variable.name):
                    parts.append(columns[name])
                else:  # An objective that flattening has fixed is not printed.
                    parts.append(np.full((len(texts), 1), self._model.objective, np.int64))
        except (KeyError, ValueError) as error:
            raise PartError(
                f"the solutions of {self._solver_id} cannot be read: {error}\n{texts[0]!r:.500}"
            ) from None
        return np.hstack(parts)
