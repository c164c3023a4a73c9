"""The size and the cost of a search, before it is submitted."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, cast

from ..catalogue.registry import Found
from ..contract import clock
from ..contract.problem import ParsedInput
from ..contract.tree import Find
from ..errors import InputError
from ..jobs.kinds import kind_of
from ..jobs.planning.options import SearchOptions
from ..jobs.planning.plans import Plan, plan_search
from ..jobs.results.moments import Interval, Moments
from ..jobs.searching import serial
from ..jobs.searching.deadline import Deadline
from ..jobs.searching.job_tree import JobTree
from ..jobs.searching.serial import SerialResult, solve_many_request
from . import probes as timed_probes
from .parts import try_parts
from .probes import NANOSECONDS, CutShort, Prober
from .sampling import Sampler

TRIAL_SHARE = 0.15
"""The share of the time spent on simply running the search. A small one then has exact figures."""
TRIAL_SHARE_WITH_KEY = 0.7
"""The same for a search with a memo key, whose time nothing but running it can tell."""
COUNT_SHARE = 0.35
"""The share spent on the count, where there is a better way to it than the probes of the cost."""
MOST_TRIED_INSTANCES = 5_000
FEWEST_MEASUREMENTS = 5
"""So many solved instances or probes are needed to say anything of their spread."""
FEWEST_OWN_SAMPLES = 12
"""So many samples of the count are made, even if that takes up to four times COUNT_SHARE."""
TIMING_ERROR = 0.3
"""Machines vary by this much from minute to minute, which no number of probes can see."""
FEWEST_TIMED_NODES = 1000
FORECAST_ERROR = 0.5
LARGEST_FLOAT = 10**300

Figures = tuple[int, int, int]
"""The nodes, solutions and nanoseconds of one instance."""


class _Figure(NamedTuple):
    value: int | None
    interval: Interval | None

    @classmethod
    def of(cls, moments: Moments, more_error: float = 0.0) -> "_Figure":
        return cls(moments.mean, moments.interval(more_error))

    def at_least(self, known: int) -> "_Figure":
        low, high = self.interval or (0, None)
        value = None if self.value is None else max(self.value, known)
        return _Figure(value, [max(low or 0, known), None if high is None else max(high, known)])


def estimate(plan: Plan, seconds: float) -> dict[str, Any]:
    """Forecast a search's nodes, solutions and CPU time, in about so many seconds."""
    spec = plan.spec
    kind_of(spec).require_tree("to estimate its cost, run a few seeds and read `stats`")
    if not 0 < seconds < math.inf:
        raise InputError("the time to probe for must be a positive number of seconds")
    job_tree = JobTree.of(plan)
    instances = max(1, len(plan.instances))
    notes = list(spec.notes)
    if spec.impossible:
        notes.append(f"No solution exists: {spec.impossible}.")
    if spec.find == "all":
        notes.append("The time is that of the search, without storing its solutions.")
    if spec.is_weighted:
        notes.append("Each solution counts once here. --find estimate gives the weighted count.")

    if spec.part_order:
        return _by_parts(job_tree, seconds, notes)
    share = _trial_share(plan) if instances == 1 else 1
    tried, cut_short = _solve_some(job_tree, plan, seconds * share)
    if len(tried) == instances:
        return _exact([sum(column) for column in zip(*tried, strict=True)], notes)
    if len(tried) >= FEWEST_MEASUREMENTS:
        columns = (
            Moments.of(each * instances for each in column) for column in zip(*tried, strict=True)
        )
        return _answer(*_figures(*columns), len(tried), notes)
    if spec.find == "best":
        raise InputError("how long a proof of the best takes cannot be foreseen: it is not quick")
    if spec.goal:
        notes.append("These are the figures of the whole tree. The search may stop far sooner.")
    return _by_probes(job_tree, plan, seconds, cut_short, notes)


