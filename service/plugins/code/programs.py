"""Which words of a command name a program of the user's? Those programs are carried."""

import os
import re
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

WITHIN_A_WORD = re.compile(r"""[^\s;|&()<>=`"']+""")

carried: dict[str, str] | None = None
"""The unpacked program for each word that names one. It is None unless stored code is loaded."""


def add_to(
    code: Code, commands: Iterable[list[str]], folder: Path, taken: Collection[Path]
) -> tuple[Code, dict[str, Path]]:
    """Return the code with the programs that these commands name, and their places.

    `folder` is the plug-in's, and `taken` has the files that are carried already.
    """
    programs: dict[str, str] = {}
    files: dict[str, Path] = {}
    pairs = dict.fromkeys(pair for words in commands for pair in _with_predecessors(words))
    for before, word in pairs:
        if not (path := _users_file(before, word, folder)):
            _refuse_program_within(before, word, folder, taken)
            continue
        stored = carrying.stored_path(os.path.relpath(path, folder))
        if _is_program(path) or path in taken:
            programs[word], files[stored] = stored, path
        elif uncarried.lies_uncarried(path, folder, taken):
            raise InputError(f"the command names {uncarried.advice(stored)}")
    code = code.with_files(*carrying.read(files, {}))
    return replace(code, programs=code.programs | programs), files


def as_unpacked(words: list[str]) -> list[str]:
    """Put the carried programs in place of their words, and refuse a worker's copy of another."""
    if carried is None:
        return words
    for before, word in _with_predecessors(words):
        is_left = word not in carried and not os.path.isabs(word)
        if is_left and (path := _users_file(before, word, Path.cwd())) and _is_program(path):
            raise InputError(
                f"{word} is not carried, as no first seed names it: use the path that `carried`"
                " returns for it"
            )
    return [carried.get(word, word) for word in words]


def _with_predecessors(words: list[str]) -> Iterable[tuple[str | None, str]]:
    return zip([None, *words], words, strict=False)


def _users_file(before: str | None, word: str, folder: Path) -> Path | None:
    """Find the file that a word names, unless that is installed, hidden or elsewhere."""
    if before is None and "/" not in word:  # The system looks for it on its path, and not here.
        return None
    places = (Path(os.path.abspath(Path(start, word))) for start in ("", folder))
    if "\0" in word or not (path := next(filter(os.path.isfile, places), None)):
        return None
    is_elsewhere = os.path.isabs(word) and not path.is_relative_to(folder)
    is_hidden = "/." in "/" + carrying.stored_path(os.path.relpath(path, folder))
    return None if is_elsewhere or is_hidden or _is_installed(path) else path


def _refuse_program_within(
    before: str | None, word: str, folder: Path, taken: Collection[Path]
) -> None:
    """Refuse a word that names a program only in part, as `sh -c "./solver 3"` has.

    A shell or Python would look for it in the worker's folder, which may have an older one.
    """
    module = word.replace(".", "/")
    names = [f"{module}.py", f"{module}/__main__.py"] if before == "-m" else []
    for name in names + [each for each in WITHIN_A_WORD.findall(word) if each != word]:
        path = _users_file("", name, folder)
        if path and _is_program(path) and not (os.path.isabs(name) and path in taken):
            raise InputError(
                f"the command names {name} inside a word, so it is not carried: make its path a"
                " word of its own, or use the path that `carried` returns for it"
            )


def _is_installed(path: Path) -> bool:
    """Tell whether a program is installed. One on the PATH is, even in the user's folder."""
    found = shutil.which(path.name)
    return is_installed(path) or (found == str(path) and path.parent != Path.cwd())


def _is_program(path: Path) -> bool:
    if os.access(path, os.X_OK) or path.suffix.lower() in SCRIPT_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(2) == b"#!"
