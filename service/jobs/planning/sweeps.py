"""Sweeps of a search: a job for each value of a range or a list, as in `run queens 4-16`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from ...catalogue.registry import Found
from ...contract.input_file import InputFile
from ...contract.problem import Problem, Search
from ...errors import InputError
from ...inputs.files import MEGABYTE
from ...option_names import with_definitions
from .options import SearchOptions, read_files, split, takes_files
from .plans import Plan, plan_for
from .ranged_options import expand, is_ranged, kinds_of

MOST_JOBS = 1_000
MOST_MEGABYTES = 500
"""The limit on all of a sweep's input files, which each job stores for itself."""


def swept(problem: Problem, options: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """Return the options that are given a range or a list, each with its values."""
    if not isinstance(problem, Search):  # An experiment sweeps its settings within one job.
        return {}
    found = {name: _values(problem, name, given) for name, given in options.items()}
    return {name: values for name, values in found.items() if values is not None}


def plan_sweep(found: Found, options: Mapping[str, Any]) -> list[Plan]:
    """Plan a job for each combination of values. One bad value refuses them all."""
    sweeps = swept(found.problem, options)
    if not (size := math.prod(map(len, sweeps.values()))):
        raise InputError("an option has an empty list of values")
    if size > MOST_JOBS:
        raise InputError(f"a sweep is over the limit of {MOST_JOBS:,} jobs")
    shared = dict(options)
    for name, given in split(found.problem, options)[0].items():
        if sweeps and takes_files(found.problem, name) and name not in sweeps:
            shared[name] = read_files(given)
    plans, stored_bytes = [], 0
    for values in product(*sweeps.values()):
        chosen = dict(zip(sweeps, values, strict=True))
        try:
            plans.append(plan_for(found, shared | chosen))
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in with_definitions(chosen).items())
            raise InputError(f"at {place}: {error}" if place else str(error)) from None
        stored_bytes += sum(len(each.data) for each in plans[-1].files)
        if stored_bytes > MOST_MEGABYTES * MEGABYTE:
            raise InputError(f"these jobs' files are over the limit of {MOST_MEGABYTES} MB in all")
    return plans


def _values(problem: Search, name: str, given: Any) -> Sequence[Any] | None:
    """Return the values that an option is swept over, or None if it is given just one."""
    field = problem.options.model_fields.get(name)
    if field is None and name in SearchOptions.model_fields:
        return None
    if (own := problem.sweep(name, given)) is not None:
        return own
    if is_ranged(problem.options, name, given):
        return expand(problem.options, name, [given], MOST_JOBS)
    takes_one = not field or kinds_of(field.annotation) <= {int, float, str, bool, InputFile}
    if takes_one and isinstance(given, Iterable) and not isinstance(given, str | Mapping | bytes):
        return expand(problem.options, name, given, MOST_JOBS)
    return None
