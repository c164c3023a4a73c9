"""The disk cache of compiled kernels. It stands in for Numba's own, which cannot be trusted here.

Numba stamps an entry with the kernel's own file only, so after an upgrade it can load a kernel that
was compiled with an old helper. It also trusts whatever it reads. Here the folder is named after a
hash of the `source_files` at import, the libraries and the processor. Each file has a checksum:

    CACHE/kernels/HASH/module.function-SIGNATURE:  | SHA-256 of the rest | the pickled kernel |

A damaged file is compiled again, and so is one that could not be written.
"""

import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, config, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from ..inputs.stamps import have_changed, stamp
from .simd.vectors import INSTRUCTION_SET

SERVICE = Path(__file__).parents[1]
SOURCE_FOLDERS = "kernels", "algorithms", "plugins", "problems", "contract", "inputs", "processes"
"""The folders that, with the files in `SERVICE`, hold every kernel and all that it imports."""
CHECKSUM_BYTES = 32

log = logging.getLogger("vuelta")


def source_files() -> list[Path]:
    in_folders = (file for name in SOURCE_FOLDERS for file in (SERVICE / name).rglob("*.py"))
    return sorted([*SERVICE.glob("*.py"), *in_folders])


def _hash_sources() -> str:
    hashed = sha256()
    for file in source_files():
        with suppress(FileNotFoundError):  # An upgrade is under way, so the hash differs anyway.
            hashed.update(sha256(file.read_bytes()).digest())
    return hashed.hexdigest()


_STAMPS_AT_START = {str(file): stamp(file) for file in source_files()}
_SOURCES_AT_START = _hash_sources()


@cache
def _is_as_at_start(module: str) -> bool:
    """Tell whether the sources are still those that this process started with.

    The argument only keys the cache, so that this is asked once as each module is imported. If
    files change under a running process, it ends up with old and new modules, and no cached kernel
    stands for that mixture. So the modules that it imports later bypass the cache.
    """
    # Hashing takes 9 ms, which is twenty times as long as a look at the stamps.
    return not have_changed(_STAMPS_AT_START) or _hash_sources() == _SOURCES_AT_START


@cache
def folder() -> Path:
    """Return the folder for kernels that are built from these sources, for this machine."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    processor = cpu_target.target_context.codegen().magic_tuple(), INSTRUCTION_SET
    key = _short_hash(_SOURCES_AT_START, versions, processor, config.BOUNDSCHECK)
    return Path(config.CACHE_DIR or user_cache_path("vuelta"), "kernels", key)


def start_runtime() -> None:
    """Start Numba's memory manager, which is all that loading a built-in kernel needs."""
    rtsys.initialize(cpu_target.target_context)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The compiled versions of one function, one for each signature."""

    def __init__(self, function: Callable[..., Any], *, has_users_code: bool) -> None:
        self._has_users_code = has_users_code
        self._name = f"{function.__module__}.{function.__qualname__}"
        is_own = Path(function.__code__.co_filename).is_relative_to(SERVICE)
        self._usable = is_own and _is_as_at_start(function.__module__)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            content = self._file(signature).read_bytes() if self._usable else b""
        except OSError:
            return None
        checksum, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if checksum != sha256(pickled).digest():
            return None
        # Numba's full set-up takes a quarter of a second, and only a user's code may need it.
        (target_context.refresh if self._has_users_code else start_runtime)()
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._usable or compiled.library.has_dynamic_globals:  # Addresses in this process.
            return
        file, pickled = self._file(signature), serialize.dumps(compiled._reduce())
        # Other processes may be reading or writing the same file, so it is replaced in one step.
        temporary = file.with_name(uuid4().hex)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(sha256(pickled).digest() + pickled)
            os.replace(temporary, file)
        except OSError as error:
            _warn_once(error.strerror)
            with suppress(OSError):
                temporary.unlink()

    def _file(self, signature: Any) -> Path:
        return folder() / f"{self._name}-{_short_hash(signature)}"


@cache
def _warn_once(cause: str | None) -> None:
    message = "cannot keep compiled code in %s (%s), so each process compiles: set NUMBA_CACHE_DIR"
    log.warning(message, folder().parent, cause)


def _short_hash(*parts: Any) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:20]
