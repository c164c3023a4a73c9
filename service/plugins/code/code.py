"""One version of users' code, as a job stores it: some files, and a manifest that lists them.

Each file is stored once, under the SHA-256 of its bytes. So is the manifest, whose hash therefore
stands for every path and every byte of the code.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

from ...errors import InputError
from . import fingerprint

MOST_FILES = 500
MOST_MEGABYTES = 100
PICKLED_CLASS = "class.pickle"


def hash_of(content: bytes) -> str:
    return sha256(content).hexdigest()


@dataclass(frozen=True)
class Code:
    """Some files and the facts needed to run them. The manifest stores each field by its name."""

    files: dict[str, bytes]
    """The content of each file, by its path within the code's folder."""
    main: str
    """The file that defines the problem: a module, or PICKLED_CLASS."""
    fingerprint: str
    executables: list[str] = field(default_factory=list)
    programs: dict[str, str] = field(default_factory=dict)
    """The path of each carried program, by the word that names it in a command."""
    libraries: list[str] = field(default_factory=list)
    """The installed packages that it imports."""
    python: str | None = None
    """The only version, such as `3.11`, that can read a pickled class."""
    released_fingerprint: str | None = None
    """The fingerprint by which jobs of format 2 know a class."""

    def __post_init__(self) -> None:
        require_within_limits({path: len(content) for path, content in self.files.items()})
        for path in self.files:
            if any(not part or part[0] == "." or "\0" in part for part in path.split("/")):
                raise InputError(f"the path {path!r:.100} is hidden, or leads out of its folder")
        if not {self.main, *self.programs.values()} <= self.files.keys():
            raise InputError("the code's manifest names a file that it does not list")

    @classmethod
    def read(cls, code_hash: str, content_of: Callable[[str | None, str], bytes]) -> Self:
        """Read stored code, and check each file against its hash.

        `content_of` gets a file's path, or None for the manifest, and its hash.
        """

        def checked(path: str | None, expected: str) -> bytes:
            if hash_of(content := content_of(path, expected)) != expected:
                raise InputError(f"the stored code has been changed, in {path or 'its manifest'}")
            return content

        text = checked(None, code_hash)
        try:
            manifest = json.loads(text)
            hashes = manifest.pop("files")
            require_within_limits(dict.fromkeys(hashes, 0))
            return cls({path: checked(path, each) for path, each in hashes.items()}, **manifest)
        except (json.JSONDecodeError, UnicodeError, AttributeError, KeyError, TypeError):
            raise InputError("the stored code's manifest cannot be read") from None

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {path: hash_of(self.files[path]) for path in sorted(self.files)}

    @cached_property
    def manifest(self) -> bytes:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return json.dumps(values | {"files": self.hashes}, sort_keys=True).encode()

    @property
    def hash(self) -> str:
        return hash_of(self.manifest)

    @property
    def contents(self) -> dict[str, bytes]:
        """Return every file and the manifest, each under its hash."""
        by_hash = {self.hashes[path]: content for path, content in self.files.items()}
        return by_hash | {self.hash: self.manifest}

    def with_files(self, files: Mapping[str, bytes], executables: list[str]) -> Self:
        """Add carried files, which also count in the fingerprint."""
        new = {path: each for path, each in files.items() if self.files.get(path) != each}
        if clashes := new.keys() & self.files.keys():
            raise InputError(f"two different files would be carried as {min(clashes)}: rename one")
        return replace(
            self,
            files=self.files | new,
            fingerprint=fingerprint.with_files(self.fingerprint, new),
            executables=sorted({*self.executables, *executables}),
        )


def require_within_limits(sizes: Mapping[str, int]) -> None:
    if len(sizes) > MOST_FILES:
        raise InputError(f"a job's code is over the limit of {MOST_FILES} files")
    if sum(sizes.values()) > MOST_MEGABYTES * 10**6:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"a job's code is over the limit of {MOST_MEGABYTES} MB, and its largest file is"
            f" {largest}: keep large data on the workers' disks, and return its path as an option"
        )
