"""Reads and writes a user's files, and quotes their text in messages."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from ..errors import InputError

MEGABYTE = 10**6
WORKBOOK_SUFFIXES = ".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file for writing, which appears whole or not at all. A link is followed."""
    target = Path(os.path.realpath(path))
    unfinished = target.with_name(f".vuelta-export-{uuid4().hex[:8]}")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    try:
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if unfinished.exists():
            unfinished.unlink()


def read_text(path: str | os.PathLike[str], most_megabytes: int) -> str:
    """Return the text of a UTF-8 file, or of standard input for `-`."""
    most = most_megabytes * MEGABYTE
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            data = file.read(most + 1)
        if len(data) > most:
            raise InputError(f"{path} is over the limit of {most_megabytes} MB")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        if os.fspath(path).lower().endswith(WORKBOOK_SUFFIXES):
            cause = "is a workbook, as of Excel, which is not supported: save the sheet as CSV"
        else:
            cause = "is not UTF-8 text: save it with that encoding"
        raise InputError(f"{path} {cause}") from None


def quoted(text: str) -> str:
    """Quote input for a message, shortening it if it is long."""
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
