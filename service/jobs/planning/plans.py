"""Planning one job: a search, an estimate or an experiment."""

import json
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product
from typing import Any, NamedTuple, cast

from pydantic_core import to_jsonable_python

from ...catalogue.registry import Found
from ...contract.input_file import FileContent, InputFile, attach, contents_in, reference
from ...contract.problem import Experiment, Instance, Params, ParsedInput, Search
from ...contract.spans import END
from ...contract.tree import NOTHING, Find, Tree
from ...errors import InputError
from ...inputs.durations import budget_seconds
from ...option_names import our_name, prefixed
from ...plugins.code.code import Code
from ..kinds import kind_of
from ..records import Remainder
from ..spec import DEFAULT_KEEP, ESTIMATE, KindName, Spec
from .options import (
    DEFAULT_PRECISION,
    DEFAULT_SEED,
    DEFAULT_SEEDS,
    SearchOptions,
    instance_settings,
    read_files,
    split,
    takes_files,
    validate,
)
from .ranged_options import is_default, takes_default, values_of_setting
from .seeds import Seeds
from .spot_checks import PlannedPiece

MOST_RUNS = 10_000_000
MOST_CONFIGURATIONS = 100_000
UNSEEN_PARTS = (
    "Each sample is one part. A few parts that are far larger than the rest may go unseen."
)

log = logging.getLogger("vuelta")


