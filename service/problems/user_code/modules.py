"""Importing from a snapshot, so that several versions of a plug-in can live in one process.

A file may change at any time, and a function may import a module long after it was loaded. So each
version's modules are made from its snapshot, never from the disk, and `activate` puts them in
`sys.modules` before that version runs.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any, ClassVar

from .snapshot import Snapshot


class Modules:
    """One version's modules. The active one is also an import finder."""

    serves_snapshots = True
    _active: ClassVar["Modules | None"] = None

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._imported: dict[str, ModuleType] = {}

    def share_with_program(self) -> None:
        """Take those modules as they are that the running program has imported for itself."""
        for name, source in self.snapshot.items():
            module = sys.modules.get(name)
            is_that_file = getattr(module, "__file__", None) == source.path
            if module and is_that_file and not is_from_snapshot(module):
                self._imported[name] = module

    def load(self, name: str) -> ModuleType:
        self.activate()
        return importlib.import_module(name)

    def activate(self) -> None:
        before = Modules._active
        if before is self:
            return
        if before:
            before._withdraw()
        Modules._active = self
        sys.meta_path.insert(0, self)
        for name in self.snapshot:
            sys.modules.pop(name, None)
        sys.modules.update(self._imported)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """`target` is given by `importlib.reload`, whose caller wants what is on the disk."""
        source = self.snapshot.get(name)
        if source is None or target:
            return None
        if source.path is None:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = source.package_folders
            return spec
        loader = _Loader(name, source.path, source.content)
        return spec_from_file_location(
            name, source.path, loader=loader, submodule_search_locations=source.package_folders
        )

    def _withdraw(self) -> None:
        sys.meta_path.remove(self)
        self._imported = {name: sys.modules[name] for name in self.snapshot if name in sys.modules}


def is_from_snapshot(module: ModuleType | None) -> bool:
    return isinstance(getattr(module, "__loader__", None), _Loader)


class _Loader(SourceFileLoader):
    """It also passes over cached bytecode, which misses a second edit within one second."""

    def __init__(self, name: str, path: str, content: bytes) -> None:
        super().__init__(name, path)
        self._content = content

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self._content, self.path)
