"""A plug-in's source files as they were at one moment: its own, and the user's modules that it
imports. Installed libraries are left out."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from ...errors import InputError

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}

Stamp = tuple[int, int, int] | None
"""Changes whenever a file does. None for a missing file."""


class Origin(NamedTuple):
    """Where a plug-in comes from: a file in VUELTA_PLUGINS, or the value of an entry point."""

    name: str
    module: str
    attribute: str | None = None
    file: str | None = None

    @classmethod
    def of_file(cls, file: str) -> "Origin":
        path = Path(file).expanduser().resolve()
        # Numba's cache finds a function's module by name, so the name is the same in every process.
        stem = path.stem.replace(".", "_")
        return cls(file, f"vuelta_plugin_{stem}_{crc32(bytes(path)):08x}", file=str(path))


class Import(NamedTuple):
    """A plug-in's name, with the state of its file."""

    name: str
    stamp: Stamp


class Source(NamedTuple):
    path: str | None
    """None for a package that has no `__init__.py`."""
    content: bytes
    package_folders: list[str] | None


Snapshot = dict[str, Source]
"""By the names of the modules."""


def stamp(path: str) -> Stamp:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


def take(origin: Origin, stamps: dict[str, Stamp]) -> Snapshot:
    """Each file gets an entry in `stamps` just before it is read, even if reading it fails."""
    return _Walk(origin, stamps).snapshot


class _Walk:
    """Follows import statements, also those inside functions, and imports nothing."""

    def __init__(self, origin: Origin, stamps: dict[str, Stamp]) -> None:
        self._origin, self._stamps, self._seen = origin, stamps, set[str]()
        self.snapshot: Snapshot = {}
        if not origin.file:
            self._follow(origin.module)
        elif origin.file.endswith(".py"):
            self._add(origin.module, origin.file, None)
        else:
            raise InputError("it is not a .py file")

    def _follow(self, module: str) -> None:
        if module in self._seen or module in self.snapshot:
            return
        self._seen.add(module)
        if parent := module.rpartition(".")[0]:
            self._follow(parent)
            folders = self.snapshot[parent].package_folders if parent in self.snapshot else None
            spec = _find_in(module, folders) if folders else None
        else:
            spec = self._find_own(module)
        # Compiled modules have no source, so they count as libraries.
        if spec and (spec.origin is None or spec.origin.endswith(".py")):
            folders = spec.submodule_search_locations
            self._add(module, spec.origin, None if folders is None else list(folders))

    def _find_own(self, name: str) -> ModuleSpec | None:
        """As Python would find it, or else beside the plug-in's file."""
        if name in sys.stdlib_module_names or name in ("vuelta", "__main__"):
            return None
        finders = (each for each in sys.meta_path if not hasattr(each, "serves_snapshots"))
        spec = next(filter(None, (each.find_spec(name, None) for each in finders)), None)
        if spec is None and self._origin.file:
            return _find_in(name, [os.path.dirname(self._origin.file)])
        is_its_package = name == self._origin.module.partition(".")[0]
        return spec if spec and (is_its_package or not _is_library(spec)) else None

    def _add(self, module: str, path: str | None, folders: list[str] | None) -> None:
        content = b""
        if path:
            self._stamps.setdefault(path, stamp(path))
            content = Path(path).read_bytes()
        self.snapshot[module] = Source(path, content, folders)
        for imported in _imports(content, module if folders else module.rpartition(".")[0]):
            self._follow(imported)


def _find_in(module: str, folders: Sequence[str]) -> ModuleSpec | None:
    """By its last name alone, since its parent need not be imported."""
    name = module.rpartition(".")[2]
    spec = PathFinder.find_spec(name, list(folders))
    if spec and spec.origin is None:
        places = (os.path.join(folder, name) for folder in folders)
        spec.submodule_search_locations = list(filter(os.path.isdir, places))
    return spec


def _is_library(spec: ModuleSpec) -> bool:
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    return bool(LIBRARY_FOLDERS & set(place.parts)) or any(place.parent.glob("*.dist-info"))


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Whatever might be a module: in `from a import b`, both `a` and `a.b`."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Importing it will say so.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