class Plan(NamedTuple):
    """A job that is ready to be stored."""

    spec: Spec
    instances: Sequence[Instance] = ()
    """The inputs of a batch, or the configurations of an experiment as JSON."""
    files: Sequence[FileContent] = ()
    bounds: Sequence[list[Any] | None] = ()
    """Under `best`, the bound of each first move, as in `Remainder.bound`."""
    pieces: Sequence[PlannedPiece] = ()
    """The pieces of a spot check, which take the place of `first_pieces`."""
    max_cpu: float | None = None
    code: Code | None = None
    """A plug-in's code, to be stored with the job. Whoever stores such a plan signs it."""
    processes: int | None = None
    """How many processes will surely start on the job. An experiment gets a piece for each."""

    def with_files(self, contents: Iterable[FileContent]) -> "Plan":
        files = list(dict.fromkeys([*self.files, *contents]))
        return self._replace(spec=replace(self.spec, has_files=bool(files)), files=files)

    def with_source(self, **facts: Any) -> "Plan":
        return self._replace(spec=replace(self.spec, source=(self.spec.source or {}) | facts))

    def page(self, number: int) -> Sequence[Instance]:
        """Return the instance of this number as a page, so that a plan can serve as a
        `FetchPage`."""
        return self.instances[number - 1 : number]

    def first_pieces(self) -> list[Remainder]:
        """Share the branches out evenly among the pieces that the job starts with."""
        spec, kind = self.spec, kind_of(self.spec)
        if kind.works_in_rounds:
            return kind.more_work([])
        wanted = self.processes if kind.seeded and self.processes else kind.first_pieces
        branches, size = kind.branches(), spec.branches
        pieces = min(size, wanted)
        cuts = [size * piece // pieces for piece in range(pieces)]
        found = []
        for first, stop in pairwise([*cuts, size]):
            end = (branches[stop],) if stop < size else END
            bounds, bound = self.bounds[first:stop], None
            if bounds and all(bounds):
                bound = max(filter(None, bounds), key=lambda each: each[0])
            found.append(Remainder((branches[first],), end, first / size, stop / size, bound))
        return found


def plan_for(found: Found, options: Mapping[str, Any], *, like: Spec | None = None) -> Plan:
    """Plan one job.

    One that is `like` a stored job, as a recount is, keeps that job's algorithm, and its definition
    is not reviewed again.
    """
    problem = found.problem
    own, ours = split(problem, options)
    max_cpu = budget_seconds(ours.pop("max_cpu", None))
    if isinstance(problem, Experiment):
        if not like:
            problem.review_definition()
        algorithm = like.algorithm if like else problem.trees[0]
        planned = _plan_experiment(found, algorithm, own, ours.get("seeds", DEFAULT_SEEDS))
        first = attach(json.loads(planned.instances[0].data))
        for warning in () if like else problem.review_submission(first):
            log.warning("%s: %s", problem.name, warning)
    else:
        asked, typed = validate(SearchOptions, ours), validate(problem.options, own)
        search = cast(Search, problem)
        read = search.read(typed)
        if read.find and asked.leaves_find_open:
            asked.find = read.find
        if not like:
            search.review_definition(read.params, asked.find_in(search))
        planned = plan_search(found, read, asked)
        planned = planned.with_files(contents_in(typed.model_dump()))
    return planned._replace(max_cpu=max_cpu)


def plan_again(found: Found, old: Plan, *, is_recount: bool = False) -> Plan:
    """Plan a stored job again, by the code that was `found`."""
    spec = old.spec
    if not found.fingerprint:
        return old
    asked = {name: getattr(spec, name) for name in SearchOptions.model_fields}
    ours = {prefixed(name): value for name, value in asked.items() if value is not False}
    again = plan_for(found, spec.params | ours, like=spec if is_recount else None)
    return again._replace(spec=replace(again.spec, keep_was_given=spec.keep_was_given))


def plan_search(
    found: Found, read: ParsedInput, asked: SearchOptions, *, to_sample: bool = False
) -> Plan:
    """Plan a search of parsed input. `to_sample` picks the tree that suits an estimate."""
    problem = cast(Search, found.problem)
    if asked.find_in(problem) == ESTIMATE:
        return _plan_estimate(found, read, asked)
    find = cast(Find, asked.find_in(problem))
    strategy = asked.strategy or problem.strategies[0]
    _require("find", find, problem.finds, problem)
    _require("strategy", strategy, problem.strategies, problem)
    if asked.keep is not None and find != "all":
        raise InputError(f"--keep goes with --find all, not with --find {find}")
    if asked.limit is not None and find == "best":
        raise InputError("--limit does not go with --find best")

    name = (
        problem.choose_to_sample(read.params, strategy)
        if to_sample
        else problem.choose(read.params, find, strategy)
    )
    shape: dict[str, Any] = {"kind": KindName.INSTANCES, "branches": len(read.instances)}
    bounds = []
    if not problem.by_instance:
        tree = problem.tree(name, read.params, None, find)
        moves = [[int(move), tree.label((move,))] for move in tree.moves(())]
        shape = {"kind": KindName.MOVES, "branches": len(moves), "first_moves": moves}
        shape |= {"group": None if asked.no_distinct else tree.group, "impossible": tree.impossible}
        shape |= {"counted_by": tree.counted_by, "is_weighted": tree.is_weighted}
        shape |= {"part_order": tree.part_order}
        shape |= {"deepest": tree.deepest, "uses_key": name in problem.trees_with_key}
        shape |= {"first_moves_digest": hash_of_first_moves(tree) if found.fingerprint else None}
        if find == "best":
            tops = (tree.bound((move,)) for move in tree.moves(()))
            bounds = [shown_bound(problem, read.params, None, [each]) for each in tops]
    option_file = problem.option_file(read.params)
    spec = Spec(
        problem=problem.name,
        params=read.params,
        tree=name,
        find=find,
        strategy=strategy,
        limit=asked.limit,
        keep=(DEFAULT_KEEP if asked.keep is None else asked.keep) if find == "all" else None,
        keep_was_given=asked.keep is not None,
        no_distinct=asked.no_distinct,
        notes=[*read.notes, f"In this job, {read.rounding}."] if read.rounding else read.notes,
        is_rounded=bool(read.rounding),
        optimum_keys=list(problem.optimum_keys) if find == "best" else None,
        code=found.fingerprint,
        option_file=option_file.hash if option_file else None,
        variables=to_jsonable_python(problem.variables(read.params)),
        **shape,
    )
    return Plan(spec, read.instances, bounds=bounds).with_files(filter(None, [option_file]))


def _plan_estimate(found: Found, read: ParsedInput, asked: SearchOptions) -> Plan:
    if asked.find is None and asked.precision is None:
        raise InputError("--seed goes with --find estimate: no other search is random")
    if asked.find not in (None, ESTIMATE):
        raise InputError(
            f"--precision and --seed go with --find estimate, not with --find {asked.find}"
        )
    if asked.limit is not None or asked.keep is not None:
        raise InputError("--limit and --keep do not go with --find estimate")
    problem = cast(Search, found.problem)
    to_count = SearchOptions(find="count", strategy=asked.strategy, no_distinct=asked.no_distinct)
    counting = plan_search(found, read, to_count, to_sample=True)
    is_fastest = counting.spec.strategy == problem.strategies[0]
    own = problem.count_sampler(read.params) if is_fastest else None
    group = own.group if own else counting.spec.group
    caveats = [UNSEEN_PARTS] if counting.spec.part_order else []
    spec = replace(
        counting.spec,
        find=ESTIMATE,
        group=None if asked.no_distinct or counting.spec.is_weighted else group,
        counted_by=None,
        notes=[*counting.spec.notes, *caveats],
        precision=asked.precision or DEFAULT_PRECISION,
        seed=DEFAULT_SEED if asked.seed is None else asked.seed,
    )
    return counting._replace(spec=spec)


def has_same_options(found: Found, spec: Spec) -> bool:
    """Tell whether this code numbers an exact cover's options as the job's stored file does."""
    if not spec.option_file:
        return True
    problem = found.problem
    file = problem.option_file(spec.params) if isinstance(problem, Search) else None
    return file is not None and file.hash == spec.option_file


def require_same_options(found: Found, spec: Spec) -> None:
    if not has_same_options(found, spec):
        raise InputError(
            f"{spec.problem} now gives other items or options than when the job was submitted."
            " Undo the edit, or start again, as with `resume --restart`. They must depend on the"
            " parameters alone: take any file as an InputFile"
        )


def hash_of_first_moves(tree: Tree) -> str:
    """Hash what a tree's first moves mean, so that other processes can compare theirs."""
    from ...plugins.code import hashing

    return hashing.of_data(tree.meaning(()))


def shown_bound(
    problem: Search, params: Params, instance: str | None, bounds: Iterable[int | None]
) -> list[Any] | None:
    """Return the highest of some subtrees' bounds, or None if any of them lacks one."""
    known = [each for each in bounds if each != NOTHING]
    if None in known:
        return None
    highest = int(max(cast(list[int], known), default=NOTHING))
    shown = problem.describe(params, instance, None, highest)["bound"] if known else None
    return [highest, shown]


def plan_by_other_tree(found: Found, plan: Plan, find: Find) -> Plan | None:
    """Plan the same search by the fastest strategy that has another tree, for a recount.

    The job's own strategy may pick another tree for this `find`, as when `all` is recounted by
    `count`. That tree may share code with the job's, so it is taken only if there is no third.
    A tree that trusts a memo key is never taken.
    """
    spec, problem = plan.spec, cast(Search, found.problem)
    read = ParsedInput(spec.params, plan.instances, spec.notes)
    same_strategy = problem.choose(spec.params, find, str(spec.strategy))
    for avoided in ({spec.tree, same_strategy}, {spec.tree}):
        for strategy in problem.strategies:
            with suppress(InputError):  # This strategy cannot do the job.
                if problem.choose(spec.params, find, strategy) not in {
                    *avoided,
                    *problem.trees_with_key,
                }:
                    asked = SearchOptions(
                        find=find, strategy=strategy, limit=spec.limit, no_distinct=spec.no_distinct
                    )
                    return plan_search(found, read, asked).with_files(plan.files)
    return None


def _plan_experiment(found: Found, algorithm: str, given: dict[str, Any], seeds_given: Any) -> Plan:
    problem, seeds = cast(Experiment, found.problem), Seeds.parse(seeds_given)
    sweeps = {
        setting: values_of_setting(problem, setting, values, MOST_CONFIGURATIONS)
        for setting, values in given.items()
    }
    for setting in (each for each in sweeps if takes_files(problem, each)):
        sweeps[setting] = files = read_files(sweeps[setting])
        given[setting] = to_jsonable_python(
            files if len(files) != 1 else files[0], fallback=reference
        )
    size = math.prod(map(len, sweeps.values()))
    if not size:
        raise InputError("a setting has an empty list of values")
    if size > MOST_CONFIGURATIONS:
        raise InputError(f"{size:,} configurations are over the limit of {MOST_CONFIGURATIONS:,}")
    if size * seeds.size > MOST_RUNS:
        raise InputError(f"{size * seeds.size:,} runs are over the limit of {MOST_RUNS:,}")
    configs, defaulted = _configurations(problem, sweeps)
    typed = to_jsonable_python(given, fallback=_as_plain)
    traits = problem.run_traits(algorithm)
    spec = Spec(
        problem=problem.name,
        kind=KindName.SEEDS,
        params={**typed, our_name("seeds", problem.options.model_fields): str(seeds)},
        tree=algorithm,
        branches=len(configs) * seeds.size,
        seeds=seeds.ranges,
        code=found.fingerprint,
        minimize=traits.minimize,
        has_checker=traits.has_checker,
        instance_settings=instance_settings(problem),
        defaulted=defaulted,
    )
    return Plan(spec, [Instance(config) for config in configs]).with_files(contents_in(sweeps))


def _configurations(
    problem: Experiment, sweeps: Mapping[str, Sequence[Any]]
) -> tuple[list[str], dict[str, list[int]]]:
    """Return the different configurations as JSON, and the value of `Spec.defaulted`."""
    configs, defaulted = dict[str, None](), dict[str, list[int]]()
    may_default = [name for name in sweeps if takes_default(problem.options, name)]
    for values in product(*sweeps.values()):
        chosen = dict(zip(sweeps, values, strict=True))
        unset = [name for name in may_default if is_default(chosen[name])]
        given = {name: value for name, value in chosen.items() if name not in unset}
        config = json.dumps(problem.configure(validate(problem.options, given)))
        if config not in configs:
            configs[config] = None
            for name in unset:
                defaulted.setdefault(name, []).append(len(configs))
    return list(configs), defaulted


def _as_plain(value: Any) -> Any:
    """Convert a range, an input file or one of NumPy's values to what JSON can hold."""
    if isinstance(value, InputFile):
        return reference(value)
    return list(value) if isinstance(value, range) else value.tolist()


def _require(option: str, value: str, offered: Sequence[str], problem: Search) -> None:
    if value not in offered:
        raise InputError(f"{problem.name} has no --{option} {value}: it has {', '.join(offered)}")
