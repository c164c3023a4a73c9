"""Which code ran a job, and on what: the record that `vuelta code --json` prints."""

import os
import posixpath
from collections import defaultdict
from pathlib import Path

from ..errors import InputError
from ..jobs.records import Record
from ..plugins.code import unpacking
from ..plugins.code.code import Code
from ..plugins.code.fingerprint import CLASS_PREFIX
from ..store.jobs import activity, code
from ..store.results.result_rows import StoredJob
from . import access


def versions(job: StoredJob) -> Record:
    """Return `versions`, each with its hosts, and the names in which the workers `differed`."""
    hosts = defaultdict[tuple[str, str], set[str]](set)
    for host, pairs in activity.versions_by_host(job.database, job.id):
        for name, version in pairs:
            hosts[name, version].add(host)
    names = [name for name, _ in hosts]
    in_order = sorted(hosts, key=lambda pair: (names.index(pair[0]), pair[1]))
    return {
        "versions": [
            {"name": name, "version": version, "hosts": sorted(hosts[name, version])}
            for name, version in in_order
        ],
        "differed": [name for name in dict.fromkeys(names) if names.count(name) > 1],
    }


def record(job: StoredJob) -> Record:
    spec = job.spec
    files = [
        {"path": posixpath.join(folder, path), "bytes": len(each.files[path]), "sha256": hashed}
        for folder, each in stored_code(job).items()
        for path, hashed in each.hashes.items()
    ]
    return {
        "job": job.id,
        "problem": spec.problem,
        "fingerprint": spec.code or None,
        "sha256": spec.code_hash,
        "key": spec.key_id,
        "trusted": access.is_trusted(job) if spec.code_hash else None,
        "earlier": [each for each in job.history.versions(spec.code) if each != spec.code],
        "files": files,
    } | versions(job)


def stored_code(job: StoredJob) -> dict[str, Code]:
    """Return the job's code under the empty name, and each earlier one under a folder's name."""
    spec = job.spec
    hashes = {"": spec.code_hash} if spec.code_hash else {}
    earlier = (each for label, each in spec.earlier_code.items() if label != spec.code)
    hashes |= {f"earlier-{number}": each for number, each in enumerate(earlier, 1)}
    return {folder: code.read(job.database, each) for folder, each in hashes.items()}


def command(job: StoredJob) -> tuple[str, Record | None]:
    """Return the word by which a job's problem is typed, and its outline, if it can be typed."""
    spec, source = job.spec, job.spec.source or {}
    word = spec.problem
    if source.get("file") and not source.get("by_name"):
        word = os.path.basename(source["file"])
        if not source.get("is_alone"):
            word += f":{spec.problem}"
    return word, None if spec.code.startswith(CLASS_PREFIX) else access.outline(job)


def files(job: StoredJob) -> dict[str, bytes]:
    return dict(code.read(job.database, job.spec.code_hash).files) if job.spec.code_hash else {}


def write(job: StoredJob, folder: Path) -> None:
    if not (stored := stored_code(job)):
        why = "a built-in problem" if access.is_built_in(job) else "stored without its code"
        why = "of imported runs" if job.spec.is_imported else why
        raise InputError(f"job {job.id} has no files to write: it is {why}")
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty: name a new folder")
        for name, each in stored.items():
            unpacking.write(each, folder / name)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
