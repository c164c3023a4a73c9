"""Turning what a user asks for into a plan that can be stored. Bad input is refused here."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, product
from typing import Any, NamedTuple, cast

from pydantic import BaseModel, Field, ValidationError

from ..errors import InputError
from ..problems import registry
from ..problems.contract.problem import Experiment, Instance, Options, ParsedInput, Problem, Search
from ..problems.contract.spans import END
from ..problems.contract.tree import Find
from .kinds import kind_of
from .records import Remainder
from .seeds import Seeds
from .spec import KindName, Spec

DEFAULT_KEEP = 1_000_000
DEFAULT_SEEDS = "1-100"
MOST_SOLUTIONS = 10**18
MOST_RUNS = 10_000_000
MOST_CONFIGURATIONS = 100_000


class Plan(NamedTuple):
    spec: Spec
    instances: Sequence[Instance] = ()
    """The inputs of a batch, or the configurations of an experiment as JSON."""

    def first_pieces(self) -> list[Remainder]:
        """The branches shared out evenly among the pieces that the job starts with."""
        spec, kind = self.spec, kind_of(self.spec)
        branches, pieces = kind.branches(), min(spec.branches, kind.first_pieces)
        if not pieces:
            return []
        cuts = [spec.branches * piece // pieces for piece in range(pieces)]
        ends = [((branches[cut],), cut / spec.branches) for cut in cuts]
        pairs = pairwise([*ends, (END, 1.0)])
        return [Remainder(start, end, low, high) for (start, low), (end, high) in pairs]


class SearchOptions(Options):
    """What every search takes beside its own options."""

    find: Find | None = None
    strategy: str | None = None
    limit: int | None = Field(default=None, ge=1, le=MOST_SOLUTIONS)
    keep: int | None = Field(default=None, ge=0, le=MOST_SOLUTIONS)


def common_defaults(problem: Problem) -> dict[str, Any]:
    """The defaults of the options that are Vuelta's, and not the problem's own."""
    return {"seeds": DEFAULT_SEEDS} if isinstance(problem, Experiment) else {"keep": DEFAULT_KEEP}


def plan(name: str, options: Mapping[str, Any]) -> Plan:
    problem = registry.get(name)
    given = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in options.items()
        if value is not None
    }
    if isinstance(problem, Experiment):
        return _plan_experiment(problem, given)
    assert isinstance(problem, Search)
    common = {key: given.pop(key) for key in SearchOptions.model_fields if key in given}
    asked = validate(SearchOptions, common)
    return plan_search(problem, problem.read(validate(problem.options, given)), asked)


def plan_search(problem: Search, read: ParsedInput, asked: SearchOptions) -> Plan:
    stores = asked.limit is not None or asked.keep is not None
    find = asked.find or ("all" if stores else problem.finds[0])
    strategy = asked.strategy or problem.strategies[0]
    _require("find", find, problem.finds, problem)
    _require("strategy", strategy, problem.strategies, problem)
    if asked.keep is not None and find != "all":
        raise InputError(f"--keep goes with --find all, not with --find {find}")
    if asked.limit is not None and find == "best":
        raise InputError("--limit does not go with --find best")

    name = problem.choose(read.params, find, strategy)
    shape: dict[str, Any] = {"kind": KindName.INSTANCES, "branches": len(read.instances)}
    if not problem.by_instance:
        tree = problem.tree(name, read.params, None, find)
        moves = [[int(move), tree.label((move,))] for move in tree.moves(())]
        shape = {"kind": KindName.MOVES, "branches": len(moves), "first_moves": moves}
        shape |= {"group": tree.group, "impossible": tree.impossible}
    spec = Spec(
        problem=problem.name,
        params=read.params,
        tree=name,
        find=find,
        strategy=strategy,
        limit=asked.limit,
        keep=(DEFAULT_KEEP if asked.keep is None else asked.keep) if find == "all" else None,
        notes=read.notes,
        optimum_keys=list(problem.optimum_keys) if find == "best" else None,
        **shape,
    )
    return Plan(spec, read.instances)


def other_algorithm(plan: Plan, find: Find) -> Plan | None:
    """The same search by the fastest strategy that has another tree, for a recount.

    The job's own strategy may pick another tree for this `find`, as when `all` is recounted by
    `count`. That tree may share code with the job's, so it is taken only if there is no third.
    """
    spec = plan.spec
    problem = cast(Search, registry.get(spec.problem))
    read = ParsedInput(spec.params, plan.instances, spec.notes)
    same_strategy = problem.choose(spec.params, find, str(spec.strategy))
    for avoided in ({spec.tree, same_strategy}, {spec.tree}):
        for strategy in problem.strategies:
            with suppress(InputError):  # This strategy cannot do the job.
                if problem.choose(spec.params, find, strategy) not in avoided:
                    asked = SearchOptions(find=find, strategy=strategy, limit=spec.limit)
                    return plan_search(problem, read, asked)
    return None


def _plan_experiment(problem: Experiment, given: dict[str, Any]) -> Plan:
    seeds = Seeds.parse(given.pop("seeds", DEFAULT_SEEDS))
    sweeps = {setting: problem.sweep(setting, values) for setting, values in given.items()}
    size = math.prod(map(len, sweeps.values()))
    if not size:
        raise InputError("a setting has an empty list of values")
    if size > MOST_CONFIGURATIONS:
        raise InputError(f"{size:,} configurations are over the limit of {MOST_CONFIGURATIONS:,}")
    if size * seeds.size > MOST_RUNS:
        raise InputError(f"{size * seeds.size:,} runs are over the limit of {MOST_RUNS:,}")
    combinations = (dict(zip(sweeps, values, strict=True)) for values in product(*sweeps.values()))
    configs = dict.fromkeys(
        json.dumps(problem.configure(validate(problem.options, each))) for each in combinations
    )
    typed = {
        key: list(value) if isinstance(value, range) else value for key, value in given.items()
    }
    spec = Spec(
        problem=problem.name,
        kind=KindName.SEEDS,
        params={**typed, "seeds": str(seeds)},
        tree=problem.trees[0],
        branches=len(configs) * seeds.size,
        seeds=seeds.ranges,
    )
    return Plan(spec, [Instance(config) for config in configs])


def _require(option: str, value: str, offered: Sequence[str], problem: Search) -> None:
    if value not in offered:
        raise InputError(f"{problem.name} has no --{option} {value}: it has {', '.join(offered)}")


def validate(model: type[BaseModel], given: Mapping[str, Any]) -> Any:
    """The options as a model, or an `InputError` that names one thing wrong with them."""
    try:
        return model.model_validate(given)
    except ValidationError as errors:
        error = min(errors.errors(), key=lambda each: each["type"] != "extra_forbidden")
    option = error["loc"][0] if error["loc"] else "options"
    if cause := error.get("ctx", {}).get("error"):
        raise InputError(str(cause))
    if error["type"] == "missing":
        raise InputError(f"{option} is missing")
    if error["type"] == "extra_forbidden":
        raise InputError(f"there is no option {option}: there are {', '.join(model.model_fields)}")
    rule = error["msg"].removeprefix("Input ").partition(", unable")[0]
    raise InputError(f"{option} {rule}, not {error['input']!s:.60}")
