"""How does a user's code reach a worker?

Most often it travels with its job, as *stored code*:

    1. A submission collects the plug-in's files,        plugins/code/carrying.py
       signs the job with the user's key,                jobs/code/signatures.py
       and stores each file under its hash.              store/jobs/code.py
    2. The job's `code_needed` names that key and hash.
       A process claims the job only if it has the key,  `can_run`, below
       and has imported no other version.                `fits`
    3. It verifies the signature,                        `prepare`
       unpacks the files into this machine's cache,      `_load`
       and imports them from there.                      catalogue/loading.py

Otherwise the worker needs an *own plug-in*, from an entry point or VUELTA_PLUGINS, that has the
job's fingerprint. That runs from its own files, and needs no signature. `supervisor/abilities.py`
finds these, and each process gets the list in its `Assignment`. `_version_for` picks the way.

An import cannot be undone, so a process runs one version for the rest of its life, and retires when
a job needs another. The built-in problems run beside any version.
"""

import logging
import time
from pathlib import Path
from typing import NamedTuple

from vuelta.service.catalogue import loading, registry
from vuelta.service.errors import InputError, UnreachableError, VueltaError
from vuelta.service.inputs.stamps import Stamps, have_changed
from vuelta.service.jobs.code import signatures
from vuelta.service.jobs.planning.plans import Plan
from vuelta.service.jobs.records import Lease
from vuelta.service.jobs.spec import CodeNeeded
from vuelta.service.plugins.code import programs, uncarried, versions
from vuelta.service.plugins.code.errors import with_place, with_traceback
from vuelta.service.plugins.code.key import own_key
from vuelta.service.plugins.code.location import Inventory, Location
from vuelta.service.retry import GaveUp, Retrier
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import code
from vuelta.service.store.queue.ready_jobs import ClaimableJob

from ..supervisor_connection import Link
from .runner_cache import SHORTEST_STAY

START_SECONDS = 0.2
"""About what it costs to replace a process, apart from importing a plug-in."""


class StoredCode(NamedTuple):
    hash: str


Version = StoredCode | Inventory
"""One version of users' code. An `Inventory` stands for one of the worker's own plug-ins."""


class CannotImportError(VueltaError):
    """This machine cannot import a job's code, though another may."""


class OtherCodeError(VueltaError):
    """The worker's own plug-in has been edited since this process chose the job."""


class ProcessCode:
    """The version of users' code that this process has imported, if it has yet."""

    def __init__(self, database: Database, link: Link, with_retries: Retrier) -> None:
        self._database, self._link, self._with_retries = database, link, with_retries
        self._version: Version | None = None
        self._files_read: Stamps | None = None
        """The assignment's `files_read` at the time of the import."""
        self._set_up_seconds, self._loaded_at = START_SECONDS, 0.0

    # Before a claim.

    def can_run(self, problem: str, tree: str, code_needed: str) -> bool:
        """Tell whether a fresh process of this worker could run such a job."""
        if registry.is_built_in(problem, tree, code_needed):
            return tree in registry.built_in(problem).trees
        is_declined = code_needed in self._link.assignment.declined
        return not is_declined and self._version_for(problem, tree, code_needed) is not None

    def fits(self, job: ClaimableJob) -> bool:
        """Tell whether this very process can run the job, given the version that it has."""
        needs = job.problem, job.tree, job.code_needed
        if not self._version or registry.is_built_in(*needs):
            return True
        is_fresh = self._link.assignment.files_read == self._files_read
        return is_fresh and self._version_for(*needs) == self._version

    def _version_for(self, problem: str, tree: str, code_needed: str) -> Version | None:
        """Pick the code with which this worker would run a plug-in's job. This verifies nothing."""
        needed, assignment = CodeNeeded.parse(code_needed), self._link.assignment
        # A local worker is given an own plug-in only if the job is not trusted, so that wins.
        has_callers_copy = assignment.is_local and assignment.own_plugins
        if needed.names_key(assignment.key_id) and not has_callers_copy:
            return StoredCode(needed.code_hash)
        for own in assignment.own_plugins:
            if own.has(problem, tree, needed.fingerprint) and not have_changed(own.stamps):
                return own
        return None

    # After the first claim of a job.

    def prepare(self, lease: Lease, plan: Plan) -> None:
        """Verify a plug-in's job, and import its code unless that has been done."""
        spec = plan.spec
        version = self._version_for(spec.problem, spec.tree, spec.code_needed)
        if lease.code_needed != spec.code_needed:
            raise InputError(f"job {lease.job} has been changed, so its code is not run")
        if version is None or self._version not in (None, version):
            raise OtherCodeError
        if isinstance(version, StoredCode):
            # Every job is verified, even if its code is loaded: the signature covers its input.
            signatures.require_signed(plan, own_key(), lease.job)
        if version != self._version:
            self._version, self._loaded_at = version, time.monotonic()
            self._files_read = self._link.assignment.files_read
            self._link.capture_output(lease)
            self._load(version)
        if isinstance(version, StoredCode):
            uncarried.forbidden.update((spec.outline or {}).get("uncarried", ()))

    def _load(self, version: Version) -> None:
        """Import a version, after unpacking it if it is stored code."""
        try:
            if isinstance(version, StoredCode):
                folder = self._with_retries(code.unpacked, self._database, version.hash)
                location = Location.of_folder("the stored code", folder)
            else:
                location = version.location
            if location.folder:
                programs.folder = Path(location.folder)
                uncarried.guard_on_worker(programs.folder)
            loading.load(location, self._link.assignment.search_path)
        except (UnreachableError, GaveUp):
            raise
        except (Exception, SystemExit) as error:
            if self.has_changed():
                raise OtherCodeError from None
            if not isinstance(error, VueltaError):
                self._link.log(with_traceback(error))
            raise CannotImportError(with_place(error)) from error
        # What the plug-in logs then goes to the job's log, unless it has set up logging itself.
        logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")

    # After a slice.

    def has_changed(self) -> bool:
        """Tell whether the own plug-in that this process runs has been edited.

        It may import one of its files at any time, so the slice may have run a mix of versions.
        """
        return isinstance(self._version, Inventory) and have_changed(self._version.stamps)

    def library_versions(self) -> list[list[str]]:
        """List the versions of Python, and of the libraries and programs that the slice used."""
        found = versions.in_use(loading.loaded.libraries if loading.loaded else ())
        versions.programs_run.clear()
        return found

    # When another version's turn has come.

    def note_set_up(self, seconds: float) -> None:
        """Note how long a job took to get ready, which a fresh process would spend again."""
        self._set_up_seconds = max(self._set_up_seconds, START_SECONDS + seconds)

    @property
    def may_be_dropped(self) -> bool:
        """Tell whether the version has been kept for so long that starting afresh costs little."""
        return time.monotonic() - self._loaded_at >= SHORTEST_STAY * self._set_up_seconds
