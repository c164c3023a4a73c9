"""Where a process imports users' code from, and what it finds there."""

from pathlib import Path
from typing import Any, NamedTuple

from ...inputs.stamps import Stamps


class Location(NamedTuple):
    """The place of users' code. Exactly one of `file`, `entry_point` and `folder` is set."""

    name: str
    """The name by which messages call the code."""
    file: str | None = None
    """A plug-in's file, where its user keeps it."""
    entry_point: str | None = None
    folder: str | None = None
    """The folder in which stored code is unpacked."""

    @classmethod
    def of_file(cls, file: str) -> "Location":
        return cls(file, file=str(Path(file).expanduser().resolve()))

    @classmethod
    def of_folder(cls, name: str, folder: Path) -> "Location":
        return cls(name, folder=str(folder))


class Inventory(NamedTuple):
    """What a process has imported, as plain data for those that have not."""

    location: Location
    fingerprints: tuple[str, ...]
    """The fingerprint that new jobs get, and then the one that format 2 stored for this code."""
    problems: dict[str, dict[str, Any]]
    """The `details`, `outline`, `trees` and `class` of each problem, by its name."""
    stamps: Stamps

    def has(self, problem: str, tree: str, fingerprint: str) -> bool:
        """Tell whether this is a job's very code. The empty fingerprint of format 1 matches any."""
        trees = self.problems.get(problem, {}).get("trees", ())
        return tree in trees and fingerprint in ("", *self.fingerprints)
