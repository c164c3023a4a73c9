"""Describes an error in users' code by the user's own frames, leaving out Vuelta's."""

import os
import traceback
from types import FrameType, TracebackType

from ...errors import InputError, PartError, WrongKeyError
from .sources import is_users_module
from .unpacking import without_folder


def with_place(error: BaseException) -> str:
    """Describe an error on one line, with the last line of the user's code that it passed."""
    if isinstance(error, InputError):
        return without_folder(str(error))
    places = [
        f" at {frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _is_users(frame)
    ]
    line = f"{type(error).__name__}{''.join(places[-1:])}: {error}".removesuffix(": ")
    return without_folder(". ".join([line, *_advice(error)]))


def with_traceback(error: BaseException) -> str:
    """Describe an error in full, from the user's first frame on. An `InputError` gets no frames."""
    if type(error) in (InputError, PartError, WrongKeyError):
        return "\n".join([without_folder(str(error)), *getattr(error, "__notes__", ())])
    frames = _from_users_frame(error.__traceback__) or error.__traceback__
    text = "".join(traceback.format_exception(type(error), error, frames)).strip()
    return without_folder("\n".join([text, *_advice(error)]))


def _from_users_frame(frames: TracebackType | None) -> TracebackType | None:
    while frames and not _is_users(frames.tb_frame):
        frames = frames.tb_next
    return frames


def _advice(error: BaseException) -> list[str]:
    if not (isinstance(error, FileNotFoundError) and error.filename):
        return []
    if (name := without_folder(str(error.filename))).startswith("/"):
        return []
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    files = [each.f_code.co_filename for each in frames if _is_users(each)]
    if files and name != error.filename:  # `carried` starts from the folder of its own module.
        name = os.path.relpath(error.filename, os.path.dirname(files[-1]))
    return [f"A job has a file beside its code only through `carried({name!r})`"]


def _is_users(frame: FrameType) -> bool:
    return is_users_module(str(frame.f_globals.get("__name__")))
