"""The one version of users' code that a process runs. For another version, it retires."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import Any

from vuelta.service.catalogue import loading, registry
from vuelta.service.errors import InputError, UnreachableError, VueltaError
from vuelta.service.jobs.code import signatures
from vuelta.service.jobs.planning.plans import Plan
from vuelta.service.jobs.records import Lease
from vuelta.service.jobs.spec import CodeNeeded
from vuelta.service.plugins.code import uncarried, versions
from vuelta.service.plugins.code.errors import with_place, with_traceback
from vuelta.service.plugins.code.key import own_key
from vuelta.service.plugins.code.origin import Inventory, Origin
from vuelta.service.plugins.code.sources import Stamps, have_changed
from vuelta.service.retry import GaveUp
from vuelta.service.store.database.transactions import Database
from vuelta.service.store.jobs import code
from vuelta.service.store.queue.ready_jobs import ClaimableJob

from ..supervisor_connection import Link
from .runner_cache import SHORTEST_STAY

START_SECONDS = 0.2
"""About what it costs to replace a process, apart from importing a plug-in."""

Version = str | Inventory
"""The hash of stored code, or one of the worker's own plug-ins."""


class CannotImportError(VueltaError):
    """This machine cannot import a job's code, though another may."""


class OtherCodeError(VueltaError):
    """The worker's own plug-in has been edited since this process chose the job."""


class ProcessCode:
    def __init__(self, database: Database, link: Link, with_retries: Any) -> None:
        self._unpacked = partial(with_retries, code.unpacked, database)
        self._link = link
        self._version: Version | None = None
        self._files_read: Stamps | None = None
        self._set_up_seconds, self._loaded_at = START_SECONDS, 0.0

    def can_run(self, problem: str, tree: str, code_needed: str) -> bool:
        if registry.is_built_in(problem, tree, code_needed):
            return tree in registry.built_in(problem).trees
        is_declined = code_needed in self._link.assignment.declined
        return not is_declined and self._version_for(problem, tree, code_needed) is not None

    def fits(self, job: ClaimableJob) -> bool:
        """Tell whether this very process can run it, given the version that it has."""
        needs = job.problem, job.tree, job.code_needed
        if not self._version or registry.is_built_in(*needs):
            return True
        is_fresh = self._link.assignment.files_read == self._files_read
        return is_fresh and self._version_for(*needs) == self._version

    def has_changed(self) -> bool:
        """A worker's own plug-in runs from its files, and may import one of them at any time."""
        return isinstance(self._version, Inventory) and have_changed(self._version.stamps)

    @property
    def may_be_dropped(self) -> bool:
        """Whether it has been kept for so long that starting afresh costs only a small share."""
        return time.monotonic() - self._loaded_at >= SHORTEST_STAY * self._set_up_seconds

    def note_set_up(self, seconds: float) -> None:
        self._set_up_seconds = max(self._set_up_seconds, START_SECONDS + seconds)

    def prepare(self, lease: Lease, plan: Plan) -> None:
        """Verify a plug-in's job, and import its code unless that has been done."""
        spec = plan.spec
        version = self._version_for(spec.problem, spec.tree, spec.code_needed)
        if lease.code_needed != spec.code_needed:
            raise InputError(f"job {lease.job} has been changed, so its code is not run")
        if version is None or self._version not in (None, version):
            raise OtherCodeError
        if isinstance(version, str):
            signatures.require_signed(plan, own_key(), lease.job)
        if version != self._version:
            self._version, self._loaded_at = version, time.monotonic()
            self._files_read = self._link.assignment.files_read
            self._link.capture_output(lease)
            self._load(version)
        if isinstance(version, str):
            uncarried.forbidden.update((spec.outline or {}).get("uncarried", ()))

    def versions(self) -> list[list[str]]:
        """List what has run the slice that is just over."""
        found = versions.in_use(loading.loaded.libraries if loading.loaded else ())
        versions.programs_run.clear()
        return found

    def _version_for(self, problem: str, tree: str, code_needed: str) -> Version | None:
        needed, assignment = CodeNeeded.parse(code_needed), self._link.assignment
        own = (
            each for each in assignment.own_plugins if each.has(problem, tree, needed.fingerprint)
        )
        is_signed = needed.names_key(assignment.key_id)
        # A program that gives its own copy has found that the signature does not hold.
        if is_signed and not (assignment.only_job and assignment.own_plugins):
            return needed.code_hash
        return next((each for each in own if not have_changed(each.stamps)), None)

    def _load(self, version: Version) -> None:
        try:
            origin = (
                version.origin
                if isinstance(version, Inventory)
                else Origin.of_folder("the stored code", self._unpacked(version))
            )
            if origin.folder:
                uncarried.guard_on_worker(Path(origin.folder))
            loading.load(origin, self._link.assignment.search_path)
        except (UnreachableError, GaveUp):
            raise
        except (Exception, SystemExit) as error:
            if self.has_changed():
                raise OtherCodeError from None
            if not isinstance(error, VueltaError):
                self._link.log(with_traceback(error))
            raise CannotImportError(with_place(error)) from error
        logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")
