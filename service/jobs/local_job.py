"""What a program tells its local worker."""

from typing import NamedTuple

from ..problems.user_code.package import CodePackage

OVER = "over"
"""The last job has ended, so there is nothing to commit. The worker answers with the same word
once it has let go of the database, and then waits for a later job."""


class LocalJob(NamedTuple):
    id: int
    packages: list[CodePackage]
    """A plug-in's code as the program has it, since the file may change at any moment."""
