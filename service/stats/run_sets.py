"""The runs of several jobs, pooled by configuration."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..catalogue.registry import refuse_namesakes
from ..contract.fitness import LARGEST_EXACT, int_if_whole
from ..errors import InputError
from ..jobs.planning.seeds import Seeds
from ..jobs.records import Record
from ..jobs.spec import State
from ..store.jobs import job_rows
from ..store.results.result_rows import StoredJob
from ..stored_code import access
from . import rescoring
from .identity import identity

COLUMNS = "solved", "false_optimum", "best_fitness", "evaluations", "cpu_seconds", "metrics"
RUN = np.dtype(
    [
        ("seed", np.int64),
        ("failed", bool),
        ("solved", bool),
        ("false_optimum", bool),
        ("best_fitness", float),
        ("exact_fitness", object),  # None, unless `best_fitness` rounds it.
        ("evaluations", np.int64),
        ("cpu_seconds", float),
        ("metrics", object),  # None, if it has none.
    ]
)
OUTCOME = "solved", "best_fitness", "exact_fitness", "evaluations"
"""The fields in which two runs of one seed must agree. A metric, such as a time, may differ."""

log = logging.getLogger("vuelta")


@dataclass
class RunSet:
    """The runs of one configuration of one version of an algorithm and its code, each seed once."""

    problem: str
    algorithm: str
    code: str
    """A plug-in's fingerprint. It is empty for a built-in problem, and in jobs of format 1."""
    config: Record
    instance_settings: list[str]
    """The settings that say what is solved, and not how."""
    minimize: bool
    is_vouched_for: bool
    """The user's word, by `--same-scale`, that the study's fitness is all on one scale."""
    runs: NDArray[Any] = field(default_factory=lambda: np.empty(0, RUN))
    sources: list[tuple[StoredJob, int]] = field(default_factory=list)
    """The jobs that have this configuration, oldest first, each with its number for it."""
    has_checker: bool = True
    provisional: bool = False
    repeated: int = 0
    """The number of further runs whose seed is counted already."""
    mended: int = 0
    """The number of failed runs that have given way to another job's run of the same seed."""
    doubts: list[str] = field(default_factory=list)
    """A sentence for each job whose runs may be wrong. Every table and figure shows them."""

    @property
    def missing(self) -> int:
        """The number of seeds that its jobs were given and that have no run yet."""
        seeds = Seeds(each for job, _ in self.sources for each in job.spec.seeds)
        return seeds.size - len(self.runs)

    @property
    def failed(self) -> int:
        return int(self.runs["failed"].sum())

    @property
    def costs(self) -> NDArray[np.float64]:
        """Each run's evaluations until it succeeded, or infinity if it did not."""
        return np.where(self.runs["solved"], self.runs["evaluations"], np.inf)

    @property
    def fitness(self) -> NDArray[Any]:
        """The final fitness of each run that did not fail, as objects if floats would round it."""
        runs = self.runs[~self.runs["failed"]]
        fitness: NDArray[Any] = runs["best_fitness"]
        if (is_large := runs["exact_fitness"].astype(bool)).any():
            fitness = np.where(is_large, runs["exact_fitness"], fitness)
        return fitness

    @property
    def losses(self) -> NDArray[Any]:
        """Each run's fitness, signed so that lower is better, or infinity if the run failed."""
        sign = 1 if self.minimize else -1
        return np.concatenate([sign * self.fitness, np.full(self.failed, np.inf)])

    def was_given(self, setting: str) -> bool:
        """Tell whether the user gave this setting, rather than leaving it at its default."""
        return any(setting in job.spec.params for job, _ in self.sources)

    def stored_runs(self, columns: Sequence[str]) -> Iterator[Record]:
        """Read further columns of just the runs that are counted."""
        wanted = set(zip(self.runs["seed"].tolist(), self.runs["failed"].tolist(), strict=True))
        for job, config in self.sources:
            for run in job.runs(columns, config=config):
                key = run["seed"], run["error"] is not None
                if key in wanted and _code_of(job, run) == self.code:
                    wanted.remove(key)
                    yield run


