"""`resume --trust`: showing a job that has another key, and signing it with this one."""

import json
import posixpath
from collections.abc import Callable
from dataclasses import replace

from ..errors import InputError
from ..jobs.code import signatures
from ..jobs.records import Record
from ..plugins.code.code import PICKLED_CLASS
from ..plugins.code.key import own_key
from ..store.jobs import code_changes
from ..store.results.result_rows import StoredJob
from . import access, provenance

SETTINGS = "tree", "find", "strategy", "limit", "keep", "seed", "seeds"

Approve = Callable[[Record], bool]
"""A callback that says whether to sign. It gets a record with `job`, `problem`, `params`,
`settings`, `configs`, `programs`, `inputs` and `files`."""


def sign(job: StoredJob, approve: Approve) -> None:
    """Show a job for approval, and sign the very copy that was shown, whatever is written since."""
    if access.is_trusted(job):
        return
    if not (stored := provenance.stored_code(job)):
        raise InputError(f"job {job.id} has no stored code, so there is nothing to trust")
    if any(each.main == PICKLED_CLASS for each in stored.values()):
        raise InputError(
            f"the code of job {job.id} is a pickled class, which nobody can read before it runs."
            " Use the key that it was submitted with, or pass your own copy of the class:"
            f" `client.job({job.id}).resume(here=True, problem=TheClass)`"
        )
    plan, key = job.plan(), own_key()
    shown = {
        "job": job.id,
        "problem": plan.spec.problem,
        "params": plan.spec.params,
        "settings": {name: getattr(plan.spec, name) for name in SETTINGS},
        "configs": [json.loads(each.data) for each in plan.instances],
        "programs": stored[""].programs,
        "inputs": {each.hash: each.data for each in plan.files},
        "files": {
            posixpath.join(folder, path): content
            for folder, each in stored.items()
            for path, content in each.files.items()
        },
    }
    if not approve(shown):
        raise InputError(f"job {job.id} is not signed")
    # Its paths are those of another person's machine, and must not lead to files on this one.
    signed = signatures.signed(plan._replace(spec=replace(plan.spec, source=None)), key)
    code_changes.sign(job.database, job.id, plan.spec, signed.spec)
