"""A handle on a stored job's problem: by the job's own code, or by the user's present file."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..catalogue import lookup, registry
from ..catalogue.handles import BuiltIn, Handle, Plugin
from ..catalogue.plugin_process import READER_SECONDS
from ..errors import InputError, MissingCodeError, UntrustedError
from ..jobs.code import signatures
from ..jobs.code.local_job import LocalJob
from ..jobs.planning.plans import Plan
from ..plugins.code.fingerprint import CLASS_PREFIX
from ..plugins.code.key import own_key
from ..plugins.code.location import Location
from ..store.jobs import code
from ..store.results.result_rows import StoredJob


def is_built_in(job: StoredJob) -> bool:
    return registry.is_built_in(*job.spec.needs)


def is_trusted(job: StoredJob) -> bool:
    """Tell whether a job has stored code, whose signature holds under this process's key."""
    with suppress(MissingCodeError):
        _require_trusted(job)
        return True
    return False


def own(job: StoredJob, fingerprint: str | None = None) -> Handle:
    """Return the very code that runs a job, or an earlier version of it; or raise why not."""
    spec = job.spec
    if is_built_in(job):
        return BuiltIn(spec.problem)
    if spec.is_imported:
        raise MissingCodeError(f"the runs of job {job.id} were imported, so it has no code")
    fingerprint = spec.code if fingerprint is None else fingerprint
    code_hash = spec.code_hash if fingerprint == spec.code else spec.earlier_code.get(fingerprint)
    if not (code_hash and is_trusted(job)):
        return users_copy(job, fingerprint)
    location = Location.of_folder(
        f"the code of job {job.id}", code.unpacked(job.database, code_hash)
    )
    return Plugin(spec.problem, lookup.opened(location, READER_SECONDS), job.files)


def own_if_here(job: StoredJob, fingerprint: str | None = None) -> Handle | None:
    with suppress(MissingCodeError):
        return own(job, fingerprint)
    return None


def users_copy(job: StoredJob, fingerprint: str) -> Plugin:
    """Find a version of a job's code among the user's named plug-ins and given classes."""
    spec = job.spec
    if (named := _named(job)) and named.process.inventory.has(*spec.needs[:2], fingerprint):
        return named
    if spec.code_hash and fingerprint == spec.code:
        _require_trusted(job)
    if spec.carries_programs:
        raise MissingCodeError(
            f"job {job.id} has a program or a model, so it needs its stored code: export it again"
            " with --with-code"
        )
    if fingerprint.startswith(CLASS_PREFIX) and not named:
        raise MissingCodeError(
            f"the class {spec.problem} is not stored with job {job.id}: pass it to this program's"
            " client first, as to `check_problem` or `resume`"
        )
    if not named:
        raise MissingCodeError(
            f"job {job.id} is of a plug-in called {spec.problem}, whose code is not stored with"
            " it: name its file in VUELTA_PLUGINS"
        )
    needed = f"the code {fingerprint}" if fingerprint else spec.tree
    raise MissingCodeError(
        f"{spec.problem} has been edited since job {job.id}, which needs {needed} and has no"
        " stored code. Put that version back. An unfinished job can also be resumed with --restart"
        " to start again, or with --keep-work to go on regardless"
    )


def present(job: StoredJob) -> Plugin | None:
    """Return the problem as the user's file has it now, if that can be found."""
    source = job.spec.source or {}
    if job.spec.runs_words:
        places = source.get("places", {}).values()
        is_here = os.path.isdir(source.get("folder", "")) and all(map(_is_users_file, places))
        return lookup.program() if is_here and is_trusted(job) else None
    named = _named(job) if source.get("by_name") or not source.get("file") else None
    if not named and _is_users_file(source.get("file")) and is_trusted(job):
        process = lookup.opened(Location.of_file(source["file"]), READER_SECONDS)
        if job.spec.problem in process.inventory.problems:
            return Plugin(job.spec.problem, process, job.files)
    return named or _named(job)


def outline(job: StoredJob) -> dict[str, Any] | None:
    """Return a job's outline. Formats 1 and 2 stored none, so there the present file gives it."""
    if is_built_in(job):
        return BuiltIn(job.spec.problem).outline
    if job.spec.outline:
        return job.spec.outline
    named = _named(job)
    return named.outline if named else None


def to_run_here(job: StoredJob) -> LocalJob:
    """Describe a job for a local worker, which reads stored code for itself."""
    if is_built_in(job):
        return LocalJob(job.id)
    own_plugin = None if is_trusted(job) else users_copy(job, job.spec.code).process.inventory
    search_path = list(map(os.path.abspath, sys.path))
    return LocalJob(job.id, own_plugin, search_path, lookup.files_read())


def with_own_code(job: StoredJob, plan: Plan) -> Plan:
    """Add a job's code to a plan that was made from it. Only a verified job passes that on."""
    if is_built_in(job):
        return plan
    spec = job.spec
    plan = plan._replace(spec=replace(plan.spec, outline=spec.outline))
    if not is_trusted(job):
        return signatures.unsigned(plan, spec.code)
    same = {name: getattr(spec, name) for name in ("code", "code_hash", "source")}
    stored = code.read(job.database, str(spec.code_hash))
    return plan._replace(spec=replace(plan.spec, earlier_code={}, **same), code=stored)


def _require_trusted(job: StoredJob) -> None:
    if not job.spec.code_hash:
        raise MissingCodeError(f"job {job.id} has no stored code")
    try:
        key = own_key()
    except InputError as error:
        raise UntrustedError(str(error)) from None
    signatures.require_signed(job.plan(), key, job.id)


def _named(job: StoredJob) -> Plugin | None:
    if job.spec.is_imported or job.spec.is_bundled:  # A plug-in of the same name is something else.
        return None
    name = job.spec.problem
    given = lookup.remembered(name)
    if not given or (given.process.location.folder and not job.spec.code.startswith(CLASS_PREFIX)):
        given = lookup.named(name, READER_SECONDS)
    return replace(given, files=job.files) if given else None


def _is_users_file(path: str | None) -> bool:
    """Tell whether this user owns a file. A job from another machine may name another's."""
    return bool(path and os.path.isfile(path) and os.stat(path).st_uid == os.getuid())
