"""What becomes of a plug-in's job after an edit. Nothing judges an edit: the user chooses."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..catalogue.handles import Plugin
from ..errors import InputError
from ..jobs.code import move_order, signatures
from ..jobs.planning.plans import Plan, plan_again
from ..plugins.code.code import Code, hash_of
from ..plugins.code.fingerprint import fingerprint
from ..plugins.code.key import own_key
from ..plugins.experiments.trial import TIMED
from ..store.jobs import code, code_changes
from ..store.queue import pieces
from ..store.results import tallies
from ..store.results.result_rows import StoredJob
from ..submission.planning import plan_restart
from . import access

Change = Callable[[], None]
"""A change to a stored job, which has been checked and is made when it is called."""

log = logging.getLogger("vuelta")


def restart(job: StoredJob, present: Plugin | None) -> Change:
    """Plan to start a job again by the present code, or by its own if there is no other."""
    if present:
        return _restart(job, _plan_by(job, present))
    again = access.own(job).call(plan_again, job.plan())
    message = (
        "Job %d starts again with the code that it had, since no file here has %s: --problem"
        " names one."
    )
    if job.spec.is_bundled:
        message = "Job %d starts again with its stored files: --problem %s reads yours afresh."
    log.warning(message, job.id, job.spec.problem)
    return _restart(job, access.with_own_code(job, again))


def take_up(job: StoredJob, present: Plugin, *, keeps_work: bool) -> Change | None:
    """Plan to go on with a job by the present code. Return None if that is its own."""
    old, plan = job.spec, _plan_by(job, present)
    if plan.code:
        is_same = plan.spec.code_hash == old.code_hash
        is_alike = plan.spec.code == old.code and _has_same_modules(job, plan.code)
    else:  # Format 1 has no fingerprint, so any version works on its jobs.
        is_same = is_alike = old.code in ("", *present.process.inventory.fingerprints)
    if is_same:
        return None
    effort = tallies.effort_so_far(job.database, job.id)
    if not is_alike and (not effort.slices or effort.has_only_failures):
        return _restart(job, plan)
    if not (is_alike or keeps_work):
        raise InputError(
            f"{old.problem} has been edited since job {job.id} began, and the job has work to lose."
            " Resume it with --restart to start again, or with --keep-work to go on: its result is"
            " then not exact until a recount agrees"
        )
    if not is_alike and plan.spec.code == old.code:  # Its history could not tell the two apart.
        raise InputError(
            f"the modules of job {job.id} have changed places: resume it with --restart"
        )
    return _move(job, present, plan)


def _has_same_modules(job: StoredJob, new: Code) -> bool:
    """Tell whether each module has kept its own code. A fingerprint would miss a swap of two."""
    old = code.read(job.database, str(job.spec.code_hash))
    shared = (path for path in old.files.keys() & new.files.keys() if path.endswith(".py"))
    return all(fingerprint([old.files[path]]) == fingerprint([new.files[path]]) for path in shared)


def _plan_by(job: StoredJob, problem: Plugin) -> Plan:
    """Plan the same job by other code. The code is stored only if the job's signature holds."""
    old, is_trusted = job.plan(), access.is_trusted(job)
    if not is_trusted:
        old = signatures.unsigned(old, old.spec.code)
    new = replace(problem, files=job.files).call(plan_restart, old)
    if not (is_trusted and new.code):
        outline = {**(new.spec.outline or {}), "programs": []}
        new = new._replace(spec=replace(new.spec, outline=outline))
        return signatures.unsigned(new, problem.fingerprint)
    return new.with_source(by_name=problem.is_named)


def _restart(job: StoredJob, plan: Plan) -> Change:
    return partial(code_changes.restart, job.database, job.id, _signed(plan))


