"""Reads a user's file as text, and quotes its text in messages."""

import os
import sys
from contextlib import nullcontext

from ..errors import InputError

MEGABYTE = 10**6
WORKBOOK_SUFFIXES = ".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers"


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
            cause = "is not UTF-8 text: save it as UTF-8 text or CSV"
        raise InputError(f"{path} {cause}") from None


def quoted(text: str) -> str:
    """Quote input for a message, shortening it if it is long."""
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
