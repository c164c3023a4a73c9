"""Whether an edit of a plug-in has changed what a job's finished work would be."""

from dataclasses import replace
from itertools import islice
from typing import cast

from ..errors import InputError
from ..jobs import behaviour
from ..jobs.job_tree import JobTree
from ..jobs.plans import first_moves_digest
from ..jobs.records import Record
from ..jobs.serial import run_to_end
from ..problems import registry
from ..problems.contract.input_file import attach
from ..problems.contract.problem import Experiment
from ..store import code_changes, tallies
from ..store.results import StoredJob
from .runs import COLUMNS, misjudged, scores_as_stored

RUNS_READ = 1_000
RUNS_RESCORED = 20
RUNS_REPEATED = 3
CONFIGS_REPEATED = 12
LONGEST_REPEAT_SECONDS = 2.0


def harmful_change(job: StoredJob, code: str) -> str | None:
    """What differs under the code of this fingerprint, such as "its moves"; or None."""
    spec = replace(job.spec, code=code)
    try:
        if job.kind.seeded:
            problem = registry.to_run(spec.problem, spec.tree, code)
            return _of_experiment(job, cast(Experiment, problem))
        return _of_search(job, JobTree.of(job.plan()._replace(spec=spec)))
    except InputError:  # Such as a line that cannot be compiled, which a restart would not mend.
        raise
    except Exception as error:
        return f"what it does (it raises {error!r:.200})"


def _of_search(job: StoredJob, job_tree: JobTree) -> str | None:
    spec, tree = job.spec, job_tree.tree(())
    if spec.first_moves_digest not in (None, first_moves_digest(tree)):
        return "its first moves"
    # A count that began without symmetries goes on without them.
    if tree.group != spec.group and (spec.group or spec.find == "all"):
        return "its images"
    checkpoints = code_changes.checkpoints(job.database, job.id)
    observations = [each for checkpoint in checkpoints for each in checkpoint["behaviour"]]
    observations += code_changes.behaviour(job.database, job.id) or []
    return behaviour.difference(job_tree, observations)


def _of_experiment(job: StoredJob, problem: Experiment) -> str | None:
    """The stored runs show how the old code behaved, so the shortest are made again."""
    columns = *COLUMNS, "cpu_seconds"
    runs = [run for run in islice(job.runs(columns), RUNS_READ) if run["error"] is None]
    traits = problem.run_traits(problem.trees[0])
    if job.spec.minimize not in (None, traits.minimize):
        return "whether it minimizes"
    if job.spec.has_checker != traits.has_checker:
        return "whether it has a checker"
    for run in runs[:: 1 + len(runs) // RUNS_RESCORED]:
        if scores_as_stored(problem, run) is False:
            return "its fitness"
        if misjudged(problem, run):
            return "which runs count as solved"
    effort = tallies.effort_so_far(job.database, job.id)
    waiting = (effort.busy_seconds - effort.cpu_seconds) / max(1, effort.finished)
    quick = (run for run in runs if run["cpu_seconds"] + waiting <= LONGEST_REPEAT_SECONDS)
    quickest = sorted(quick, key=lambda each: each["cpu_seconds"])
    of_each = list({str(run["config"]): run for run in reversed(quickest)}.values())
    for run in of_each[:CONFIGS_REPEATED] + quickest[1:RUNS_REPEATED]:
        again = _repeat(problem, job.spec.tree, run)
        # A run that differs each time it is made, as by a clock, says nothing about the edit.
        if again != _figures(run) and again == _repeat(problem, job.spec.tree, run):
            return f"its runs (seed {run['seed']} ends otherwise)"
    return None


def _repeat(problem: Experiment, algorithm: str, run: Record) -> tuple[object, ...]:
    return _figures(vars(run_to_end(problem, algorithm, attach(run["config"]), run["seed"])))


def _figures(run: Record) -> tuple[object, ...]:
    return run["best"], run["best_fitness"], run["evaluations"]
