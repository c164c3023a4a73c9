"""`check-problem`: a problem must give the same answers however its work is cut."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice, product
from typing import Any, cast

from ..catalogue import loading, registry
from ..contract import counts
from ..contract.input_file import attach
from ..contract.problem import Experiment, Search
from ..contract.tree import Find
from ..errors import BrokenBoundError, InputError, WrongKeyError
from ..jobs.kinds import kind_of
from ..jobs.planning.plans import Plan
from ..jobs.planning.seeds import Seeds
from ..jobs.searching import serial
from ..jobs.searching.deadline import Deadline
from ..plugins.code import uncarried
from ..plugins.code.errors import with_place
from ..plugins.solution_hooks import SolutionHooks
from . import plugin_checks
from .checks import Check, agreement, skipped, verdict

WHOLE_SECONDS = 10
SLICES = (7, 100, 1000)
"""About how many slices each repetition of the search has."""
RUNS = 5


def check_problem(plan: Plan) -> list[Check]:
    problem = registry.to_run(*plan.spec.needs)
    checks: list[Check] = []
    try:
        # Rows are added one by one, so that those before an error are kept.
        if isinstance(problem, Experiment):
            checks.extend(_experiment(problem, plan))
        elif isinstance(problem, Search):
            checks.extend(_search(problem, plan))
    except _TooLarge:
        raise InputError(f"this takes over {WHOLE_SECONDS} s: check a smaller size") from None
    except BrokenBoundError as error:
        checks.append(verdict("bound", [str(error)], ""))
    except WrongKeyError as error:
        checks.append(verdict("memo_key", [str(error)], ""))
    except Exception as error:
        if not plan.spec.code:
            raise
        checks.append(verdict("no errors", [with_place(error)], ""))
    if plan.spec.code and loading.loaded:
        uncarried.allow([plan.spec.params, *(json.loads(each.data) for each in plan.instances)])
        if refusal := loading.loaded.uncarried_file():
            checks.append(verdict("files", [refusal], ""))
    return checks


class _TooLarge(Exception):
    pass


def _search(problem: Search, plan: Plan) -> Iterator[Check]:
    spec, params = plan.spec, plan.spec.params
    find = cast(Find, kind_of(spec).tree_spec().find)
    instance = next((each.data for each in plan.instances if not each.error), None)

    def whole(name: str) -> serial.SerialResult:
        tree = problem.tree(name, params, instance, find)
        with Deadline(WHOLE_SECONDS) as deadline:
            return serial.walk(tree, find, problem.by_instance, deadline.allowances())

    def figures(totals: serial.SerialResult, *, nodes: bool = False) -> dict[str, Any]:
        if find == "best":
            if totals.value is None:
                return {"value": False}
            return {"value": problem.describe(params, instance, None, totals.value)["bound"]}
        found: dict[str, Any] = {"count": totals.count, "solutions": sorted(totals.solutions)}
        if spec.is_weighted:
            found["weighted count"] = totals.weight
        if spec.counted_by:
            found[f"counts by {spec.counted_by}"] = counts.ascending(totals.counts_by)
        return found | ({"nodes": totals.nodes} if nodes and find != "first" else {})

    unsliced = whole(spec.tree)
    if not unsliced.finished:
        raise _TooLarge
    for slices in SLICES:
        rng, most = random.Random(slices), 2 * unsliced.nodes // slices
        tree = problem.tree(spec.tree, params, instance, find)
        sizes = (rng.randint(0, most) for _ in count())
        try:
            sliced = serial.solve(tree, find, by_instance=problem.by_instance, allowances=sizes)
        except IndexError:
            yield verdict(f"in {slices} slices", ["a path could not be played again"], "")
            continue
        has_fixed_nodes = not (tree.remembers_counts or tree.probes_itself)
        yield agreement(
            f"in {slices} slices",
            *(figures(each, nodes=has_fixed_nodes) for each in (sliced, unsliced)),
        )
    by_tree = {}
    for strategy in problem.strategies:
        with suppress(InputError):  # This strategy cannot do the job.
            by_tree[problem.choose(params, find, strategy)] = strategy
    for name, strategy in by_tree.items():
        if name != spec.tree and find != "first":
            other = whole(name)
            if other.finished:
                yield agreement(strategy, figures(other), figures(unsliced))
            else:
                yield skipped(strategy, f"it takes over {WHOLE_SECONDS} s")

    repeats = Counter(map(str, unsliced.solutions))
    faults = [f"{text} is reached by {times} paths" for text, times in repeats.items() if times > 1]
    check = verdict("no repeats", faults, f"{len(repeats):,} different solutions")
    if faults:
        check["detail"] += ". If a state only sums up its solution, check it with --find count"
    yield check
    try:
        found = unsliced.solutions
        judged = problem.check_many(params, found) or [
            problem.check(params, instance, it) for it in found
        ]
        faults = [f"{it}: {fault}" for it, fault in zip(found, judged, strict=True) if fault]
        yield verdict("checker", faults, f"it accepts all {len(unsliced.solutions):,}")
    except NotImplementedError:
        yield skipped("checker", "the problem has no is_valid")
    if isinstance(problem, SolutionHooks):
        yield from plugin_checks.checks(problem, plan, unsliced)


def _experiment(problem: Experiment, plan: Plan) -> Iterator[Check]:
    seeds = Seeds(plan.spec.seeds)
    some = [seeds.locate_run(number)[1] for number in range(1, 1 + min(RUNS, seeds.size))]
    for seed, instance in islice(product(some, plan.instances), RUNS):
        config = attach(json.loads(instance.data))
        whole = serial.run_to_end(problem, plan.spec.algorithm, config, seed)
        sliced = serial.run_to_end(
            problem, plan.spec.algorithm, config, seed, whole.evaluations // SLICES[0]
        )
        yield agreement(
            f"seed {seed} again, in slices",
            *(vars(each) | {"metrics": None} for each in (sliced, whole)),
        )
