"""Where a process imports users' code from, and what it finds there."""

from pathlib import Path
from typing import Any, NamedTuple

from .sources import Stamps


class Origin(NamedTuple):
    """Just one of the last three is given."""

    name: str
    """What messages call it."""
    file: str | None = None
    """A plug-in's file, where its user keeps it."""
    entry_point: str | None = None
    folder: str | None = None
    """Stored code, unpacked."""

    @classmethod
    def of_file(cls, file: str) -> "Origin":
        return cls(file, file=str(Path(file).expanduser().resolve()))

    @classmethod
    def of_folder(cls, name: str, folder: Path) -> "Origin":
        return cls(name, folder=str(folder))


class Inventory(NamedTuple):
    """What a process has imported, as plain data for those that have not."""

    origin: Origin
    fingerprints: tuple[str, ...]
    """That of its new jobs, and then that of its sources alone, as earlier releases made it."""
    problems: dict[str, dict[str, Any]]
    """By name, the `details`, `outline`, `trees` and `class` of each."""
    stamps: Stamps

    def has(self, problem: str, tree: str, fingerprint: str) -> bool:
        """Tell whether it is a job's very code. For a job of release 1, any version is."""
        trees = self.problems.get(problem, {}).get("trees", ())
        return tree in trees and fingerprint in ("", *self.fingerprints)
