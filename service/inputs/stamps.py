"""A file's *stamp* shows whether it has changed, without reading it."""

import os
from collections.abc import Mapping
from contextlib import suppress

Stamp = tuple[int, int, int] | None
"""A file's inode, size and time of change, or None if it is missing."""
Stamps = dict[str, Stamp]


def stamp(path: str | os.PathLike[str]) -> Stamp:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


def have_changed(stamps: Mapping[str, Stamp]) -> bool:
    return any(stamp(path) != before for path, before in stamps.items())
