"""Finding a problem by what a user gives: its name, a plug-in's file, or a class.

A name is looked up in the entry points and in VUELTA_PLUGINS, and then among the built-in ones.
So a problem that Vuelta gains never takes a name from a user. Each plug-in is imported in a process
of its own, and again whenever its files have changed.
"""

import logging
import os
import re
import threading
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from ..errors import InputError
from ..inputs.stamps import Stamps, have_changed, stamp
from ..plugins.code import bundled, unpacking
from ..plugins.code.location import Location
from ..plugins.code.programs import PROGRAM, PROGRAM_CODE
from . import registry
from .handles import BuiltIn, Handle, Plugin
from .plugin_process import PluginProcess, server

FILE = re.compile(r"(.+\.py)(?::(.+))?", re.DOTALL)
MOST_REMEMBERED = 200

Given = str | os.PathLike[str] | type

log = logging.getLogger("vuelta")


class _Import(NamedTuple):
    outcome: PluginProcess | str
    """The plug-in's process, or why the import failed."""
    stamps: Stamps


_imports: dict[Location, _Import] = {}
_given: dict[str, Location] = {}
_importing = threading.RLock()
"""The lock on `_imports`. While one thread imports a plug-in, another would find it missing."""


def look_up(given: Given) -> Handle:
    if not isinstance(given, str | os.PathLike):
        return _of_class(given)
    name = os.fspath(given)
    if match := FILE.fullmatch(name):
        return _of_file(match[1], match[2])
    for location, outcome, _ in _listed():
        if isinstance(outcome, str):  # Passing it over could run another problem of that name.
            mend = "take it out of VUELTA_PLUGINS" if location.file else "uninstall it"
            raise InputError(
                f"{name!r} may be a problem of the plug-in {location.name}, which is not loaded:"
                f" {outcome}. Mend that plug-in, or {mend}"
            )
        if name in outcome.inventory.problems:
            return Plugin(name, outcome, is_named=True)
    if name in registry.BUILT_IN:
        return BuiltIn(name)
    if name == PROGRAM:
        return program()
    if name in bundled.BUNDLED:
        folder = unpacking.unpack(bundled.code_of(name))
        return Plugin(name, opened(Location.of_folder(name, folder)))
    if os.path.isfile(file := f"{name}.py"):
        raise InputError(f"no problem is called {name!r}: did you mean the file {file}?")
    known = list(everything())
    if os.path.isfile(name):
        raise InputError(f"name the problem before the file {name}: there are {', '.join(known)}")
    close = get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
    raise InputError(f"no problem is called {name!r}: {hint} (for your own, give its .py file)")


def expect(given: Given) -> None:
    """Start the fork server if this may be a plug-in, so that it loads while the caller does."""
    if given not in registry.BUILT_IN:
        server.start()


def everything() -> dict[str, dict[str, Any]]:
    """Return the details of each problem that has a name."""
    from ..plugins.parts.adapter import PluginParts
    from ..plugins.parts.program import Program
    from . import descriptions

    found = {name: BuiltIn(name).details for name in registry.BUILT_IN}
    found[PROGRAM] = descriptions.details(PluginParts(Program))
    found |= {name: descriptions.details(bundled.definition(name)()) for name in bundled.BUNDLED}
    for process in own_plugins():
        found |= {name: Plugin(name, process).details for name in process.inventory.problems}
    return found


def program() -> Plugin:
    """Return the problem `program`, which is never an own plug-in: those need no signature."""
    return Plugin(PROGRAM, opened(Location.of_folder(PROGRAM, unpacking.unpack(PROGRAM_CODE))))


def named(name: str, import_seconds: float | None = None) -> Plugin | None:
    """Find a problem in the entry points or in VUELTA_PLUGINS."""
    having = (each for each in own_plugins(import_seconds) if name in each.inventory.problems)
    return next((Plugin(name, process, is_named=True) for process in having), None)


def remember(plugin: Plugin) -> None:
    """Take a plug-in for this program's own, as if it were named in VUELTA_PLUGINS."""
    # Otherwise any job that has its name would get to run a command, with no signature.
    if not (plugin.outline.get("words") or plugin.process.location.name in bundled.BUNDLED):
        _given[plugin.name] = plugin.process.location


