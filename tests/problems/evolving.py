"""Helpers that run one seed of an experiment, whole or in slices."""

import json

from vuelta.service.contract.problem import Run
from vuelta.service.contract.tree import allow


def configure(problem, **settings):
    return problem.configure(problem.options(**settings))


def run_whole(problem, config, seed):
    return problem.run(problem.trees[0], config, seed, None, allow())


def run_sliced(problem, config, seed, allowances):
    """Run each slice from stored text, as a worker does. Return the run and its slices."""
    config, checkpoint = json.loads(json.dumps(config)), None
    for slices, allowance in enumerate(allowances, 1):
        outcome = problem.run(problem.trees[0], config, seed, checkpoint, allow(allowance))
        if isinstance(outcome, Run):
            return outcome, slices
        checkpoint = json.loads(json.dumps(outcome, allow_nan=False))
    raise AssertionError("the allowances ran out before the run did")
