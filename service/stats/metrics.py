"""Judging runs by a metric, or by a cost such as CPU time, in place of their fitness."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ..contract.fitness import LARGEST_EXACT
from ..errors import InputError
from .reading import COSTS
from .run_sets import RunSet

MOST_LISTED = 30


def is_minimizing(minimize: bool | None, maximize: bool | None, what: str) -> bool:
    """Read the user's word on the direction of `what`, which is never guessed."""
    if maximize is None and minimize is not None:
        return minimize
    if maximize is not None and minimize != maximize:
        return not maximize
    raise InputError(
        f"say whether a lower or a higher {what} is better: either --minimize or --maximize"
    )


def _known_costs(run_set: RunSet) -> list[str]:
    unknown = {name for job, _ in run_set.sources for name in job.kind.unknown_figures()}
    return [name for name in COSTS if name not in unknown]


def names_in(run_set: RunSet) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(filter(None, run_set.runs["metrics"]))))


def values_of(run_set: RunSet, name: str) -> list[Any]:
    """List a metric's value in each run, with None where that is unknown."""
    return [each.get(name) if each else None for each in run_set.runs["metrics"].tolist()]


def judged_by(run_sets: Sequence[RunSet], metric: str, *, minimize: bool) -> list[RunSet]:
    """Return the run sets with this metric as their fitness."""
    if metric.casefold() == "fitness" and not any(metric in names_in(each) for each in run_sets):
        raise InputError("to judge by the fitness, leave --metric out")
    judged = [_with_metric(each, metric, minimize=minimize) for each in run_sets]
    lacking = [each for each in judged if each.unknown and not len(each.fitness)]
    is_anywhere = any(len(each.fitness) for each in judged)
    # Ranking a whole configuration last for a number that it never reports would mislead.
    for each in (it for it in lacking if not (it.provisional and is_anywhere)):
        job = each.sources[0][0]
        names = [*names_in(each), *_known_costs(each)]
        if not _name_among(names, metric):
            listed = ", ".join(names[:MOST_LISTED]) or "none"
            raise InputError(
                f"a configuration of job {job.id} has runs without a metric {metric}: they have"
                f" {listed}"
            )
    return judged


def _with_metric(run_set: RunSet, metric: str, *, minimize: bool) -> RunSet:
    runs, job = run_set.runs.copy(), run_set.sources[0][0]
    runs["best_fitness"], runs["exact_fitness"] = np.nan, None
    values = []
    if name := _name_among(names_in(run_set), metric):
        values = values_of(run_set, name)
    elif name := _name_among(_known_costs(run_set), metric):
        values = runs[name].tolist()
    if str in set(map(type, values)):
        raise InputError(f"the metric {name} of job {job.id} is text, so no run is better by it")
    if values:
        runs["best_fitness"] = np.array(values, float)
    for at in np.flatnonzero(np.abs(runs["best_fitness"]) >= LARGEST_EXACT):
        runs["exact_fitness"][at] = values[at] if type(values[at]) is int else None
    return replace(run_set, runs=runs, minimize=minimize, metric=metric)


def _name_among(names: Iterable[str], wanted: str) -> str | None:
    """Find a name, in any letter case unless that is all that tells two apart."""
    alike = [each for each in names if each.casefold() == wanted.casefold()]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None
