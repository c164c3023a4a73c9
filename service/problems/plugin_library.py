"""The plug-ins that this process has loaded, in their current versions and in earlier ones."""

import logging
import os
from collections.abc import Callable, Collection, Iterator
from importlib import invalidate_caches
from importlib.metadata import entry_points

from ..errors import InputError
from .plugin_versions import PluginVersion
from .user_code.package import CodePackage
from .user_code.snapshot import Import, Origin, Stamp, stamp

log = logging.getLogger("vuelta")


class PluginLibrary:
    def __init__(self, files: str, reserved_names: Collection[str]) -> None:
        """`files` is the value of VUELTA_PLUGINS."""
        self._files, self._reserved_names = files, reserved_names
        self._origins: list[Origin] | None = None
        self._stamps: dict[Origin, dict[str, Stamp]] = {}
        self._current: dict[Origin, PluginVersion] = {}
        self._versions: dict[str, PluginVersion | CodePackage] = {}
        """By fingerprint, the oldest first. A package is opened when a job needs it."""

    def current(self) -> dict[str, PluginVersion]:
        """By the names of their problems, as the files were when they were last loaded."""
        return {name: each for each in self._current.values() for name in each.problems}

    def changed(self) -> list[Origin]:
        """Those that have never been loaded, or whose files have changed since."""
        if self._origins is None:
            points = entry_points(group="vuelta.problems")
            origins = [Origin(each.value, each.module, each.attr) for each in points]
            origins += map(Origin.of_file, filter(None, self._files.split(os.pathsep)))
            self._origins = list({each[1:]: each for each in origins}.values())
        return [
            each
            for each in self._origins
            if each not in self._stamps
            or any(stamp(path) != before for path, before in self._stamps[each].items())
        ]

    def refresh(
        self, skipping: Collection[Import] = (), before_each: Callable[[Import], None] | None = None
    ) -> None:
        """Load whatever has changed. A worker learns by `before_each` which one crashes it."""
        for origin in self.changed():
            is_first, self._stamps[origin] = origin not in self._stamps, {}
            self._current.pop(origin, None)
            attempt = Import(origin.name, stamp(origin.file) if origin.file else None)
            if attempt in skipping:
                self._stamps[origin] = {origin.file: attempt.stamp} if origin.file else {}
                continue
            if before_each:
                before_each(attempt)
            invalidate_caches()
            try:
                version = PluginVersion.of_files(origin, self._stamps[origin], is_first=is_first)
                self.refuse_names(version, self.current())
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                log.warning("plug-in %s is not loaded: %s", origin.name, cause)
                if origin.file:  # What it lacked may be a new file beside it.
                    folder = os.path.dirname(origin.file)
                    self._stamps[origin][folder] = stamp(folder)
            else:
                self._current[origin] = version
                self.add(version)

    def refuse_names(self, version: PluginVersion, taken: Collection[str] = ()) -> None:
        for name in version.problems:
            if name in self._reserved_names or name in taken:
                raise InputError(f"the name {name} is taken")

    def add(self, version: PluginVersion | CodePackage) -> None:
        key = _key(version)
        if isinstance(version, PluginVersion) or key not in self._versions:
            self._versions[key] = version

    def forget_all_but(self, codes: Collection[str]) -> None:
        """The current versions stay."""
        current = list(self._current.values())
        self._versions = {
            key: each
            for key, each in self._versions.items()
            if each.code in codes or each in current
        }

    def trees(self) -> Iterator[tuple[str, str, str]]:
        """Each problem, tree and fingerprint that can be run."""
        for version in self._versions.values():
            for problem, trees in version.trees.items():
                yield from ((problem, tree, version.code) for tree in trees)

    def packages(self) -> list[CodePackage]:
        versions = self._versions.values()
        return [each if isinstance(each, CodePackage) else each.package for each in versions]

    def code_for(self, problem: str, tree: str, code: str) -> str | None:
        key = self._key_for(problem, tree, code)
        return key and self._versions[key].code

    def version_for(self, problem: str, tree: str, code: str) -> PluginVersion | None:
        if not (key := self._key_for(problem, tree, code)):
            return None
        if isinstance(version := self._versions[key], CodePackage):
            version = self._versions[key] = PluginVersion.of_package(version)
        return version

    def _key_for(self, problem: str, tree: str, code: str) -> str | None:
        """A job of release 1 has no fingerprint. It gets the oldest version that has its tree."""
        for key, version in self._versions.items():
            if code in ("", version.code) and tree in version.trees.get(problem, ()):
                return key
        return None


def _key(version: PluginVersion | CodePackage) -> str:
    """Two entry points may name classes in one module, and so share a fingerprint."""
    return " ".join([version.code, *version.trees])
