"""The versions of what belongs to the machine, and is not carried: Python, libraries, programs."""

import os
import platform
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import file_digest

from ...inputs.stamps import Stamp, stamp
from ...version import __version__

ALWAYS = "numpy", "numba"
SHOWN_DIGITS = 12

programs_run: set[tuple[str, str]] = set()
"""The name and the hash of each installed program that has been run since this was last cleared."""


def in_use(libraries: Iterable[str]) -> list[list[str]]:
    """List the versions of Python, Vuelta, the imported libraries and the programs run."""
    imported = [name for name in dict.fromkeys([*ALWAYS, *libraries]) if name in sys.modules]
    pairs = [("Python", platform.python_version()), ("vuelta", __version__)]
    pairs += [(name, _of_library(name)) for name in imported]
    return list(map(list, [*pairs, *sorted(programs_run)]))


def note_program(word: str, name: str) -> None:
    """Record that a program is run. It need not tell its version, so its hash stands for that."""
    if word != sys.executable and (path := shutil.which(word, os.F_OK if "/" in word else os.X_OK)):
        with suppress(OSError):  # It may be executed, but not read.
            programs_run.add((name, _of_program(path, stamp(path))))


@cache
def _of_program(path: str, changes: Stamp) -> str:
    with open(path, "rb") as file:
        return "sha256:" + file_digest(file, "sha256").hexdigest()[:SHOWN_DIGITS]


@cache
def _of_library(name: str) -> str:
    if isinstance(version := vars(sys.modules[name]).get("__version__"), str):
        return version
    from importlib import metadata

    return ", ".join(map(metadata.version, metadata.packages_distributions().get(name, ()))) or "?"