def pool(experiments: Iterable[StoredJob], *, same_scale: bool = False) -> list[RunSet]:
    """Return a run set for each configuration, even one with no run yet, or none if all are so."""
    run_sets: dict[str, RunSet] = {}
    parts: dict[str, list[tuple[StoredJob, NDArray[Any]]]] = {}
    jobs = {_age(job): job for job in experiments}.values()
    refuse_namesakes(job.spec.needs for job in jobs)
    for job in jobs:
        job.require_experiment("`results` has its figures")
        spec, state, doubt = job.spec, job_rows.state(job.database, job.id), job.doubt
        if state != State.DONE:
            message = "job %d is %s, so its figures are provisional: quick runs finish first"
            log.warning(message, job.id, state)
        minimize, settings = _traits(job)
        for number, code, runs in _parts_of(job):
            config, needs = job.configs[number], (spec.problem, spec.algorithm, code)
            key = identity([needs, config])
            new = RunSet(*needs, config, settings, minimize, same_scale)
            run_set = run_sets.setdefault(key, new)
            if run_set.minimize != minimize:
                raise InputError(
                    f"of jobs {run_set.sources[0][0].id} and {job.id} only one minimizes, so their"
                    " runs cannot be pooled: name just one of them"
                )
            parts.setdefault(key, []).append((job, runs))
            run_set.sources.append((job, number))
            run_set.has_checker &= spec.has_checker
            run_set.provisional |= state != State.DONE
            if doubt:
                run_set.doubts.append(f"Job {job.id} is not exact, as {doubt}.")
    for key, run_set in run_sets.items():
        run_set.sources.sort(key=lambda source: _age(source[0]))
        _take_each_seed_once(run_set, sorted(parts.pop(key), key=lambda part: _age(part[0])))
    return list(run_sets.values()) if any(len(each.runs) for each in run_sets.values()) else []


def _parts_of(job: StoredJob) -> Iterator[tuple[int, str, NDArray[Any]]]:
    """Yield the runs of each configuration and code. One with no run yet has the present code."""
    found = defaultdict[int, dict[str, list[NDArray[Any]]]](dict)
    by_part = groupby(job.runs(COLUMNS), lambda run: (id(run["config"]), _code_of(job, run)))
    for (config, code), rows in by_part:
        found[config].setdefault(code, []).append(np.fromiter(map(_as_run, rows), RUN))
    for number, each in job.configs.items():
        for code, runs in (found[id(each)] or {job.spec.code: [np.empty(0, RUN)]}).items():
            yield number, code, np.concatenate(runs)


def _code_of(job: StoredJob, run: Record) -> str:
    return str(run.get("code", job.spec.code))


def doubts_of(run_sets: Iterable[RunSet]) -> list[str]:
    return list(dict.fromkeys(doubt for each in run_sets for doubt in each.doubts))


def _age(job: StoredJob) -> tuple[int, str]:
    return job.id, job.database.name


def _take_each_seed_once(run_set: RunSet, parts: list[tuple[StoredJob, NDArray[Any]]]) -> None:
    """Fill a run set from its jobs' runs. Refuse jobs that disagree on a seed's outcome."""
    runs = np.concatenate([each for _, each in parts])
    job_ids = np.repeat([job.id for job, _ in parts], [len(each) for _, each in parts])
    order = np.lexsort((runs["failed"], runs["seed"]))  # So a failed run gives way to any other.
    runs, job_ids = runs[order], job_ids[order]
    _, firsts, places = np.unique(runs["seed"], return_index=True, return_inverse=True)
    counted = firsts[places]
    is_mended = runs["failed"] & ~runs["failed"][counted]
    differs = np.any([runs[key] != runs[key][counted] for key in OUTCOME], 0) & ~runs["failed"]
    if differs.any():
        at = int(differs.argmax())
        first, outcomes = counted[at], map(_outcome_text, runs[[counted[at], at]])
        raise InputError(
            f"jobs {job_ids[first]} and {job_ids[at]} disagree on seed {runs['seed'][at]} of one"
            f" configuration of {run_set.problem}: {' against '.join(outcomes)}."
            " A run must depend only on its settings and its seed. Name just one of these jobs, or"
            " give each its own seeds"
        )
    run_set.runs, run_set.mended = runs[firsts], int(is_mended.sum())
    run_set.repeated = len(runs) - len(firsts) - run_set.mended


def _outcome_text(run: Any) -> str:
    fitness = run["exact_fitness"] or int_if_whole(float(run["best_fitness"]))
    outcome = f"fitness {fitness} in {run['evaluations']:,} evaluations"
    return f"{outcome} (solved)" if run["solved"] else outcome


def _as_run(run: Record) -> tuple[Any, ...]:
    fitness = run["best_fitness"] or 0
    return (
        run["seed"],
        run["error"] is not None,
        bool(run["solved"]),
        bool(run["false_optimum"]),
        fitness,
        fitness if type(fitness) is int and abs(fitness) >= LARGEST_EXACT else None,
        run["evaluations"],
        run["cpu_seconds"],
        run["metrics"] or None,
    )


def _traits(job: StoredJob) -> tuple[bool, list[str]]:
    """Tell whether a job minimizes, and list its instance settings. Format 1 stored neither."""
    if job.spec.minimize is not None:
        return job.spec.minimize, job.spec.instance_settings or []
    problem = access.own_if_here(job)
    return problem.call(rescoring.traits, job.spec.algorithm) if problem else (False, [])