def remembered(name: str) -> Plugin | None:
    """Find the class or the file with this problem that was remembered last."""
    process = opened(_given[name]) if name in _given else None
    return Plugin(name, process) if process and name in process.inventory.problems else None


def opened(location: Location, import_seconds: float | None = None) -> PluginProcess:
    """Return the process of some code as it is now. An import that has failed is tried again."""
    with _importing:
        if location in _imports and isinstance(_imports[location].outcome, str):
            del _imports[location]
        if isinstance(outcome := _import(location, import_seconds), str):
            raise InputError(f"{location.name} cannot be imported: {outcome}")
        return outcome


def own_plugins(import_seconds: float | None = None) -> Iterator[PluginProcess]:
    """Yield the entry points and the files in VUELTA_PLUGINS. Of each that fails, warn once."""
    for location, outcome, is_news in _listed(import_seconds):
        if not isinstance(outcome, str):
            yield outcome
        elif is_news:
            log.warning("plug-in %s is not loaded: %s", location.name, outcome)


def files_read() -> Stamps:
    """Stamp the files beside their own code that plug-ins have read as they were imported."""
    with _importing:
        live = [each for each, _ in _imports.values() if isinstance(each, PluginProcess)]
    paths = (path for each in live for path in each.stamps.keys() - each.inventory.stamps.keys())
    return {path: stamp(path) for path in paths}


def _listed(seconds: float | None = None) -> Iterator[tuple[Location, PluginProcess | str, bool]]:
    """Yield each own plug-in, its process or why it has none, and whether that is newly known."""
    taken = set[str]()
    files = filter(None, os.environ.get("VUELTA_PLUGINS", "").split(os.pathsep))
    listed = [*_entry_points(), *map(Location.of_file, files)]
    locations = {each.file or each.entry_point: each for each in listed}  # One may be listed twice.
    for location in locations.values():
        with _importing:
            before, outcome = _imports.get(location), _import(location, seconds)
            is_news = _imports[location] is not before
        if not isinstance(outcome, str) and (clashes := taken & outcome.inventory.problems.keys()):
            outcome = f"the name {min(clashes)} is taken"
        if not isinstance(outcome, str):
            taken |= outcome.inventory.problems.keys()
        yield location, outcome, is_news


def _import(location: Location, seconds: float | None) -> PluginProcess | str:
    if (known := _imports.pop(location, None)) and have_changed(known.stamps):
        if isinstance(known.outcome, PluginProcess) and not known.outcome.users:
            known.outcome.close()
        known = None
    if not known:
        stamps = {location.file: stamp(location.file)} if location.file else {}
        try:
            known = _Import(PluginProcess(location, stamps, seconds), stamps)
        except InputError as error:
            if location.file:  # What it lacked may be a new file beside it.
                folder = os.path.dirname(location.file)
                stamps[folder] = stamp(folder)
            known = _Import(str(error), stamps)
    _imports[location] = known
    if len(_imports) > MOST_REMEMBERED:
        del _imports[next(iter(_imports))]
    return known.outcome


def _of_file(file: str, name: str | None) -> Plugin:
    process = opened(Location.of_file(file))
    problems = process.inventory.problems
    meant = [each for each in problems if name in (None, each)]
    meant = meant or [each for each, about in problems.items() if about["class"] == name]
    if len(meant) != 1:
        fault = f"has no problem called {name!r}" if name else "has several problems"
        raise InputError(f"{file} {fault}: give {' or '.join(f'{file}:{it}' for it in problems)}")
    return Plugin(meant[0], process)


def _of_class(definition: type) -> Plugin:
    from ..plugins.code import classes
    from .loading import require_definition

    require_definition(definition)
    code, used = classes.pack(definition)
    process = opened(Location.of_folder(definition.__name__, unpacking.unpack(code)))
    (name,) = process.inventory.problems
    remember(plugin := Plugin(name, process, globals=used))
    return plugin


@cache
def _entry_points() -> list[Location]:
    from importlib.metadata import entry_points

    points = entry_points(group="vuelta.problems")
    return [Location(each.value, entry_point=each.value) for each in points]
