"""`check-problem`: a problem must give the same answers however its work is cut."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice, product
from typing import Any, cast

from ..errors import InputError
from ..jobs import serial
from ..jobs.deadline import Deadline
from ..jobs.plans import Plan
from ..jobs.seeds import Seeds
from ..problems import registry
from ..problems.contract.problem import Experiment, Params, Run, Search
from ..problems.contract.tree import UNLIMITED, Find, allow
from .checks import Check, agreement, skipped, verdict

WHOLE_SECONDS = 10
SLICES = (7, 100, 1000)
"""The search is repeated in about so many slices."""
RUNS = 5


def check_problem(plan: Plan) -> list[Check]:
    problem = registry.get(plan.spec.problem)
    if isinstance(problem, Experiment):
        return list(_experiment(problem, plan))
    return list(_search(cast(Search, problem), plan))


def _search(problem: Search, plan: Plan) -> Iterator[Check]:
    spec, params = plan.spec, plan.spec.params
    find = cast(Find, spec.find)
    instance = next((each.data for each in plan.instances if not each.error), None)

    def whole(name: str) -> serial.SerialResult:
        tree = problem.tree(name, params, instance, find)
        with Deadline(WHOLE_SECONDS) as deadline:
            return serial.walk(tree, find, problem.by_instance, deadline.allowances())

    unsliced = whole(spec.tree)
    if not unsliced.finished:
        raise InputError(f"this takes over {WHOLE_SECONDS} s: check a smaller size")
    for slices in SLICES:
        rng, most = random.Random(slices), 2 * unsliced.nodes // slices
        tree = problem.tree(spec.tree, params, instance, find)
        sizes = (rng.randint(0, most) for _ in count())
        try:
            sliced = serial.solve(tree, find, by_instance=problem.by_instance, allowances=sizes)
        except IndexError:
            yield verdict(f"in {slices} slices", ["a path could not be played again"], "")
            continue
        yield agreement(
            f"in {slices} slices",
            _figures(sliced, find, nodes=True),
            _figures(unsliced, find, nodes=True),
        )
    for strategy in problem.strategies:
        if (name := problem.choose(params, find, strategy)) != spec.tree and find != "first":
            other = whole(name)
            if other.finished:
                yield agreement(strategy, _figures(other, find), _figures(unsliced, find))
            else:
                yield skipped(strategy, f"it takes over {WHOLE_SECONDS} s")

    repeats = Counter(map(str, unsliced.solutions))
    faults = [f"{text} is reached by {times} paths" for text, times in repeats.items() if times > 1]
    yield verdict("no repeats", faults, f"{len(repeats):,} different solutions")
    try:
        judged = ((each, problem.check(params, instance, each)) for each in unsliced.solutions)
        faults = [f"{solution}: {fault}" for solution, fault in judged if fault]
        yield verdict("checker", faults, f"it accepts all {len(unsliced.solutions):,}")
    except NotImplementedError:
        yield skipped("checker", "the problem has no is_valid")


def _figures(totals: serial.SerialResult, find: Find, *, nodes: bool = False) -> dict[str, Any]:
    if find == "best":
        return {"value": totals.value}
    figures: dict[str, Any] = {"count": totals.count, "solutions": sorted(totals.solutions)}
    return figures | ({"nodes": totals.nodes} if nodes and find != "first" else {})


def _experiment(problem: Experiment, plan: Plan) -> Iterator[Check]:
    seeds = Seeds(plan.spec.seeds)
    some = [seeds.locate_run(number)[1] for number in range(1, 1 + min(RUNS, seeds.size))]
    for seed, instance in islice(product(some, plan.instances), RUNS):
        config = json.loads(instance.data)
        whole = _run(problem, plan.spec.tree, config, seed, UNLIMITED)
        sliced = _run(problem, plan.spec.tree, config, seed, whole.evaluations // SLICES[0])
        yield agreement(f"seed {seed} again, in slices", vars(sliced), vars(whole))


def _run(problem: Experiment, algorithm: str, config: Params, seed: int, evaluations: int) -> Run:
    checkpoint = None
    while not isinstance(
        outcome := problem.run(algorithm, config, seed, checkpoint, allow(evaluations)), Run
    ):
        checkpoint = json.loads(json.dumps(outcome))
    return outcome
