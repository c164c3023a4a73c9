"""Seeing which files users' code reads, and which folders it lists, through Python's audit hook."""

import os
import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from .sources import is_users_module

LISTINGS = {"os.listdir", "os.scandir", "glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"}
EVENTS = {"open", *LISTINGS}
FOR_PATHS = {"glob", "os", "pathlib", "shutil"}
"""The modules through which a user lists a folder. Others, such as `importlib`, do so unasked."""
WILD_PART = re.compile(r"(^|/)[^/]*[*?[].*")

OnAccess = Callable[[str, bool], None]
"""A callback for a path, as the code gave it, and whether it is listed. It raises to refuse."""


def watch(on_access: OnAccess) -> None:
    """Report each read or listing by users' code, for the rest of this process's life."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in EVENTS or not isinstance(arguments[0], str | bytes | os.PathLike | None):
            return
        is_listing, path = event in LISTINGS, os.fsdecode(arguments[0] or ".")
        if not is_listing and arguments[2] & (os.O_WRONLY | os.O_CREAT):
            return
        if "\0" not in path and _is_for_user(sys._getframe(1), is_listing):
            if event.startswith("pathlib"):
                path = os.path.join(path, arguments[1])
            on_access(folder_of(path) if "glob" in event else path, is_listing)

    sys.addaudithook(hook)


def folder_of(pattern: str) -> str:
    """Return the leading part of a pattern, up to the first name with a wildcard."""
    return WILD_PART.sub("", pattern) or "."


def _is_for_user(frame: FrameType | None, is_listing: bool) -> bool:
    """Tell whether the user's code is nearer to the call than Vuelta's is."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if is_users_module(module):
            return True
        if module.startswith("vuelta.") or (is_listing and module.split(".")[0] not in FOR_PATHS):
            return False
        frame = frame.f_back
    return False
