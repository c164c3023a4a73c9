"""Which words of a command name a program of the user's? Those programs are carried."""

import os
import shutil
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from . import carrying, uncarried
from .code import Code
from .sources import is_installed

SCRIPT_SUFFIXES = {
    ".awk", ".bash", ".g", ".gap", ".gp", ".jar", ".jl", ".js", ".lua", ".m", ".php", ".pl", ".py",
    ".r", ".rb", ".sage", ".sed", ".sh", ".tcl", ".wl", ".wls",
}  # fmt: skip

carried: dict[str, str] = {}
"""In a process that runs stored code: for each such word, the path of its unpacked program."""


def add_to(
    code: Code, commands: Iterable[list[str]], folder: Path, taken: Collection[Path]
) -> tuple[Code, dict[str, Path]]:
    """Carry the programs that these commands name. Also give each new file by its stored path.

    `folder` is the plug-in's, and `taken` has the files that are carried already.
    """
    words = dict.fromkeys((word, at == 0) for each in commands for at, word in enumerate(each))
    programs: dict[str, str] = {}
    files: dict[str, Path] = {}
    for word, is_first in words:
        is_on_path = is_first and "/" not in word  # The system looks for it there, and not here.
        places = (Path(os.path.abspath(Path(start, word))) for start in ("", folder))
        if is_on_path or "\0" in word or not (path := next(filter(os.path.isfile, places), None)):
            continue
        stored = carrying.stored_path(os.path.relpath(path, folder))
        is_elsewhere = os.path.isabs(word) and not path.is_relative_to(folder)
        if is_elsewhere or _is_installed(path) or "/." in f"/{stored}":
            continue
        if _is_program(path) or path in taken:
            programs[word], files[stored] = stored, path
        elif uncarried.lies_uncarried(path, folder, taken):
            raise InputError(f"the command names {uncarried.advice(stored)}")
    code = code.with_files(*carrying.read(files, {}))
    return replace(code, programs=code.programs | programs), files


def _is_installed(path: Path) -> bool:
    """One that the system would find by its name is installed, even in the user's folder."""
    found = shutil.which(path.name)
    return is_installed(path) or (found == str(path) and path.parent != Path.cwd())


def _is_program(path: Path) -> bool:
    if os.access(path, os.X_OK) or path.suffix.lower() in SCRIPT_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(2) == b"#!"
