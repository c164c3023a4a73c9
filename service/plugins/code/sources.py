"""Which modules are a plug-in's own? Those that it imports and that are not installed libraries."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ...inputs.stamps import Stamps, stamp

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
MAIN = ""
"""The key of a plug-in's own file among its sources."""


class Source(NamedTuple):
    path: str | None
    """The module's file, or None for a package that has no `__init__.py`."""
    content: bytes
    package_folders: list[str] | None

    def stored_path(self, module: str) -> str:
        ending = ".py" if self.package_folders is None else "/__init__.py"
        return module.replace(".", "/") + ending


def is_users(thing: Any) -> bool:
    """Tell whether a module, class or function is the user's own, and not from a library."""
    return is_users_module(
        thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__)
    )


def is_users_module(name: str) -> bool:
    if name == "__main__":
        return True
    if name.partition(".")[0] in {"vuelta", *sys.stdlib_module_names}:
        return False
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return not LIBRARY_FOLDERS & set(Path(file).parts)


def is_installed(path: Path) -> bool:
    """Tell whether a file belongs to this Python or to one of its libraries."""
    pythons = Path(sys.prefix, "bin"), Path(os.__file__).parent
    return bool(LIBRARY_FOLDERS & set(path.parts)) or any(map(path.is_relative_to, pythons))


def holds_libraries(folder: Path) -> bool:
    return bool(LIBRARY_FOLDERS & set(folder.parts)) or any(folder.glob("*.dist-info"))


class Sources:
    """The user's modules and the libraries that import statements lead to. Nothing is imported.

    Each file gets an entry in `stamps` just before it is first read. `package` counts as the user's
    even though it is installed.
    """

    def __init__(self, stamps: Stamps, package: str | None = None) -> None:
        self._stamps, self._package, self._seen = stamps, package, set[str]()
        self.modules: dict[str, Source] = {}
        self.libraries: set[str] = set()

    def add_file(self, module: str, path: str | None, folders: list[str] | None = None) -> None:
        content = b""
        if path:
            self._stamps.setdefault(path, stamp(path))
            content = Path(path).read_bytes()
        self.modules[module] = Source(path, content, folders)
        for imported in _imports(content, module if folders else module.rpartition(".")[0]):
            self.follow(imported)

    def follow(self, module: str) -> None:
        if module in self._seen:
            return
        self._seen.add(module)
        if parent := module.rpartition(".")[0]:
            self.follow(parent)
            folders = self.modules[parent].package_folders if parent in self.modules else None
            spec = _find_in(module, folders) if folders else None
        else:
            spec = self._find_own(module)
        if spec and (spec.origin is None or spec.origin.endswith(".py")):
            locations = spec.submodule_search_locations
            self.add_file(module, spec.origin, None if locations is None else list(locations))

    def _find_own(self, name: str) -> ModuleSpec | None:
        if name in sys.stdlib_module_names or name in ("vuelta", "__main__"):
            return None
        spec = next(filter(None, (each.find_spec(name, None) for each in sys.meta_path)), None)
        if spec and name != self._package and _is_library(spec):
            self.libraries.add(name)
            return None
        return spec


def _find_in(module: str, folders: Sequence[str]) -> ModuleSpec | None:
    """Find a module by its last name alone, since its parent need not be imported."""
    name = module.rpartition(".")[2]
    spec = PathFinder.find_spec(name, list(folders))
    if spec and spec.origin is None:
        places = (os.path.join(folder, name) for folder in folders)
        spec.submodule_search_locations = list(filter(os.path.isdir, places))
    return spec


def _is_library(spec: ModuleSpec) -> bool:
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    return holds_libraries(place.parent)


def syntax_nodes(source: bytes) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError):  # Importing it will say so.
        yield from ast.walk(ast.parse(source))


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Yield whatever might be a module: in `from a import b`, both `a` and `a.b`."""
    for node in syntax_nodes(source):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
