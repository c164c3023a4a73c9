"""How much memory may a table take in this process?

A worker's processes get equal shares of what its cgroup or its machine gives. A table may take
what is left of its process's share, after the libraries and the tables of other jobs.
"""

import gc
import resource
from contextlib import suppress
from functools import cache
from weakref import WeakKeyDictionary

import psutil

from ..settings import table_megabytes
from .machine import cgroup_folders

MEGABYTE = 2**20
SUPERVISOR_BYTES = 200 * MEGABYTE
"""The memory set aside for the supervisor, and for the command that has started it."""
MARGIN_BYTES = 64 * MEGABYTE
"""What a process keeps free after it has sized a table, such as for compiling a kernel."""
LEAST_TABLE_BYTES = 32 * MEGABYTE
"""A smaller table would save little beside the process itself, and could make a job endless."""
PART_OF_THE_MACHINE = 0.75
"""The share that a worker may take. The rest is for the system, the database and other programs."""
LIMIT_FILES = {1: ["memory.limit_in_bytes"], 2: ["memory.max", "memory.high"]}
"""The files that hold a limit on memory, for each version of cgroups."""

processes = 1
"""How many processes share the memory. Each process of a worker sets it as it starts."""
_reserved = WeakKeyDictionary[object, int]()


def table_bytes(most_megabytes: int) -> int:
    """Return the size for a table that is made now, and that can do with less than the most."""
    if megabytes := table_megabytes():
        return int(megabytes * MEGABYTE)
    return min(most_megabytes * MEGABYTE, max(LEAST_TABLE_BYTES, left_bytes() - MARGIN_BYTES))


def reserve(owner: object, most_megabytes: int) -> int:
    """Return the size for tables that come and go, and keep it from others while `owner` lives."""
    if table_bytes(most_megabytes) < most_megabytes * MEGABYTE:
        gc.collect()  # A cycle may still hold the tables of an earlier job.
    _reserved[owner] = table_bytes(most_megabytes)
    return _reserved[owner]


def left_bytes() -> int:
    """Return how much of its share this process has neither used nor reserved."""
    resident, virtual = used_bytes()
    left = (_given_bytes() - SUPERVISOR_BYTES) // processes - resident
    addresses, _ = resource.getrlimit(resource.RLIMIT_AS)
    if addresses != resource.RLIM_INFINITY:  # Each process has this limit to itself.
        left = min(left, addresses - virtual)
    return left - sum(_reserved.values())


def used_bytes() -> tuple[int, int]:
    """Return this process's resident and virtual sizes, or zeros if the system does not tell."""
    with suppress(psutil.Error, OSError):
        sizes = psutil.Process().memory_info()
        return sizes.rss, sizes.vms
    return 0, 0


@cache
def _given_bytes() -> int:
    """Return the memory that a whole worker may use."""
    limits = [int(psutil.virtual_memory().total * PART_OF_THE_MACHINE)]
    for version, folder in cgroup_folders("memory"):
        for name in LIMIT_FILES[version]:
            with suppress(OSError, ValueError):  # There is no such file, or the limit is "max".
                limits.append(int((folder / name).read_text()))
    return min(limits)
