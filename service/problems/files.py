"""Reading a user's file."""

import os
import re
import sys
from contextlib import nullcontext

from ..errors import InputError

MEGABYTE = 10**6
FAILED_FORMULA = re.compile(r"#(?:[A-Z/0]+[!?]|N/A)")
"""What a spreadsheet saves for a formula that failed, such as #REF!. It is not a comment."""


def read_text(path: str | os.PathLike[str], most_megabytes: int) -> str:
    """The text of a UTF-8 file, or of standard input for `-`."""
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
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8 text or CSV") from None
