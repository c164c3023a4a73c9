"""Telling whether a worker runs on this machine."""

import os
import socket
from contextlib import suppress
from pathlib import Path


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
