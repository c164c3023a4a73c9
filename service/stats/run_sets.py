"""The runs of several jobs, pooled by configuration."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..catalogue.registry import refuse_namesakes
from ..contract.fitness import int_if_whole
from ..errors import InputError
from ..jobs.planning.seeds import Seeds
from ..jobs.records import Record
from ..jobs.spec import IMPORTED, State
from ..store.results.result_rows import StoredJob
from ..stored_code import access
from . import rescoring
from .identity import identity
from .reading import RUN, Reading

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
    metric: str | None = None
    """The metric that has taken the place of the fitness in `runs`. It is NaN where unknown."""

    @property
    def is_imported(self) -> bool:
        return self.algorithm == IMPORTED

    @property
    def missing(self) -> int:
        """The number of seeds that its jobs were given and that have no run yet."""
        seeds = Seeds(each for job, _ in self.sources for each in job.spec.seeds)
        return 0 if self.is_imported else seeds.size - len(self.runs)

    @property
    def failed(self) -> int:
        return int(self.runs["failed"].sum())

    @property
    def costs(self) -> NDArray[np.float64]:
        """Each run's evaluations until it succeeded, or infinity if it did not."""
        return np.where(self.runs["solved"], self.runs["evaluations"], np.inf)

    @property
    def fitness(self) -> NDArray[Any]:
        """The final fitness, or the metric, of each run that has one and did not fail.

        The values are objects if floats would round one.
        """
        fitness: NDArray[Any] = self.runs["best_fitness"]
        is_known, exact = ~self.runs["failed"] & ~np.isnan(fitness), self.runs["exact_fitness"]
        if (is_large := exact.astype(bool)).any():
            fitness = np.where(is_large, exact, fitness)
        return np.compress(is_known, fitness)

    @property
    def unknown(self) -> int:
        """The number of runs that did not fail, but lack the metric."""
        return int(np.isnan(self.runs["best_fitness"][~self.runs["failed"]]).sum())

    @property
    def infinite(self) -> int:
        """The number of runs that ended with an infinite penalty."""
        return int(np.isinf(self.runs["best_fitness"]).sum())

    @property
    def losses(self) -> NDArray[Any]:
        """Each run's `fitness`, signed so that lower is better, or infinity if it has none."""
        sign, fitness = 1 if self.minimize else -1, self.fitness
        return np.concatenate([sign * fitness, np.full(len(self.runs) - len(fitness), np.inf)])

    def was_given(self, setting: str) -> bool:
        """Tell whether the user gave this setting, rather than leaving it at its default."""
        return any(job.was_given(setting, config) for job, config in self.sources)

    def stored_runs(self, columns: Sequence[str]) -> Iterator[Record]:
        """Read further columns of just the runs that are counted."""
        wanted = set(zip(self.runs["seed"].tolist(), self.runs["failed"].tolist(), strict=True))
        for job, config in self.sources:
            for run in job.runs(columns, config=config):
                key = run["seed"], run["error"] is not None
                if key in wanted and _code_of(job, run) == self.code:
                    wanted.remove(key)
                    yield run


def pool(readings: Iterable[Reading], *, same_scale: bool = False) -> list[RunSet]:
    """Return a run set for each configuration, even one that has no run yet."""
    run_sets: dict[str, RunSet] = {}
    parts: dict[str, list[tuple[StoredJob, NDArray[Any]]]] = {}
    distinct = {_age(each.job): each for each in readings}.values()
    refuse_namesakes(each.job.spec.needs for each in distinct)
    for job, status, own_parts in distinct:
        spec, state = job.spec, status["state"]
        if state != State.DONE:
            message = "job %d is %s, so its figures are provisional: quick runs finish first"
            log.warning(message, job.id, state)
        minimize, settings = _traits(job)
        for (number, code), runs in own_parts.items():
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
            if job.doubt:
                run_set.doubts.append(f"Job {job.id} is not exact, as {job.doubt}.")
    for key, run_set in run_sets.items():
        run_set.sources.sort(key=lambda source: _age(source[0]))
        _take_each_seed_once(run_set, sorted(parts.pop(key), key=lambda part: _age(part[0])))
    return list(run_sets.values())


def _code_of(job: StoredJob, run: Record) -> str:
    return str(run.get("code", job.spec.code))


def doubts_of(run_sets: Iterable[RunSet]) -> list[str]:
    return list(dict.fromkeys(doubt for each in run_sets for doubt in each.doubts))


def _age(job: StoredJob) -> tuple[int, str]:
    return job.id, job.database.name


def _take_each_seed_once(run_set: RunSet, parts: list[tuple[StoredJob, NDArray[Any]]]) -> None:
    """Fill a run set from its jobs' runs. Refuse jobs that disagree on a seed's outcome."""
    if len(parts) == 1:
        run_set.runs = parts[0][1]
        return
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


def _traits(job: StoredJob) -> tuple[bool, list[str]]:
    """Tell whether a job minimizes, and list its instance settings. Format 1 stored neither."""
    if job.spec.minimize is not None:
        return job.spec.minimize, job.spec.instance_settings or []
    problem = access.own_if_here(job)
    return problem.call(rescoring.traits, job.spec.algorithm) if problem else (False, [])
