"""Every problem by name: the built-in ones, entry points, and the files in VUELTA_PLUGINS."""

import importlib
import importlib.util
import inspect
import logging
import os
import sys
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from ..errors import InputError
from .contract.problem import Problem

BUILT_IN = {
    "queens": "queens.definition:Queens",
    "magic": "magic.definition:Magic",
    "knight": "knight.definition:Knight",
    "knapsack": "knapsack.definition:Knapsack",
    "sudoku": "sudoku.definition:Sudoku",
    "ga-sudoku": "ga_sudoku.definition:GaSudoku",
    "warnsdorff": "warnsdorff.definition:Warnsdorff",
}

log = logging.getLogger("vuelta")
_plugins_by_files: dict[str, dict[str, Problem]] = {}


def find(name: str) -> Problem | None:
    """A built-in problem loads no plug-in, so that a broken one cannot disturb it."""
    return _built_in(name) if name in BUILT_IN else _plugins().get(name)


def get(name: str) -> Problem:
    if problem := find(name):
        return problem
    known = names()
    close = get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
    raise InputError(f"no problem is called {name!r}: {hint} (VUELTA_PLUGINS names your own)")


def names() -> list[str]:
    return [*BUILT_IN, *_plugins()]


@cache
def _built_in(name: str) -> Problem:
    module, _, attribute = BUILT_IN[name].partition(":")
    problem: Problem = getattr(importlib.import_module(f".{module}", __package__), attribute)()
    return problem


def load_plugins(
    skipping: Collection[str] = (), before_each: Callable[[str], None] | None = None
) -> None:
    """Import the plug-ins. A worker calls this itself, to learn if one crashes or hangs it."""
    files = os.environ.get("VUELTA_PLUGINS", "")
    sources: dict[str, Callable[[], Any]] = {
        point.value: point.load for point in entry_points(group="vuelta.problems")
    }
    sources |= {file: partial(_import_file, file) for file in files.split(os.pathsep) if file}
    found: dict[str, Problem] = {}
    for source in (each for each in sources if each not in skipping):
        if before_each:
            before_each(source)
        try:
            problems = [definition() for definition in _definitions(sources[source]())]
            if not problems:
                raise InputError("it defines no problem with a name")
            for problem in problems:
                _check_names(problem, found)
                found[problem.name] = problem
        except (Exception, SystemExit) as error:
            log.warning("plug-in %s is not loaded: %s: %s", source, type(error).__name__, error)
    _plugins_by_files[files] = found


def _plugins() -> dict[str, Problem]:
    files = os.environ.get("VUELTA_PLUGINS", "")
    if files not in _plugins_by_files:
        load_plugins()
    return _plugins_by_files[files]


def _check_names(problem: Problem, others: Collection[str]) -> None:
    if not all(
        isinstance(each, str) and each.isprintable() for each in (problem.name, *problem.trees)
    ):
        raise InputError("a problem's name and version must be printable text")
    if problem.name in BUILT_IN or problem.name in others:
        raise InputError(f"the name {problem.name} is taken")


def _import_file(file: str) -> ModuleType:
    path = Path(file).expanduser().resolve()
    # Numba's cache finds a kernel's module by name, so the name is the same in every process.
    name = f"vuelta_plugin_{path.stem}_{crc32(bytes(path)):08x}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not (spec and spec.loader):
        raise InputError("it is not a .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _definitions(loaded: Any) -> Iterator[type[Problem]]:
    if not isinstance(loaded, ModuleType):
        yield loaded
        return
    for _, member in inspect.getmembers(loaded, inspect.isclass):
        own = member.__module__ == loaded.__name__
        if own and issubclass(member, Problem) and "name" in vars(member):
            yield member
