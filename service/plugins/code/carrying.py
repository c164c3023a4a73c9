"""Which files does a job carry? This file imports a plug-in where its user keeps it, to find out.

They are the plug-in, the user's modules that it imports, and the data that it names by `carried`.
`programs.py` adds the programs that a command names.
"""

import importlib
import importlib.util
import os
import posixpath
import sys
from collections.abc import Mapping
from inspect import CO_OPTIMIZED
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any, NamedTuple

from ...errors import InputError
from ...inputs.stamps import Stamps, stamp
from .code import Code, require_within_limits
from .fingerprint import fingerprint
from .sources import MAIN, Sources, is_installed

PARENT = "_parent_"
"""The name that stands for `..` in a stored path, which cannot leave its folder."""

named: dict[Path, str] = {}
"""The paths that `carried` has returned in this process, each with its stored path."""
is_too_late = False
"""Whether the plug-in has been imported, after which `carried` can add no file to its code."""


class Collected(NamedTuple):
    """Users' code that has just been imported, with the facts that a job records of it."""

    imported: Any
    """The module, or what an entry point names in it."""
    of_sources: str
    """The fingerprint of just the modules that import statements lead to, as format 2 stored it."""
    libraries: list[str]
    code: Code | None = None
    """The code to store. An installed plug-in has none, since it is not carried."""
    places: dict[str, Path] | None = None
    """The place from which each file of the code was read, by its stored path."""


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


def from_entry_point(value: str, stamps: Stamps) -> Collected:
    from importlib.metadata import EntryPoint

    point = EntryPoint("", value, "")
    Sources(stamps, package := point.module.partition(".")[0]).follow(point.module)
    imported = point.load()
    (sources := Sources(stamps, package)).follow(point.module)
    return Collected(imported, _fingerprint(sources), sorted(sources.libraries))


def from_file(file: str, stamps: Stamps) -> Collected:
    """Import a plug-in's file, whose folder is in `sys.path`, and collect its code.

    Its files are stamped before the import, so that an edit during the import is noticed.
    """
    if not file.endswith(".py"):
        raise InputError("it is not a .py file")
    if not os.path.isfile(file):
        raise InputError("there is no such file")
    Sources(stamps).add_file(MAIN, file)
    before, name = set(sys.modules), _module_name(Path(file))
    module = _import_file(name, file)
    # It may add to `sys.path` as it is imported, and so reach more of the user's files.
    (sources := Sources(stamps)).add_file(MAIN, file)
    of_sources, stated = _fingerprint(sources), set(sources.modules)
    for helper, source in list(sources.modules.items()):
        if helper != MAIN and b"carried(" in source.content:  # A function may import it later.
            importlib.import_module(helper)
    further = _imported_otherwise(sources, sys.modules.keys() - before - {name}, Path(file).parent)

    def stored(key: str) -> str:
        return sources.modules[key].stored_path(key or name)

    files = {key: Path(each.path) for key, each in sources.modules.items() if each.path}
    code = Code(
        {stored(key): sources.modules[key].content for key in files if key in stated},
        f"{name}.py",
        of_sources,
        libraries=sorted(sources.libraries),
    )
    further |= {stored(key): path for key, path in files.items() if key not in stated}
    further |= files_of(named, stamps)
    places = {stored(key): path for key, path in files.items()} | further
    code = code.with_files(*read(further, stamps))
    return Collected(module, of_sources, code.libraries, code, places)


def _fingerprint(sources: Sources) -> str:
    return fingerprint(each.content for each in sources.modules.values())


def _module_name(file: Path) -> str:
    """Name a module after its file, unless that would hide another, as `queue.py` would."""
    name = file.stem.replace(".", "_")
    if name in sys.modules or name in sys.stdlib_module_names:
        return f"{name}_plugin"
    other = importlib.util.find_spec(name)
    return f"{name}_plugin" if other and other.origin and other.origin != str(file) else name


def _import_file(name: str, file: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _imported_otherwise(sources: Sources, imported: set[str], folder: Path) -> dict[str, Path]:
    """Add to `sources` the user's modules that no import statement names.

    Return those that are extension modules, by their stored paths.
    """
    compiled = {}
    for name in sorted(imported):
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if not (spec and spec.has_location and spec.name == name) or name.startswith("vuelta."):
            continue
        path, is_in_own_package = Path(spec.origin), name.partition(".")[0] in sources.modules
        if is_in_own_package or (path.is_relative_to(folder) and not is_installed(path)):
            sources.follow(name)
            if path.suffix != ".py":
                compiled["/".join([*name.split(".")[:-1], path.name])] = path
    return compiled
