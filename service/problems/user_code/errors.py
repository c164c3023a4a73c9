"""An error in a user's code, on one line."""

import traceback

from ...errors import InputError
from .digests import is_users_module


def with_place(error: BaseException) -> str:
    """With the last line of the user's own code that it passed through."""
    if isinstance(error, InputError):
        return str(error)
    places = [
        f" at {frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_module(str(frame.f_globals.get("__name__")))
    ]
    return f"{type(error).__name__}{''.join(places[-1:])}: {error}".removesuffix(": ")
