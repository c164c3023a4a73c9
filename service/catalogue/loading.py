"""Importing users' code into this process, which runs that one version for the rest of its life."""

import importlib
import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from ..contract.problem import Problem
from ..errors import InputError
from ..inputs.stamps import Stamps, have_changed
from ..plugins.code import bundled, carrying, classes, programs, uncarried, unpacking
from ..plugins.code.carrying import Collected
from ..plugins.code.code import PICKLED_CLASS, Code
from ..plugins.code.location import Inventory, Location
from ..plugins.code.sources import holds_libraries
from ..plugins.cover.adapter import PluginCover
from ..plugins.cover.definition import ExactCover
from ..plugins.marks import marked_methods
from ..plugins.parts.adapter import PluginParts
from ..plugins.parts.definition import SplitCommand
from ..plugins.parts.program import Program
from ..plugins.search.adapter import PluginSearch
from ..plugins.search.backtracking import Backtracking
from . import descriptions

BASES = Backtracking, ExactCover, SplitCommand, Problem

loaded: "LoadedCode | None" = None


class LoadedCode:
    """The users' code that this process has imported, and the problems that it defines."""

    def __init__(self, location: Location, collected: Collected, stamps: Stamps) -> None:
        self.location, self.stamps = location, stamps
        imported, of_sources, self.libraries, self.code, places = collected
        self.places = places or {}
        self.fingerprints = self.code.fingerprint if self.code else of_sources, of_sources
        self._definitions = {each.name: each for each in _definitions(imported)}
        self.problems = {name: _problem(each) for name, each in self._definitions.items()}
        if not self.problems:
            raise InputError('it defines no problem with a name: give its class `name = "…"`')

    @property
    def folder(self) -> Path:
        """Return the folder in which its user keeps the code. For a class, it is the current
        one."""
        return Path(self.location.file).parent if self.location.file else Path.cwd()

    @property
    def taken(self) -> set[Path]:
        """Return the files that belong to the code, at the places where this process reads them."""
        if self.location.folder and self.code:
            return {Path(self.location.folder, path) for path in self.code.files}
        return set(self.places.values())

    def uncarried_file(self) -> str | None:
        """Return a refusal if the code has opened a file that lies beside it and is not carried."""
        modules = (place.parent for path, place in self.places.items() if path.endswith(".py"))
        folders = list(dict.fromkeys([self.folder, *modules]))
        return uncarried.refusal(folders, self.taken) if self.code else None

    def inventory(self) -> Inventory:
        problems = {
            name: {
                "details": descriptions.details(problem),
                "outline": descriptions.outline(problem),
                "trees": list(problem.trees),
                "class": self._definitions[name].__name__,
            }
            for name, problem in self.problems.items()
        }
        return Inventory(self.location, self.fingerprints, problems, self.stamps)


def load(
    location: Location, search_path: Sequence[str] = (), stamps: Stamps | None = None
) -> LoadedCode:
    """Import users' code.

    `search_path` is the `sys.path` of the user's program, and `stamps` gets each file read.
    """
    global loaded
    assert not loaded
    stamps = {} if stamps is None else stamps
    # Libraries come first, so that a user's `random.py` hides none.
    if location.folder:  # A module of the user's that is not stored must not be found.
        search_path = [each for each in search_path if holds_libraries(Path(each))]
    beside = [os.path.dirname(location.file)] if location.file else []
    sys.path += [each for each in dict.fromkeys([*beside, *search_path]) if each not in sys.path]
    importlib.invalidate_caches()
    if location.folder:
        collected = _from_folder(Path(location.folder))
    else:
        sys.dont_write_bytecode = True  # It would miss a second edit within one second.
        if location.file:
            collected = carrying.from_file(location.file, stamps)
        else:
            collected = carrying.from_entry_point(str(location.entry_point), stamps)
        carrying.is_too_late = True
    if have_changed(stamps):
        raise InputError("its files changed while they were being read")
    loaded = LoadedCode(location, collected, stamps)
    return loaded


def require_definition(definition: Any) -> None:
    if not (isinstance(definition, type) and issubclass(definition, BASES)):
        kinds = "Backtracking, ExactCover, SplitCommand, Trial, Command or Evolution"
        raise InputError(
            f"{definition!r:.60} is no problem: give a name, a .py file, or a class of {kinds}"
        )
    if not hasattr(definition, "name"):
        raise InputError(f'{definition.__name__} needs a name: add a line `name = "…"` to it')


class _StoredModules:
    """An import finder that puts stored modules first, even if a plug-in changes `sys.path`."""

    def __init__(self, code: Code, folder: Path) -> None:
        self._names = {
            path.partition("/")[0].removesuffix(".py")
            for path in code.files
            if path.endswith(".py")
        }
        self._folder = str(folder)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folder]) if name in self._names else None


def _from_folder(folder: Path) -> Collected:
    code = unpacking.read(folder)
    programs.carried = {word: str(folder / path) for word, path in code.programs.items()}
    if code.main == programs.PROGRAM_FILE:  # Its Python files are scripts, and not for importing.
        return Collected(Program, code.fingerprint, [], code)
    if name := bundled.name_in(code):
        return Collected(bundled.definition(name, code), code.fingerprint, [], code)
    sys.path.insert(0, str(folder))
    sys.meta_path.insert(0, _StoredModules(code, folder))
    if code.main == PICKLED_CLASS:
        imported = classes.unpickle(code, folder)
    else:
        imported = importlib.import_module(code.main.removesuffix(".py"))
    return Collected(imported, code.released_fingerprint or code.fingerprint, code.libraries, code)


def _definitions(imported: Any) -> Iterator[Any]:
    if not isinstance(imported, ModuleType):
        yield imported
        return
    names = set()
    for member in dict.fromkeys(each for _, each in inspect.getmembers(imported, inspect.isclass)):
        own = member.__module__ == imported.__name__
        if own and issubclass(member, BASES) and "name" in vars(member):
            if member.name in names:
                raise InputError(f"the name {member.name} is taken")
            names.add(member.name)
            yield member


def _problem(definition: Any) -> Problem:
    """Make the problem that the engine sees. An experiment is one, and needs no adapter."""
    problem: Problem
    if isinstance(definition, type) and issubclass(definition, Backtracking):
        problem = PluginSearch(definition)
    elif isinstance(definition, type) and issubclass(definition, ExactCover):
        problem = PluginCover(definition)
    elif isinstance(definition, type) and issubclass(definition, SplitCommand):
        problem = PluginParts(definition)
    else:
        problem = definition()
    if not isinstance(problem, PluginSearch) and (marked := marked_methods(definition)):
        raise InputError(f"{min(marked)} works only in a Backtracking, which {problem.name} is not")
    texts = problem.name, *problem.trees
    if not all(isinstance(each, str) and each.isprintable() for each in texts):
        raise InputError("a problem's name and version must be printable text")
    return problem
