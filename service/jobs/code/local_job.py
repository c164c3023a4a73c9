"""What a program and its local worker tell each other."""

from collections.abc import Sequence
from typing import NamedTuple

from ...inputs.stamps import Stamps
from ...plugins.code.location import Inventory

OVER = "over"
"""The program's word that its last job has ended, so there is nothing to commit. The worker answers
with the same word once it has let go of the database, and then waits for a later job."""
IDLE = "idle"
"""The worker's word that its processes have run out of work, so the job may well have ended."""


class LocalJob(NamedTuple):
    """A job that a program hands to its local worker, with what that needs to import its code."""

    id: int
    own_plugin: Inventory | None = None
    """The program's own copy of the job's code, where no stored code may be run."""
    search_path: Sequence[str] = ()
    """The program's `sys.path`, on which it may have libraries."""
    files_read: Stamps | None = None
    """The files that plug-ins read on import. If one changes, they are imported again."""
