"""The private folder in which stored code is unpacked, each version under its hash."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

from ...errors import InputError, VueltaError
from .code import Code

MANIFEST = ".manifest"
"""The name of the unpacked manifest. No stored file is hidden, so none can have it."""
PRIVATE = 0o700


def unpack(code: Code) -> Path:
    """Unpack code, and return its folder. Another process sees that whole, or not at all."""
    try:
        if not (folder := find(code.hash)):
            folder, new = _cache() / code.hash, _cache() / f"new-{uuid4().hex}"
            try:
                write(code, new, mode=0o400)
                (new / MANIFEST).write_bytes(code.manifest)
                _put_in_place(new, folder)
            finally:
                shutil.rmtree(new, ignore_errors=True)
    except OSError as error:
        cause = f"{error.strerror} ({error.filename})"
        raise VueltaError(f"cannot unpack a job's code: {cause}; set NUMBA_CACHE_DIR") from None
    return folder


def find(code_hash: str) -> Path | None:
    """Return the folder of code that is unpacked already, and still intact."""
    with suppress(OSError, InputError):
        if re.fullmatch("[0-9a-f]{64}", code_hash):
            read(folder := _cache() / code_hash)
            return folder
    return None


def read(folder: Path) -> Code:
    return Code.read(folder.name, lambda path, _: (folder / (path or MANIFEST)).read_bytes())


def write(code: Code, folder: Path, mode: int = 0o666) -> None:
    for path, content in code.files.items():
        (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
        permissions = mode | 0o111 if path in code.executables else mode
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions), "wb") as out:
            out.write(content)


def without_folder(text: str) -> str:
    """Shorten the paths of unpacked files. Their folder means nothing to users."""
    return re.sub(re.escape(str(_place())) + "/[0-9a-f]{64}/", "", text)


def _put_in_place(new: Path, folder: Path) -> None:
    if folder.exists() and not find(folder.name):  # Something has cleaned up a part of it.
        shutil.rmtree(folder, ignore_errors=True)
    try:
        new.rename(folder)
    except OSError:
        if not find(folder.name):  # Otherwise another process was quicker.
            raise


def _place() -> Path:
    """Return this user's folder for code. It lies beside the kernels, which users may share."""
    shared = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("vuelta")
    return Path(shared, f"code-{os.getuid()}").absolute()


def _cache() -> Path:
    (cache := _place()).mkdir(PRIVATE, parents=True, exist_ok=True)
    status = cache.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise VueltaError(f"others can write to {cache}, so no code is run from it: remove it")
    return cache
