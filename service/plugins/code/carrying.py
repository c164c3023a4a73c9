"""`carried`, by which a plug-in names the data files that belong to its code."""

import os
import posixpath
import sys
from collections.abc import Mapping
from inspect import CO_OPTIMIZED
from pathlib import Path, PurePath

from ...errors import InputError
from .code import require_within_limits
from .sources import Stamps, stamp

PARENT = "_parent_"
"""The name that stands for `..` in a stored path, which cannot leave its folder."""

named: dict[Path, str] = {}
"""The paths that `carried` has returned in this process, each with its stored path."""
is_too_late = False
"""Whether the plug-in has been imported, after which `carried` can add no file to its code."""


def carried(name: str | os.PathLike[str]) -> Path:
    """Make a file or a folder beside this module a part of the job's code, and return its path.

    Call it at the module's top level. Open only the path that it returns.
    """
    caller = (frame := sys._getframe(1)).f_globals
    beside = Path(caller["__file__"]).absolute().parent if "__file__" in caller else Path.cwd()
    package = (caller.get("__package__") or "").replace(".", "/")
    relative = os.path.relpath(beside / name, beside)
    if os.path.isabs(name) and relative.startswith(".."):
        raise InputError(f"carried({os.fspath(name)!r}): give its path from the module's folder")
    stored = stored_path(posixpath.join(package, relative))
    if any(part.startswith(".") for part in stored.split("/")):
        raise InputError(
            f"carried({os.fspath(name)!r}): name a file, or a folder below the module's. A hidden"
            " one is never carried"
        )
    unpacked = Path(
        os.path.normpath(beside.joinpath(*[".."] * len(PurePath(package).parts), stored))
    )
    path = unpacked if unpacked.exists() else Path(os.path.normpath(beside / relative))
    is_in_a_function = frame.f_code.co_name.isidentifier() and frame.f_code.co_flags & CO_OPTIMIZED
    if (is_too_late and path not in named) or (is_in_a_function and not path.exists()):
        raise InputError(f"call carried({os.fspath(name)!r}) at the top level of its module")
    if not path.exists():
        raise InputError(f"carried({os.fspath(name)!r}): there is no {path}")
    named[path] = stored
    return path


def stored_path(relative: str) -> str:
    return "/".join(
        PARENT if part == ".." else part for part in posixpath.normpath(relative).split("/")
    )


def files_of(paths: Mapping[Path, str], stamps: Stamps) -> dict[str, Path]:
    """List files by their stored paths. A folder stands for all in it that is not hidden."""
    found: dict[str, Path] = {}
    for path, stored in paths.items():
        for folder, folders, names in os.walk(path):
            stamps.setdefault(folder, stamp(folder))
            folders[:] = [each for each in folders if each[0] != "." and each != "__pycache__"]
            for file in (Path(folder, name) for name in names if name[0] != "."):
                _add(found, f"{stored}/{file.relative_to(path).as_posix()}", file)
            require_within_limits(dict.fromkeys(found, 0))
        if not path.is_dir():
            _add(found, stored, path)
    return found


def read(files: Mapping[str, Path], stamps: Stamps) -> tuple[dict[str, bytes], list[str]]:
    """Return each file's content by its stored path, and the paths of the executable ones."""
    require_within_limits({stored: path.stat().st_size for stored, path in files.items()})
    for path in files.values():
        stamps.setdefault(str(path), stamp(path))
    executables = [stored for stored, path in files.items() if os.access(path, os.X_OK)]
    return {stored: path.read_bytes() for stored, path in files.items()}, executables


def _add(found: dict[str, Path], stored: str, path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} cannot be carried, since it is not a plain file")
    if found.setdefault(stored, path) != path:
        raise InputError(
            f"both {found[stored]} and {path} would be carried as {stored}: rename one"
        )
