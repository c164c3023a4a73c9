"""The rows of `check-problem` that test a user's optional hooks, and the order of their moves."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from ..catalogue import loading, registry
from ..contract.spans import Path
from ..contract.tree import NOTHING, Find, Solution
from ..credentials import without_secrets
from ..errors import BrokenBoundError, WrongKeyError
from ..jobs.code import move_order
from ..jobs.planning.plans import Plan
from ..jobs.searching import serial
from ..jobs.searching.job_tree import JobTree
from ..jobs.spec import Spec
from ..plugins.search import values
from ..plugins.search.adapter import PluginSearch
from ..plugins.search.plain_tree import PlainTree
from ..plugins.solution_hooks import SolutionHooks
from ..plugins.symmetry import freeze, thaw
from .checks import Check, agreement, skipped, verdict

MOST_NODES = 500_000
"""The largest tree that is checked. These checks run as plain Python, even if it is compiled."""
SHORTEST_RECOUNT_SECONDS = 5
LONGEST_RECOUNT_SECONDS = 60
KEY_SECONDS = 16
HASH_SEEDS = "0", "1", "2"
"""The seeds of the other processes. Python orders a set of strings by its process's seed."""


def checks(problem: SolutionHooks, plan: Plan, whole: serial.SerialResult) -> Iterator[Check]:
    is_whole = plan.spec.find == "all"
    yield from (skipped("hooks", refusal) for refusal in problem.misfits.values())
    yield verdict("other processes", _in_other_processes(plan), "they find the same moves")
    if "images" in problem.hooks and is_whole:
        fine = "all are found" if plan.spec.uses_key else f"{whole.distinct or 0:,} classes"
        yield verdict("images", _missing_images(problem, plan, whole.solutions), fine)
    if not isinstance(problem, PluginSearch):
        return
    if plan.spec.uses_key:
        yield _key(problem, plan.spec, KEY_SECONDS)
    too_large = f"the tree has over {MOST_NODES:,} nodes" if whole.nodes > MOST_NODES else None
    if "undo" in problem.hooks and is_whole:
        yield skipped("undo", too_large) if too_large else _undo(problem, plan, whole)
    if "value" not in problem.hooks:
        return
    if plan.spec.find != "best":
        yield skipped("value", "it is checked with --find best, and so is any bound")
    elif too_large:
        yield skipped("value", too_large)
    else:
        yield from _optimum(problem, plan)


def bound_for_recount(found: registry.Found, spec: Spec, cpu_seconds: float) -> Check | None:
    """Test a user's bound, by which a recount prunes too, for about as long as the job took.

    Return None for a job that has no such bound.
    """
    problem = found.problem
    if not (isinstance(problem, PluginSearch) and spec.find == "best" and "bound" in problem.hooks):
        return None
    seconds = min(max(cpu_seconds, SHORTEST_RECOUNT_SECONDS), LONGEST_RECOUNT_SECONDS)
    try:
        is_whole, nodes = problem.try_bound(spec.tree, spec.params, seconds)
    except BrokenBoundError as error:
        return verdict("bound", [str(error)], "")
    where = "the whole tree" if is_whole else "only a part of the tree"
    return verdict("bound", [], f"it holds in {where}, of {nodes:,} nodes")


def key_for_recount(found: registry.Found, spec: Spec, cpu_seconds: float) -> Check:
    """Test a user's memo key, which a recount trusts too, for about as long as the job took."""
    seconds = min(max(cpu_seconds, SHORTEST_RECOUNT_SECONDS), LONGEST_RECOUNT_SECONDS)
    return _key(cast(PluginSearch, found.problem), spec, seconds)


def _key(problem: PluginSearch, spec: Spec, seconds: float) -> Check:
    try:
        is_whole = problem.try_key(spec.tree, spec.params, cast(Find, spec.find), seconds)
    except WrongKeyError as error:
        return verdict("memo_key", [str(error)], "")
    where = "the whole tree" if is_whole else "some small subtrees"
    return verdict("memo_key", [], f"{where} without the key gave the same counts")


def _undo(problem: PluginSearch, plan: Plan, whole: serial.SerialResult) -> Check:
    uses_key = plan.spec.uses_key  # The nodes then vary.
    copying = PlainTree(problem.rules(plan.spec.params), "count", uses_key=uses_key)
    copying.uses_undo = False
    found = serial.solve(copying, "count")
    figures = ["count"] if uses_key else ["count", "nodes"]
    return agreement(
        "undo", *({key: vars(each)[key] for key in figures} for each in (whole, found))
    )


def _missing_images(problem: SolutionHooks, plan: Plan, solutions: list[Solution]) -> Iterator[str]:
    symmetry, found = problem.symmetry(plan.spec.params), set(map(freeze, solutions))
    for solution in solutions:
        for image in symmetry.class_of(solution) - found:
            yield f"{solution} has the image {thaw(image)}, which the search does not find"


def _optimum(problem: PluginSearch, plan: Plan) -> Iterator[Check]:
    """Check the bound and the optimum against a walk of the whole tree, which trusts no bound."""
    params = plan.spec.params
    tree, faults = PlainTree(problem.rules(params), "best"), list[str]()

    def shown(units: int | None) -> Any:
        if units is None or units == NOTHING:
            return None
        return values.from_units(units, tree.rules.sign)

    def best_in(path: Path) -> int:
        node, best = tree.node(path), NOTHING
        if node.solved:
            best = values.to_units(tree.rules.step("value")(node.state), tree.rules.sign)
        best = max([best, *(best_in((*path, move)) for move in range(len(node.moves)))])
        bound = tree.bound(path)
        is_beaten = bound is not None and bound < best
        if is_beaten and tree.bound_tests.is_broken(node.bound, shown(best)):
            faults.append(
                f"it is {shown(bound)} at {tree.state(path):.80}, which leads to {shown(best)}"
            )
        return best

    best = best_in(())
    if "bound" in problem.hooks:
        yield verdict("bound", faults[::-1], "no solution is better than a bound above it")
    if faults:
        return
    found = serial.solve(problem.tree(plan.spec.tree, params, None, "best"), "best")
    yield agreement("best", {"value": shown(found.value)}, {"value": shown(best)})


def _in_other_processes(plan: Plan) -> Iterator[str]:
    assert loading.loaded
    plain = Plan(
        replace(plan.spec, tree=registry.to_run(*plan.spec.needs).trees[0]), (), plan.files
    )
    paths = move_order.random_paths(job_tree := JobTree.of(plain))
    task = pickle.dumps((loading.loaded.location, sys.path, plain, paths))
    program = f"import {__name__} as checks; checks.print_moves_here()"
    for seed in HASH_SEEDS:
        done = subprocess.run(
            [sys.executable, "-P", "-c", program],
            input=task,
            capture_output=True,
            env=without_secrets() | {"PYTHONHASHSEED": seed},
        )
        if done.returncode:
            yield done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return
        if move_order.along(job_tree, paths).encode() not in done.stdout:
            yield "its moves differ there: sort any set of strings or objects before using it"
            return


def print_moves_here() -> None:
    """Print the hash of the moves along some paths, as one of those other processes."""
    location, search_path, plan, paths = pickle.load(sys.stdin.buffer)
    loading.load(location, search_path)
    with suppress(IndexError):  # A move is missing.
        print(move_order.along(JobTree.of(plan), paths))
