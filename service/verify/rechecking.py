"""The questions that `verify` puts to a job's problem.

Each function that takes `found` is sent through a `Handle`, so a plug-in answers in its own
process.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, cast

from ..catalogue.registry import Found
from ..contract.blocks import as_solution, block_of, shape_of
from ..contract.input_file import attach
from ..contract.problem import Experiment, Params, Search
from ..contract.tree import Find, Path, Request, Tree, allow
from ..errors import InputError
from ..estimates.forecasts import estimate
from ..jobs.kinds.base import Context
from ..jobs.planning.plans import Plan, plan_again, plan_by_other_tree
from ..jobs.records import Record, Tally
from ..jobs.results.encoding import encode, key_of_text
from ..jobs.spec import Spec
from ..stats import rescoring

MALFORMED = ValueError, TypeError, IndexError
"""What a problem's code may raise when it is given a damaged solution."""
NO_CHECKER = "no checker"


class StoredSolution(NamedTuple):
    sort_key: bytes
    text: str
    properties: str
    property_values: str | None
    is_integers: bool

    @classmethod
    def of(cls, row: Any, *, is_run: bool) -> "StoredSolution":
        is_integers = not (is_run and row.sort_key == key_of_text(row.solution))
        return cls(
            bytes(row.sort_key), row.solution, row.properties, row.property_values, is_integers
        )

    def parsed(self) -> Any:
        return as_solution(json.loads(self.text)) if self.is_integers else json.loads(self.text)


def fault_in(found: Found, stored: StoredSolution, context: Context) -> str | None:
    """Return the checker's complaint, or None if it has none, or NO_CHECKER."""
    try:
        return found.problem.check(*context, stored.parsed())
    except NotImplementedError:
        return NO_CHECKER
    except MALFORMED:
        return "it has not the form of a solution"


def faults_at_once(
    found: Found, stored: list[StoredSolution], params: Params
) -> list[str | None] | None:
    """Return the checker's complaint about each solution, if it has a way to check many at once."""
    try:
        solutions = [each.parsed() for each in stored]
    except MALFORMED:
        return None
    return cast(Search, found.problem).check_many(params, solutions)


def not_as_stored(
    found: Found, valid: list[StoredSolution], spec: Spec, params: Params, *, same_code: bool
) -> list[str]:
    """List the solutions whose rows differ when they are encoded again.

    A row's key was made from its solution, so it betrays a swap for another valid solution.
    Properties are compared only under the same code.
    """
    wrong = []
    pairs = ((each.parsed(), each) for each in valid if each.is_integers)
    for _, same_shape in groupby(pairs, lambda pair: shape_of(pair[0])):
        alike, stored = zip(*same_shape, strict=True)
        block = block_of(list(alike))
        again = encode(found.problem, params, block, shaped=spec.keys_have_shape).rows()
        for row, fresh in zip(stored, again, strict=True):
            same_values = row.property_values in (None, fresh.property_values)
            other_properties = same_code and not (
                row.properties == fresh.properties and same_values
            )
            if other_properties or (row.sort_key, row.text) != (fresh.sort_key, fresh.solution):
                wrong.append(row.text)
    return wrong


def optimum(found: Found, text: str, context: Context) -> Record | None:
    """Describe a stored best solution again, unless it is damaged."""
    try:
        return cast(Search, found.problem).describe(*context, json.loads(text), None)
    except MALFORMED:
        return None


def published(found: Found, params: Params) -> tuple[int, int | None] | None:
    return cast(Search, found.problem).published(params)


def plan_recount(found: Found, same: Plan, *, by_other_tree: bool = True) -> Plan:
    """Plan a job again, by another tree if there is one. One that found `all` is only counted."""
    spec = same.spec
    if spec.find is None:  # Another algorithm would give other runs, so they are repeated.
        return plan_again(found, same, is_recount=True)
    find = cast(Find, "count" if spec.find == "all" else spec.find)
    if by_other_tree and (plan := plan_by_other_tree(found, same, find)):
        return plan._replace(spec=replace(plan.spec, deepest=spec.deepest))
    if not found.fingerprint:
        raise InputError(f"{spec.problem} has no second algorithm for this job")
    counting = same._replace(spec=replace(spec, find=find, keep=None))
    plan = plan_again(found, counting, is_recount=True)  # A plug-in may have only one tree.
    return plan._replace(spec=replace(plan.spec, deepest=spec.deepest))


def cost_of(found: Found, plan: Plan, seconds: float) -> Record:
    return estimate(plan, seconds)


def in_common(found: Found, trees: set[str]) -> tuple[bool, list[str]]:
    """Tell whether these trees run one kernel, and list the lesser code that they share."""
    problem = cast(Search, found.problem)
    shared = [what for what, users in problem.shared_code if trees <= set(users)]
    return any(trees <= set(group) for group in problem.same_kernel), shared


def moves(found: Found, spec: Spec, instance: str | None, path: Path) -> Sequence[int]:
    return _tree(found, spec, instance).moves(path)


def tally_of_node(found: Found, spec: Spec, instance: str | None, path: Path) -> Tally:
    """Return what one node adds to a tally, without those below it."""
    if (tree := _tree(found, spec, instance)).solution(path) is None:
        return Tally()
    if not spec.code:  # A built-in tree may count all that is below a node in one step.
        return Tally(1)
    own = tree.explore_afresh(path, Request(allow(0)))
    return Tally(own.count, own.symmetric, weight=own.weight, counts_by=own.counts_by)


def _tree(found: Found, spec: Spec, instance: str | None) -> Tree:
    return _built_tree(found.problem, spec.tree, json.dumps(spec.params), instance, spec.find)


@lru_cache(1)
def _built_tree(problem: Search, name: str, params: str, instance: str | None, find: Find) -> Tree:
    tree = problem.tree(name, json.loads(params), instance, find)
    tree.deepest = None  # The job has been there, under its own limit or under none.
    return tree


def review_run(found: Found, run: Record) -> tuple[bool, bool | None]:
    """Tell whether the checker disagrees about a run's success, and whether it scores as stored.

    The second answer is None if the problem has no fitness function.
    """
    problem, config = cast(Experiment, found.problem), attach(run["config"])
    is_misjudged = False
    if run["solved"] is not None:
        try:
            is_misjudged = run["solved"] != (problem.check(config, None, run["best"]) is None)
        except NotImplementedError:  # Format 1 fixed no code, so the checker may be gone.
            is_misjudged = True
    again = problem.rescore_run(config, run["best"])
    return is_misjudged, None if again is None else rescoring.is_as_stored(again, run)
