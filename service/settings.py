"""The settings of the service, read from the environment and passed on to workers through it."""

import getpass
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .credentials import with_secrets
from .errors import InputError

SLICE_SECONDS = 3.0
"""A slice is so long that its claim and its commit cost about a hundredth of it."""
LEASE_SECONDS = 60.0
LONGEST_OWNER = 100
BROKER_SCHEMES = ("redis://", "rediss://", "redis+socket://")


@dataclass(frozen=True)
class Settings:
    db: str = field(repr=False)
    broker: str | None = field(default=None, repr=False)
    slice_seconds: float = SLICE_SECONDS
    lease_seconds: float = LEASE_SECONDS

    @classmethod
    def load(
        cls, db: str | os.PathLike[str] | None = None, broker: str | None = None
    ) -> "Settings":
        variables = with_secrets()
        broker = variables.get("VUELTA_BROKER") if broker is None else broker
        if broker and not broker.startswith(BROKER_SCHEMES):
            raise InputError("the broker must be a Redis URL, such as redis://localhost:6379/0")
        if broker and any(each.count("://") > 1 for each in broker.split(";")):
            raise InputError("put a semicolon between the broker's URLs")
        return cls(
            os.fspath(db or variables.get("VUELTA_DB") or _default_database()),
            broker or None,
            _positive("VUELTA_SLICE_SECONDS", SLICE_SECONDS),
            _positive("VUELTA_LEASE_SECONDS", LEASE_SECONDS),
        )

    def environment(self) -> dict[str, str]:
        """Return a worker's environment. A command line would show the passwords to every user."""
        return {
            **with_secrets(),
            "VUELTA_DB": self.db,
            "VUELTA_BROKER": self.broker or "",
            "VUELTA_SLICE_SECONDS": str(self.slice_seconds),
            "VUELTA_LEASE_SECONDS": str(self.lease_seconds),
            **repeatable(),
        }


class WorkerOptions(NamedTuple):
    """What one worker is started with, beside the settings."""

    processes: int | None = None
    idle_exit: float | None = None
    time_limit: float | None = None
    is_local: bool = False
    """True for the local worker of a `run`, which serves only the jobs that it is handed."""


def owner() -> str:
    """Name the user. The name is empty in a container whose user has none."""
    name = os.environ.get("VUELTA_USER", "").strip()
    if len(name) > LONGEST_OWNER:
        raise InputError(f"VUELTA_USER is over the limit of {LONGEST_OWNER} characters")
    with suppress(KeyError, OSError):
        return name or getpass.getuser()
    return ""


def table_megabytes() -> float | None:
    """Return the size for the tables of one job in one process, if the user has set one."""
    if not os.environ.get("VUELTA_TABLE_MB"):
        return None
    return _positive("VUELTA_TABLE_MB", 0, "megabytes")


def _default_database() -> Path:
    from platformdirs import user_data_path

    try:
        return user_data_path("vuelta", ensure_exists=True) / "vuelta.db"
    except OSError as error:
        raise InputError(f"cannot make {error.filename}: {error.strerror}; set VUELTA_DB") from None


def _positive(variable: str, default: float, unit: str = "seconds") -> float:
    text = os.environ.get(variable) or default
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError(f"{variable} must be a positive number of {unit}, not {text!r}")


def repeatable() -> dict[str, str]:
    """Return the variables with which every process that runs users' code is started."""
    return {
        "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"),  # One order for sets of text.
        "OPENBLAS_NUM_THREADS": "1",  # Each process uses one core, and threads break a fork.
        "PYTHONBREAKPOINT": "0",  # Only under `replay` is there anybody to answer a debugger.
    }