def _move(job: StoredJob, problem: Plugin, plan: Plan) -> Change:
    """Plan to go on with the code of this plan, and to keep the job's work."""
    old, new = job.spec, plan.spec
    differences = {
        f"has no {old.tree}": old.tree not in problem.trees,
        "gives other items or options": old.option_file != new.option_file,
        "is another model": old.is_bundled,
        "has other first moves": old.find and old.branches != new.branches,
        "changes whether it has a statistic": not old.part_order
        and bool(old.counted_by) != bool(new.counted_by),
        "changes whether it has weights": old.is_weighted != new.is_weighted,
        "changes whether it minimizes": old.minimize not in (None, new.minimize),
        "changes whether it has a checker": old.has_checker != new.has_checker,
    }
    what = next((text for text, differs in differences.items() if differs), None)
    if what := what or _lacks_a_checkpoint(job, problem):
        raise InputError(
            f"the work of job {job.id} cannot be kept, as the new code {what}: resume it with"
            " --restart, or submit it again"
        )
    taken = "code", "code_hash", "key_id", "signature", "source", "outline"
    spec = replace(old, **{name: getattr(new, name) for name in taken})
    if new.tree == old.tree + TIMED:  # Or the time-out that the user has added would not hold.
        spec = replace(spec, tree=new.tree)
    if new.code != old.code:
        earlier = old.earlier_code | {old.code: str(old.code_hash)} if plan.code else {}
        spec = replace(spec, first_moves_digest=None, earlier_code=earlier)
    moved = job.plan()._replace(spec=spec, code=plan.code)
    return partial(code_changes.move_to, job.database, job.id, _signed(moved))


def _lacks_a_checkpoint(job: StoredJob, problem: Plugin) -> str | None:
    if not job.kind.paths_are_moves:
        return None
    with job.database.read() as connection:
        paths = [end for each in pieces.left(connection, job.id) for end in (each.start, each.end)]
    has_all = problem.call(move_order.has_nodes, job.plan(), paths)
    return None if has_all else "lacks a move that a checkpoint has made"


def changed_files(job: StoredJob) -> dict[str, bool] | None:
    """Name the user's files that are no longer as stored, each with whether only comments differ.

    Return None if the job's files cannot be told. Nothing is imported.
    """
    places = (job.spec.source or {}).get("places")
    if not (places and access.is_trusted(job)):
        return None
    stored, changed = code.read(job.database, str(job.spec.code_hash)), {}
    for path in places.keys() & stored.files.keys():
        with suppress(OSError):  # It was submitted from another machine, or has been moved.
            if hash_of(now := Path(places[path]).read_bytes()) != stored.hashes[path]:
                is_same = fingerprint([now]) == fingerprint([stored.files[path]])
                changed[path] = is_same and path.endswith(".py")
    return changed


def require_same(job: StoredJob, given: Plugin) -> None:
    """Refuse other code than the job's own, which would otherwise be passed over."""
    if job.spec.carries_programs:
        is_same = _plan_by(job, given).spec.code == job.spec.code
    else:
        is_same = job.spec.code in ("", *given.process.inventory.fingerprints)
    if not is_same:
        raise InputError(
            f"that is not the code of job {job.id}: --restart starts again with it, and --keep-work"
            " goes on with it. Without that code, the job goes on with its own"
        )


def warn_if_edited(job: StoredJob) -> None:
    if changed := changed_files(job):
        what = ", ".join(sorted(changed)) + (" has" if len(changed) == 1 else " have")
        if all(changed.values()):
            then = ", but only in comments or spacing."
        else:
            then = ". It goes on with the code that it had: --restart takes the new."
        log.warning("%s changed since job %d was submitted%s", what, job.id, then)


def edited_problem(job: StoredJob) -> Plugin | None:
    """Return the user's present problem, if other code than that has written the job's rows."""
    is_mixed, source = job.history.is_mixed(job.spec.code), job.spec.source or {}
    if access.is_built_in(job) or job.spec.runs_words or job.spec.is_bundled:
        return None
    if not (is_mixed or source.get("by_name")) and changed_files(job) == {}:
        return None
    if not (now := access.present(job)):
        own = access.own_if_here(job) if is_mixed else None
        return own if isinstance(own, Plugin) else None
    return now if is_mixed or job.spec.code not in now.process.inventory.fingerprints else None


def _signed(plan: Plan) -> Plan:
    return signatures.signed(plan, own_key()) if plan.code else plan
