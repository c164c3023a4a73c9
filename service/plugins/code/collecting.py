"""Importing a plug-in where its user keeps it, and collecting the files that belong to its code."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ...errors import InputError
from . import carrying
from .code import Code
from .fingerprint import fingerprint
from .sources import MAIN, Sources, Stamps, is_installed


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
    further |= carrying.files_of(carrying.named, stamps)
    places = {stored(key): path for key, path in files.items()} | further
    code = code.with_files(*carrying.read(further, stamps))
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
