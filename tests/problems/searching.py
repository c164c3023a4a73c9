"""Helpers that solve a search in this process, whole or cut at random."""

import random
from itertools import count

from vuelta.service.jobs.searching import serial


def build(problem, find="count", strategy="fast", **options):
    """Build the first instance's tree, and return it with the parameters and that instance."""
    given = problem.read(problem.options(**options))
    instance = given.instances[0].data if given.instances else None
    name = problem.choose(given.params, find, strategy)
    return problem.tree(name, given.params, instance, find), given.params, instance


def solve(problem, find="count", strategy="fast", *, cuts=None, most=200, **options):
    """Solve a problem and check every solution. `cuts` seeds allowances of up to `most` nodes."""
    tree, params, instance = build(problem, find, strategy, **options)
    rng = random.Random(cuts)
    allowances = None if cuts is None else (rng.randint(0, most) for _ in count())
    totals = serial.solve(tree, find, by_instance=problem.by_instance, allowances=allowances)
    for solution in totals.solutions:
        assert problem.check(params, instance, solution) is None
    return totals
