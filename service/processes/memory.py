"""How much memory may a table take in this process?

A worker's processes get equal shares of what its cgroup or its machine gives. A table may take
what is left of its process's share, after the libraries and the tables of other jobs.
"""

import gc
import resource
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from weakref import WeakKeyDictionary

import psutil

from ..settings import table_megabytes

MEGABYTE = 2**20
SUPERVISOR_BYTES = 200 * MEGABYTE
"""For the supervisor, and for the command that has started it."""
MARGIN_BYTES = 64 * MEGABYTE
"""For whatever else a process needs after it has sized a table, such as compiling a kernel."""
LEAST_TABLE_BYTES = 32 * MEGABYTE
"""Less would save little beside the process itself, and could make a job endless."""
PART_OF_THE_MACHINE = 0.75
"""The rest is for the system, the database and other programs."""
PROC = Path("/proc/self")
LIMIT_FILES = {"cgroup": ["memory.limit_in_bytes"], "cgroup2": ["memory.max", "memory.high"]}

processes = 1
"""How many processes share the memory. Each process of a worker sets it as it starts."""
_reserved = WeakKeyDictionary[object, int]()


def table_bytes(most_megabytes: int) -> int:
    """The size for a table that is made now, and that can do with less than it would like."""
    if megabytes := table_megabytes():
        return int(megabytes * MEGABYTE)
    return min(most_megabytes * MEGABYTE, max(LEAST_TABLE_BYTES, left_bytes() - MARGIN_BYTES))


def reserve(owner: object, most_megabytes: int) -> int:
    """The size for tables that come and go. No other table gets it while their owner exists."""
    if table_bytes(most_megabytes) < most_megabytes * MEGABYTE:
        gc.collect()  # A cycle may still hold the tables of an earlier job.
    _reserved[owner] = table_bytes(most_megabytes)
    return _reserved[owner]


def left_bytes() -> int:
    """How much of its share this process has neither used nor reserved."""
    resident = virtual = 0
    with suppress(psutil.Error, OSError):  # This system does not tell.
        sizes = psutil.Process().memory_info()
        resident, virtual = sizes.rss, sizes.vms
    left = (_given_bytes() - SUPERVISOR_BYTES) // processes - resident
    addresses, _ = resource.getrlimit(resource.RLIMIT_AS)
    if addresses != resource.RLIM_INFINITY:  # Each process has this limit to itself.
        left = min(left, addresses - virtual)
    return left - sum(_reserved.values())


@cache
def _given_bytes() -> int:
    limits = [int(psutil.virtual_memory().total * PART_OF_THE_MACHINE)]
    for kind, folder in _cgroup_folders():
        for name in LIMIT_FILES[kind]:
            with suppress(OSError, ValueError):  # No such controller here, or "max".
                limits.append(int((folder / name).read_text()))
    return min(limits)


def _cgroup_folders() -> Iterator[tuple[str, Path]]:
    """This process's cgroups and their ancestors, since Slurm puts the limit on an ancestor."""
    try:
        cgroups, mounts = (
            (PROC / name).read_text(errors="surrogateescape").splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:  # This is not Linux.
        return
    own = {
        "cgroup" if controllers else "cgroup2": PurePosixPath(path)
        for _, controllers, path in (line.split(":", 2) for line in cgroups)
        if not controllers or "memory" in controllers.split(",")
    }
    for line in mounts:
        # In a container, the root of a mount is the container's own cgroup.
        (root, place), kind = line.split()[3:5], line.partition(" - ")[2].partition(" ")[0]
        if kind in own and own[kind].is_relative_to(root):
            below = own[kind].relative_to(root)
            yield from ((kind, Path(place, each)) for each in (below, *below.parents))
