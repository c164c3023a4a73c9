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
from .fingerprint import fingerprint
from .sources import is_installed
from .unpacking import without_folder

SCRIPT_SUFFIXES = {
    ".awk", ".bash", ".g", ".gap", ".gp", ".jar", ".jl", ".js", ".lua", ".m", ".php", ".pl", ".py",
    ".r", ".rb", ".sage", ".sed", ".sh", ".tcl", ".wl", ".wls",
}  # fmt: skip

WITHIN_A_WORD = re.compile(r"""[^\s;|&()<>=`"']+""")

carried: dict[str, str] | None = None
"""The unpacked program for each word that names one. It is None unless stored code is loaded."""
folder: Path | None = None
"""A worker has unpacked its stored code here. Each part of a `program` job gets a copy."""

PROGRAM = "program"
PROGRAM_FILE = "vuelta-program"
_PROGRAM_TEXT = b"This job runs the words in its parameters.\n"
PROGRAM_CODE = Code({PROGRAM_FILE: _PROGRAM_TEXT}, PROGRAM_FILE, fingerprint([_PROGRAM_TEXT]))
"""The stored code of a `program` job, before its files are added. As any other, it makes the job
need a signature."""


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


def add_to_program(
    code: Code, commands: Iterable[list[str]], carry: Iterable[str]
) -> tuple[Code, dict[str, Path]]:
    """Do as `add_to` for a `program` job, which also carries the paths in `carry`.

    It runs among its carried files, so a word may name one of those in any way.
    """
    here, stored_as = Path.cwd(), {}
    for name in carry:
        path = Path(os.path.abspath(name))
        if not path.exists():
            raise InputError(f"--carry {name}: there is no such file or folder")
        if here not in path.parents or "/." in f"/{(stored := path.relative_to(here))}":
            raise InputError(
                f"--carry {name}: name a file or a folder below the current one, and no hidden one"
            )
        stored_as[path] = stored.as_posix()
    files, programs = carrying.files_of(stored_as, {}), {}
    pairs = dict.fromkeys(pair for words in commands for pair in _with_predecessors(words))
    for before, word in pairs:
        named = _users_file(before, word, here)
        if named and (_is_program(named) or named in files.values()):
            programs[word] = carrying.stored_path(os.path.relpath(named, here))
            files[programs[word]] = named
    for before, word in pairs:
        if word not in programs:
            _refuse_if_left_behind(before, word, files.values())
    code = code.with_files(*carrying.read(files, {}))
    for first in {word for before, word in pairs if before is None} & programs.keys():
        if re.match(rb"#![^\n]*\r", code.files[programs[first]]):
            raise InputError(f"{first} has the line ends of Windows, so its #! line cannot work")
    return replace(code, programs=programs), files


def _refuse_if_left_behind(before: str | None, word: str, taken: Collection[Path]) -> None:
    """Refuse a word of a `program` job that needs a file which its workers will not have."""
    if before is None and not shutil.which(word):
        if os.path.isfile(word) and "/" not in word:
            raise InputError(f"{word} is not installed: for the one in this folder, write ./{word}")
        if "/" in word and not os.path.isabs(word):
            raise InputError(f"there is no program {word}")
    if before is None and "/" not in word:
        return
    for name in dict.fromkeys([word, *_names_within(before, word)]):
        if not (path := _users_file("", name, Path.cwd())):
            continue
        relative = os.path.relpath(path)
        if os.path.isabs(name) and _is_program(path):  # A worker's copy of it could be stale.
            raise InputError(f"the command names {name} inside a word: write ./{relative}")
        if not os.path.isabs(name) and path not in taken:
            raise InputError(
                f"the command names {name}, which its workers will not have: add --carry {relative}"
            )


def installed_in(words: list[str]) -> list[str]:
    """List the installed programs that a command may run: it may begin with `sh -c` or `nice`."""
    names = dict.fromkeys([words[0], *WITHIN_A_WORD.findall(" ".join(words[1:]))])
    own = (name for name in names if name not in (carried or ()) and without_folder(name) == name)
    return [name for name in own if "\0" not in name and _is_runnable(name)]


def _is_runnable(name: str) -> bool:
    is_script = os.path.isabs(name) and os.path.isfile(name) and os.access(name, os.R_OK)
    return bool(shutil.which(name)) or (is_script and _is_program(Path(name)))


def as_unpacked(words: list[str], *, in_own_folder: bool = False) -> list[str]:
    """Put the carried programs in place of their words, and refuse a worker's copy of another."""
    if carried is None:
        return words
    for before, word in () if in_own_folder else _with_predecessors(words):
        is_left = word not in carried and not os.path.isabs(word)
        if is_left and (path := _users_file(before, word, Path.cwd())) and _is_program(path):
            raise InputError(
                f"{word} is not carried, as no first seed or part names it: use the path that"
                " `carried` returns for it"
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
    for name in _names_within(before, word):
        path = _users_file("", name, folder)
        if path and _is_program(path) and not (os.path.isabs(name) and path in taken):
            raise InputError(
                f"the command names {name} inside a word, so it is not carried: make its path a"
                " word of its own, or use the path that `carried` returns for it"
            )


def _names_within(before: str | None, word: str) -> list[str]:
    module = word.replace(".", "/")
    names = [f"{module}.py", f"{module}/__main__.py"] if before == "-m" else []
    return names + [each for each in WITHIN_A_WORD.findall(word) if each != word]


def _is_installed(path: Path) -> bool:
    """Tell whether a program is installed. One on the PATH is, even in the user's folder."""
    found = shutil.which(path.name)
    return is_installed(path) or (found == str(path) and path.parent != Path.cwd())


def _is_program(path: Path) -> bool:
    if os.access(path, os.X_OK) or path.suffix.lower() in SCRIPT_SUFFIXES:
        return True
    with path.open("rb") as file:
        return file.read(2) == b"#!"
