"""An error in a user's code, told from the user's own frames."""

import re
import traceback
from types import TracebackType

from ...errors import InputError
from .sources import is_users_module

UNPACKED = re.compile(r"""/[^"'\n]*/code-[0-9]+/[0-9a-f]{64}/""")
"""The folder of unpacked code, which differs from worker to worker and means nothing to users."""


def with_place(error: BaseException) -> str:
    """Describe it on one line, with the last line of the user's own code that it passed through."""
    if isinstance(error, InputError):
        return UNPACKED.sub("", str(error))
    places = [
        f" at {frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_module(str(frame.f_globals.get("__name__")))
    ]
    line = f"{type(error).__name__}{''.join(places[-1:])}: {error}".removesuffix(": ")
    return UNPACKED.sub("", ". ".join([line, *_advice(error)]))


def with_traceback(error: BaseException) -> str:
    """Describe it in full, from the user's first frame on. An `InputError` needs no traceback."""
    if type(error) is InputError:
        return "\n".join([UNPACKED.sub("", str(error)), *getattr(error, "__notes__", ())])
    frames = _from_users_frame(error.__traceback__) or error.__traceback__
    text = "".join(traceback.format_exception(type(error), error, frames)).strip()
    return UNPACKED.sub("", "\n".join([text, *_advice(error)]))


def _from_users_frame(frames: TracebackType | None) -> TracebackType | None:
    while frames and not is_users_module(str(frames.tb_frame.f_globals.get("__name__"))):
        frames = frames.tb_next
    return frames


def _advice(error: BaseException) -> list[str]:
    if not (isinstance(error, FileNotFoundError) and error.filename):
        return []
    if (name := UNPACKED.sub("", str(error.filename))).startswith("/"):
        return []
    return [f"A job has a file beside its code only through `carried({name!r})`"]
