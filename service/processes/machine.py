"""What the system says of this machine: which one it is, and how much of it we may use."""

import math
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

PROC = Path("/proc/self")
QUOTA_FILES = {1: ["cpu.cfs_quota_us", "cpu.cfs_period_us"], 2: ["cpu.max"]}
"""The files that hold a CPU quota and then its period, for each version of cgroups."""


def pid_space() -> str:
    """Name the set of processes that this one can see.

    Containers may share a host's name, so on Linux this adds the boot's id and the namespace.
    """
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def is_this_host(host: str, its_pid_space: str) -> bool:
    """Compare the name and, since two machines may both be `localhost`, the boot's id."""
    return host == socket.gethostname() and its_pid_space.split()[:2] == pid_space().split()[:2]


def usable_cores() -> int:
    """Count the cores that this process may run on, within any CPU quota, which is rounded up."""
    limits = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):  # macOS has no affinity.
        limits.append(len(os.sched_getaffinity(0)))
    for version, folder in cgroup_folders("cpu"):
        with suppress(OSError, ValueError):  # The folder has no such files, or the quota is "max".
            text = " ".join((folder / name).read_text() for name in QUOTA_FILES[version])
            quota, period = map(int, text.split())
            if quota > 0 and period > 0:  # Version 1 writes no quota as -1.
                limits.append(math.ceil(quota / period))
    return min(limits)


def cgroup_folders(controller: str) -> Iterator[tuple[int, Path]]:
    """Yield each folder that may hold a limit of this controller, with its version of cgroups.

    They are this process's cgroup and its ancestors, since Slurm puts the limit on an ancestor.
    """
    try:
        cgroups = (PROC / "cgroup").read_text(errors="surrogateescape")
        mounts = (PROC / "mountinfo").read_text(errors="surrogateescape")
    except OSError:  # This is not Linux.
        return
    own = {}  # By the type of the file system.
    for line in cgroups.splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            own["cgroup2"] = PurePosixPath(path)
        elif controller in controllers.split(","):
            own["cgroup"] = PurePosixPath(path)
    for line in mounts.splitlines():
        root, mount_point = line.split()[3:5]  # In a container, the root is its own cgroup.
        file_system = line.partition(" - ")[2].partition(" ")[0]
        if file_system in own and own[file_system].is_relative_to(root):
            below = own[file_system].relative_to(root)
            for each in (below, *below.parents):
                yield 2 if file_system == "cgroup2" else 1, Path(mount_point, each)
