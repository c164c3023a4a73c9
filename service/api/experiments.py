"""The calls that start from runs which exist: `extend`, `replay` and the import of a table."""

import logging
import os
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ..catalogue import lookup
from ..catalogue.handles import Handle, Plugin
from ..errors import InputError
from ..jobs.planning.extensions import plan_extension
from ..jobs.records import Record
from ..jobs.results.exactness import Doubt
from ..jobs.spec import ACTIVE
from ..render import labels, text
from ..store.jobs import job_rows
from ..store.results import ready_runs
from ..store.results.result_rows import StoredJob
from ..stored_code import access, edits
from ..verify import replay as replaying
from .backend import Backend
from .problems import Call, OptionsByName, split_options

if TYPE_CHECKING:
    from ..catalogue.lookup import Given

MOST_LISTED = 12
STANDARD_ERROR = 2

log = logging.getLogger("vuelta")


def describe_settings(job: StoredJob) -> list[Record]:
    """List the options of the code that a job would be extended with."""
    options: list[Record] = _code_to_extend(job).details["options"]
    return options


def extend(
    backend: Backend,
    job: StoredJob,
    options: OptionsByName,
    named: Mapping[str, Any],
    keywords: Record,
) -> int:
    """Store the wider job, have it worked on, and return its id."""
    call = split_options(_code_to_extend(job), options, named, **keywords)
    here, processes = (call.keywords.pop(key, None) for key in ("here", "processes"))
    if processes and not here:
        raise InputError("--processes goes with --here")
    call.keywords.setdefault("name", job_rows.read(job.database, job.id).name)
    if here:
        return backend.solve_here(lambda: [_store_wider(backend, job, call)], processes)[0]
    backend.wake_a_worker(new_id := _store_wider(backend, job, call))
    return new_id


def _store_wider(backend: Backend, job: StoredJob, call: Call) -> int:
    plan, numbers = call.problem.call(plan_extension, job.plan(), call.options)
    if plan.spec.branches == job.spec.branches:
        raise InputError(
            f"job {job.id} has all that already: give further --seeds, or values of a setting"
        )
    is_mixed = job.history.is_mixed(job.spec.code)
    fill = partial(ready_runs.copy, old=job, numbers=numbers)
    was_active = backend.state(job.id) in ACTIVE
    (new_id,) = backend.store([access.with_own_code(job, plan)], fill=fill, **call.keywords)
    if is_mixed:
        log.warning("Runs that earlier code of job %d made are made again by its latest.", job.id)
    if was_active:
        message = "Job %d is unfinished. Job %d makes its other runs too, so you may cancel %d."
        log.warning(message, job.id, new_id, job.id)
    _warn_if_edited(job, "the new job has the old code, so that the runs are of one algorithm")
    return new_id


def _code_to_extend(job: StoredJob) -> Handle:
    job.require_experiment("only an experiment can be extended")
    if job.spec.spot_check:
        raise InputError(f"job {job.id} is a sample of another job: extend that one")
    if job.doubt not in (None, Doubt.MIXED_CODE):
        raise InputError(f"the runs of job {job.id} are not copied, as {job.doubt}")
    problem = access.own(job)
    if isinstance(problem, Plugin) and not job.spec.code:
        raise InputError(
            f"job {job.id} is of release 1, which did not note its code: submit the further runs as"
            " a job of their own"
        )
    return problem


def replay(
    job: StoredJob, seed: int, config: int | None, given: "Given | None", *, pdb: bool, quiet: bool
) -> Record:
    job.require_experiment("`trace` shows a search's course", seed)
    if job.spec.is_imported:
        raise InputError(f"the runs of job {job.id} were imported, so no code here can repeat them")
    number = _config_number(job, config)
    if given is None:
        codes = (run.get("code") for run in job.runs((), config=number, seed=seed))
        problem = access.own(job, next(codes, None))
        _warn_if_edited(job, "this is the stored code, and --problem FILE takes yours")
    elif (problem := lookup.look_up(given)).name != job.spec.problem:
        raise InputError(f"job {job.id} is of {job.spec.problem}, and not of {problem.name}")
    output = STANDARD_ERROR if quiet else None
    return replaying.replay(job, problem, number, seed, pdb=pdb, output=output)


def _config_number(job: StoredJob, given: int | None) -> int:
    if given in job.configs or (given is None and len(job.configs) == 1):
        return given or 1
    configs = list(job.configs.values())
    names = labels.of_configs(configs, labels.varying(configs))
    listed = [f"{number} ({name})" if name else str(number) for number, name in enumerate(names, 1)]
    raise InputError(
        f"--config says which configuration of job {job.id}: {text.first_few(listed, MOST_LISTED)}"
    )


def _warn_if_edited(job: StoredJob, consequence: str) -> None:
    changed = edits.changed_files(job) or {}
    if edited := sorted(path for path, is_only_comments in changed.items() if not is_only_comments):
        log.warning("You have edited %s since job %d: %s.", ", ".join(edited), job.id, consequence)


def import_runs(
    backend: Backend,
    path: str | os.PathLike[str],
    problem: str,
    settings: list[str],
    *,
    minimize: bool,
) -> int:
    from ..submission.imported_runs import plan_import

    plan, runs = plan_import(os.fspath(path), problem, settings, minimize=minimize)
    (job_id,) = backend.store([plan], fill=partial(ready_runs.add_all, runs=runs))
    for note in plan.spec.notes:
        log.warning("%s", note)
    return job_id