def _by_parts(job_tree: JobTree, seconds: float, notes: list[str]) -> dict[str, Any]:
    """Forecast a search by an outside program, whose nodes are its parts."""
    parts, trial = job_tree.spec.branches, try_parts(job_tree, seconds)
    times = [round(each * NANOSECONDS) for each in trial.seconds]
    if len(times) == parts:
        return _exact([parts, sum(trial.counts), sum(times)], notes)
    solutions, time = (Moments.of(it * parts for it in column) for column in (trial.counts, times))
    figures = _Figure.of(solutions), _Figure.of(time, TIMING_ERROR)
    unfinished = round(trial.unfinished_seconds * NANOSECONDS)
    if len(times) < FEWEST_MEASUREMENTS or trial.missed_a_long_one:
        # Those that ended in time are the short ones, and say nothing of the others.
        figures = _Figure(None, None), _Figure(None, None)
        notes.append(
            f"{len(times)} of the {parts:,} parts ended in this time, which is too few to tell of"
            " the longer ones: --seconds gives more."
        )
    found, spent = sum(trial.counts), sum(times) + unfinished
    solutions_known = figures[0].at_least(found) if found else figures[0]
    nodes = _Figure(parts, [parts, parts])
    return _answer(nodes, solutions_known, figures[1].at_least(spent), len(times), notes)


def _trial_share(plan: Plan) -> float:
    return TRIAL_SHARE_WITH_KEY if plan.spec.uses_key else TRIAL_SHARE


def _by_probes(
    job_tree: JobTree, plan: Plan, seconds: float, trial: SerialResult, notes: list[str]
) -> dict[str, Any]:
    """Forecast a search that is too long to run. `trial` is the beginning of a real run."""
    counts = _sample_count(job_tree, plan, seconds * COUNT_SHARE)
    if counts and (forecast := job_tree.tree((1,)).forecast()):
        notes.append(
            "The nodes and the time are known beside those of a small board, which was timed."
        )
        known = (
            Moments.of([round(each)])._replace(whole=1)
            for each in (forecast[0], forecast[1] * NANOSECONDS)
        )
        nodes, time = (_Figure.of(each, FORECAST_ERROR) for each in known)
        return _answer(nodes, _Figure.of(counts), time, counts.samples, notes)
    is_timed = trial.nodes >= FEWEST_TIMED_NODES and not plan.spec.uses_key
    node_seconds = trial.cpu_seconds / trial.nodes if is_timed else 0.0
    share_used = _trial_share(plan) + (COUNT_SHARE if counts else 0)
    probes = timed_probes.probe(job_tree, seconds * (1 - share_used), node_seconds)
    remembers = not job_tree.is_invalid((1,)) and job_tree.tree((1,)).remembers_counts
    if probes and probes[0].is_whole and not plan.spec.uses_key:
        return _exact([probes[0].nodes, probes[0].solutions, probes[0].nanoseconds], notes)
    nodes, solutions, time = _figures(
        Moments.of(each.nodes for each in probes),
        counts or Moments.of(each.solutions for each in probes),
        Moments.of(each.nanoseconds for each in probes),
    )
    if plan.spec.uses_key:
        notes.append(
            "Probes cannot tell how much @memo_key saves, so the nodes and the time are only those"
            " of a trial that did not finish. Run smaller sizes, and see how their time grows."
        )
        nodes, time = _Figure(None, [trial.nodes, None]), _Figure(None, None)
    elif remembers and nodes.interval and time.interval:
        notes.append(
            "The search remembers counts, and probes cannot tell how much that saves. So its nodes"
            " and its time are about the most that it can take."
        )
        nodes.interval[0] = time.interval[0] = 1
    if len(probes) < FEWEST_MEASUREMENTS:
        notes.append("The search's steps are too long to probe in this time: --seconds gives more.")
    return _answer(
        nodes,
        solutions,
        time.at_least(round(trial.cpu_seconds * NANOSECONDS)),
        len(probes) + (counts.samples if counts else 0),
        notes,
    )


def _sample_count(job_tree: JobTree, plan: Plan, seconds: float) -> Moments | None:
    """Sample the count by the problem's best means, or return None if that is the job's tree."""
    spec, problem = plan.spec, job_tree.problem
    is_same = problem.choose_to_sample(spec.params, problem.strategies[0]) == spec.tree
    if not problem.count_sampler(spec.params) and (
        is_same or not job_tree.tree((1,)).shares_tables
    ):
        return None
    read = ParsedInput(spec.params, plan.instances)
    sampling = plan_search(Found(problem, spec.code), read, SearchOptions(find="estimate"))
    sampled = JobTree.of(sampling)
    moments = Moments()
    with Deadline(4 * seconds) as deadline, suppress(CutShort):
        sampler = Sampler(sampled, random.getrandbits(63), Prober(sampled, deadline))
        end = clock.wall_seconds() + seconds
        for number in count():
            moments = moments.plus(sampler.sample(number)[0])
            if deadline.passed or (clock.wall_seconds() > end and number >= FEWEST_OWN_SAMPLES):
                break
    return moments


