"""A class from a notebook or a script as stored code: a pickle, with all that it uses by value.

A job outlives the layout of this package. So the pickle refers to Vuelta only by the public names
of `vuelta.service.plugins`, and never by the modules in which those happen to be defined.
"""

import dis
import inspect
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, MethodType, ModuleType
from typing import Any

import cloudpickle

from ... import plugins
from ...contract.input_file import InputFile
from ...errors import InputError
from . import carrying, hashing
from .code import PICKLED_CLASS, Code
from .fingerprint import CLASS_PREFIX, LENGTH
from .sources import Sources, is_users

SOURCE = "class.txt"
"""The file with the class's source, for people to read. It is the pickle that runs."""
SOURCES_KEPT = 256
"""How many sources are cached, since finding a class's source takes longer than a small run."""
OWN_FILES = {PICKLED_CLASS, SOURCE}
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def pack(definition: type) -> tuple[Code, list[str]]:
    """Return a class as stored code, and the names of the globals that go with it."""
    definitions, used = hashing.reached_by(definition)
    pickler = _Pickler(pickled := io.BytesIO())
    # The user's modules go as they are in memory. Their files may have been edited since.
    modules = {each.__module__ for each in definitions}
    modules |= {
        each.__name__ for each in used.values() if isinstance(each, ModuleType) and is_users(each)
    }
    modules &= sys.modules.keys() - {"__main__"}
    with ExitStack() as cleanup:
        for module in map(sys.modules.__getitem__, modules):
            cloudpickle.register_pickle_by_value(module)
            cleanup.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            pickler.dump(definition)
        except Exception as error:
            name = definition.__name__
            raise InputError(f"{name} cannot be handed to other processes: {error}") from None
    sources = Sources({})
    for function in filter(inspect.isfunction, definitions):
        for name in _imported_by(function.__code__):
            sources.follow(name)
    packages = sources.libraries | {_package_of(each) for each in used.values()}
    code = Code(
        {PICKLED_CLASS: pickled.getvalue(), SOURCE: _source(definitions).encode(errors="replace")},
        PICKLED_CLASS,
        CLASS_PREFIX + hashing.of_code(definition)[:LENGTH],
        libraries=sorted(packages - {"", "vuelta", *sys.stdlib_module_names}),
        python=PYTHON,
        released_fingerprint=CLASS_PREFIX + hashing.of_code_as_released(definition)[:LENGTH],
    )
    files = carrying.files_of(pickler.carried, {})
    files |= {
        each.stored_path(name): Path(each.path)
        for name, each in sources.modules.items()
        if each.path
    }
    own_globals = sorted(name for name in used if not _package_of(used[name]))
    return code.with_files(*carrying.read(files, {})), own_globals


def unpickle(code: Code, folder: Path) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, stored: str) -> Path:
            carrying.named[folder / stored] = stored
            return folder / stored

    if code.python != PYTHON:
        raise InputError(f"its class needs Python {code.python}, and this is {PYTHON}")
    return Unpickler(io.BytesIO(code.files[PICKLED_CLASS])).load()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that stores carried paths and Vuelta's own objects so that they may move."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.carried: dict[Path, str] = {}
        self._public = {id(getattr(plugins, name)): name for name in plugins.__all__}

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self._public:
            return getattr, (plugins, self._public[id(value)])
        if isinstance(value, MethodType) and str(value.__module__).startswith("vuelta."):
            return getattr, (value.__self__, value.__name__)
        if isinstance(value, InputFile):
            return type(value), (value.path, value.text)
        return super().reducer_override(value)

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, Path) and value in carrying.named:
            return self.carried.setdefault(value, carrying.named[value])
        return None


def _imported_by(code: CodeType) -> Iterator[str]:
    """Yield whatever a function's own import statements might name as a module."""
    module = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and (module := step.argval):
            yield module
        elif step.opname == "IMPORT_FROM" and module:
            yield f"{module}.{step.argval}"
        elif isinstance(step.argval, CodeType):
            yield from _imported_by(step.argval)


def _package_of(value: Any) -> str:
    """Return the library that a module, function or class comes from, or else an empty text."""
    if not (isinstance(value, ModuleType | type) or inspect.isroutine(value)):
        return ""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return "" if not name or is_users(value) else str(name).partition(".")[0]


def _source(definitions: list[Any]) -> str:
    texts: list[str] = []
    for text in map(_source_of, definitions):
        if not any(text in earlier for earlier in texts):
            texts.append(text)
    return "\n".join(texts)


@lru_cache(SOURCES_KEPT)
def _source_of(definition: Any) -> str:
    """Return the source of a class or a function. A notebook keeps that of methods only."""
    with suppress(OSError, TypeError, SyntaxError):
        return inspect.getsource(definition)
    return f"class {definition.__qualname__}:\n" if isinstance(definition, type) else ""
