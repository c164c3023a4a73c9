"""The quick form of `check-problem`, which every submission of a plug-in's search passes through.

It looks only for faults that would give a wrong result in silence. An error, a crash or a hang is
no verdict: the job will meet it too, and report it. So the user's code runs in a fork, which is
killed when its time is up.
"""

import os
import select
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from typing import NamedTuple, NoReturn, cast

from ..catalogue import loading, registry
from ..contract import clock, spans
from ..contract.counts import CountsBy, add_counts
from ..contract.tree import Find, Path, Request, Solution, Tree, allow
from ..errors import BrokenBoundError, InputError, WrongKeyError
from ..jobs.kinds import kind_of
from ..jobs.planning.plans import Plan, hash_of_first_moves
from ..jobs.spec import Spec
from ..plugins.search.adapter import PluginSearch
from ..plugins.search.backtracking import Backtracking

SECONDS = 0.4
WORKING_SHARE = 0.8
"""The share of SECONDS for which the fork plans, so that it can still tell its last finding."""
SHORTEST_TURN_SECONDS = 0.03
NODES = 100, 1000
"""The lengths at which the search's start is compared. Slow code may not get to the second."""
SLICES = 1, 2, 7, 30, 200
LONGEST_MESSAGE = 2000


def refuse_faulty(plans: Sequence[Plan]) -> None:
    """Refuse the plans of one submission if a short search shows a fault in their problem."""
    problem = registry.to_run(*plans[0].spec.needs)
    if not isinstance(problem, PluginSearch):
        return
    reading, writing = os.pipe()
    if not (fork := os.fork()):
        _check_and_exit(problem, [plan.spec for plan in plans], writing)
    try:
        os.close(writing)
        waiting = select.poll()
        waiting.register(reading, select.POLLIN)
        fault = os.read(reading, LONGEST_MESSAGE) if waiting.poll(1000 * SECONDS) else b""
    finally:
        os.close(reading)
        os.kill(fork, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):  # It has started nothing.
            os.killpg(fork, signal.SIGKILL)
        os.waitpid(fork, 0)
    if fault:
        raise InputError(fault.decode(errors="replace"))


def _check_and_exit(problem: PluginSearch, specs: list[Spec], pipe: int) -> NoReturn:
    try:
        os.setsid()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, 2 * SECONDS)  # In case the submitter is killed.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        if fault := next(_faults(problem, specs), None):
            os.write(pipe, fault.encode(errors="replace")[:LONGEST_MESSAGE])
    finally:
        os._exit(0)


def _faults(problem: PluginSearch, specs: list[Spec]) -> Iterator[str]:
    end = clock.wall_seconds() + WORKING_SHARE * SECONDS
    for done, spec in enumerate(specs):
        options = ", ".join(f"{name}={value!s:.40}" for name, value in spec.params.items())
        place = f" at {options}" if options else ""
        turn = max((end - clock.wall_seconds()) / (len(specs) - done), SHORTEST_TURN_SECONDS)
        until = clock.wall_seconds() + turn
        with suppress(Exception):
            for fault in _faults_of(problem, spec, until):
                yield f"{spec.problem} fails its check{place}: {fault}"
        if loading.loaded and (refusal := loading.loaded.uncarried_file()):
            yield refusal


def _faults_of(problem: PluginSearch, spec: Spec, until: float) -> Iterator[str]:
    find, own = cast(Find, kind_of(spec).tree_spec().find), spec.tree
    seconds = WORKING_SHARE * (until - clock.wall_seconds())
    try:
        if find == "best" and "bound" in problem.hooks:
            problem.try_bound(own, spec.params, seconds)
        if spec.uses_key:
            problem.try_key(own, spec.params, find, seconds)
    except (BrokenBoundError, WrongKeyError) as error:
        yield str(error)
    if find == "best":  # Its kernel does not count, and there is no time to compile one that does.
        find, own = "first", problem.trees[0]
    has_checker = problem.definition.is_valid is not Backtracking.is_valid
    for nodes in NODES:
        first, second = (
            problem.tree(name, spec.params, None, find) for name in (own, problem.trees[0])
        )
        whole = _start_of(first, nodes, [nodes], has_checker)
        try:
            sliced = _start_of(second, nodes, SLICES, has_checker)
        except IndexError:  # A path could not be played again.
            sliced = None
        if whole != sliced:
            both = "" if own == problem.trees[0] else ", compiled or not"
            yield (
                f"two searches of its first {nodes:,} nodes differ. Its methods must give the same"
                f" for the same state, in the same order{both}, and `undo` must restore all of it"
            )
        for solution in whole.solutions:
            if problem.check(spec.params, None, solution):
                yield f"the search finds {solution!s:.200}, which is_valid rejects"
        if whole.next == spans.END or clock.wall_seconds() >= until:
            return


class _Start(NamedTuple):
    found: int
    nodes: int
    next: Path
    solutions: list[Solution]
    first_moves: str
    weight: int
    counts_by: CountsBy


def _start_of(tree: Tree, most: int, sizes: Sequence[int], keeps_solutions: bool) -> _Start:
    """Search the first `most` nodes of a tree, in slices of these sizes, and without a memo."""
    tree.group = None
    found, nodes, weight, counts_by, solutions = 0, 0, 0, CountsBy(), list[Solution]()
    path = next(((move,) for move in tree.moves(())), spans.END)
    for size in cycle(sizes):
        if path == spans.END or nodes >= most:
            break
        room = most if keeps_solutions else 0
        result = tree.explore_afresh(path, Request(allow(min(size, most - nodes)), room))
        found, nodes = found + result.count, nodes + result.nodes
        weight += result.weight or 0
        add_counts(counts_by, result.counts_by or {})
        solutions += [each for block in result.solutions for each in block.tolist()]
        path = spans.following(tree.moves, path) if result.cursor is None else result.cursor
    return _Start(found, nodes, path, solutions, hash_of_first_moves(tree), weight, counts_by)