def _solve_some(
    job_tree: JobTree, plan: Plan, seconds: float
) -> tuple[list[Figures], SerialResult]:
    """Solve instances, drawn at random, for as long as there is time.

    Return the figures of those that were finished, and how far the last one came.
    """
    spec, has_instances = plan.spec, job_tree.has_instances
    find = cast(Find, "count" if spec.find == "all" else spec.find)
    instances = max(1, len(plan.instances))
    numbers = random.sample(range(1, instances + 1), min(instances, MOST_TRIED_INSTANCES))
    valid = [number for number in numbers if not job_tree.is_invalid((number,))]
    tried, totals = list[Figures](), SerialResult()
    if valid:
        job_tree.import_kernels((valid[0],))
    with Deadline(seconds) as deadline:
        if has_instances and valid:
            texts = [plan.instances[number - 1].data for number in valid]
            request = solve_many_request(
                deadline.allow(), find, spec.goal, room=0, witnesses=len(texts)
            )
            began = clock.cpu_seconds()
            if batch := job_tree.problem.solve_many(spec.tree, spec.params, texts, request):
                took = clock.cpu_seconds() - began
                each = round(took * NANOSECONDS / max(1, len(batch.counts)))
                pairs = zip(batch.nodes.tolist(), batch.counts.tolist(), strict=True)
                tried = [(nodes, found, each) for nodes, found in pairs]
        for number in valid[len(tried) :]:
            tree = job_tree.tree((number,))
            totals = serial.walk(tree, find, has_instances, deadline.allowances(), spec.limit)
            if not totals.finished:
                break
            found = len(totals.solutions) if find == "best" else totals.count
            nanoseconds = round(totals.cpu_seconds * NANOSECONDS)
            tried.append((totals.nodes, min(found, spec.goal or found), nanoseconds))
    invalid = (len(numbers) - len(valid)) * len(tried) // len(valid) if valid else len(numbers)
    return tried + [(0, 0, 0)] * invalid, totals


def _figures(nodes: Moments, solutions: Moments, time: Moments) -> tuple[_Figure, _Figure, _Figure]:
    return _Figure.of(nodes), _Figure.of(solutions), _Figure.of(time, TIMING_ERROR)


def _exact(totals: Sequence[int], notes: list[str]) -> dict[str, Any]:
    columns = (Moments.of([int(total)])._replace(whole=1) for total in totals)
    return _answer(*_figures(*columns), 0, notes) | {"exact": True}


def _answer(
    nodes: _Figure, solutions: _Figure, time: _Figure, probes: int, notes: list[str]
) -> dict[str, Any]:
    if solutions.value is None and solutions.interval is None and probes:
        notes.append("No probe found a solution: there may be none, or they may just be rare.")
    figures = {"nodes": nodes, "solutions": solutions, "time": time}
    uneven = [name for name, (value, ends) in figures.items() if value and ends and not ends[1]]
    if uneven and probes >= FEWEST_MEASUREMENTS:
        notes.append(
            f"For the {', '.join(uneven)}: a few probes outweigh all the others and larger"
            " ones may be yet to come, so there is only a lower bound."
        )
    return {
        "nodes": nodes.value,
        "nodes_interval": nodes.interval,
        "solutions": solutions.value,
        "solutions_interval": solutions.interval,
        "cpu_seconds": _seconds(time.value),
        "cpu_seconds_interval": time.interval and list(map(_seconds, time.interval)),
        "exact": False,
        "probes": probes,
        "notes": notes,
    }


def _seconds(nanoseconds: int | None) -> float | None:
    """Convert nanoseconds to seconds, as a whole number where a float would overflow."""
    if nanoseconds is None or nanoseconds > LARGEST_FLOAT:
        return nanoseconds and nanoseconds // NANOSECONDS
    return round(nanoseconds / NANOSECONDS, 6)
