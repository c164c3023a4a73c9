"""Finding, at submission, the files beside a plug-in that it needs and does not carry.

A worker would lack such a file or, worse, read a copy of its own. A file that the code is seen to
open is refused. One that its source only names gets a warning, since it may be meant for output.
"""

import ast
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from .sources import Stamps, is_installed, is_users_module, stamp, syntax_nodes

LONGEST_PATH = 1_000

opened: Stamps = {}
"""The files that users' code has read in this process, apart from those of libraries."""
_given: set[Path] = set()


def watch_opened_files() -> None:
    """It slows a process a little for good, so workers do not call it."""
    sys.addaudithook(_note_if_opened)


def allow(values: Any) -> None:
    """Exempt the files that options name. The user has chosen where those lie."""
    if isinstance(values, dict | list):
        for each in values.values() if isinstance(values, dict) else values:
            allow(each)
    elif isinstance(values, str) and 0 < len(values) < LONGEST_PATH and "\0" not in values:
        _given.add(Path(os.path.abspath(values)))


def lies_uncarried(path: Path, folder: Path, taken: Collection[Path]) -> bool:
    if not path.is_relative_to(folder) or path in taken or is_installed(path):
        return False
    is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    is_given = path in _given or any(each in _given and each != folder for each in path.parents)
    return not (is_hidden or is_given) and os.path.isfile(path)


def refusal(folders: Collection[Path], taken: Collection[Path]) -> str | None:
    """Name the mend, if the code has opened a file in one of these folders that is not taken."""
    for path in map(Path, opened):
        for folder in folders:
            if lies_uncarried(path, folder, taken):
                return f"the code opens {advice(path.relative_to(folder))}"
    return None


def warnings(sources: Mapping[Path, bytes], taken: Collection[Path]) -> Iterator[str]:
    for module, source in sources.items():
        constants = (node.value for node in syntax_nodes(source) if isinstance(node, ast.Constant))
        for name in sorted({each for each in constants if isinstance(each, str)}):
            is_name = name.isprintable() and not os.path.isabs(name)
            path = Path(os.path.normpath(module.parent / name))
            if is_name and lies_uncarried(path, module.parent, taken):
                yield f"{module.name} names {advice(name)}"


def advice(name: str | Path) -> str:
    return (
        f"{name}, which lies beside it and is not carried to the workers. To read it, write"
        f" `FILE = carried({str(name)!r})` at the top of the module, and use FILE as its path"
    )


def _note_if_opened(event: str, arguments: tuple[Any, ...]) -> None:
    if (
        event != "open"
        or isinstance(arguments[0], int)
        or arguments[2] & (os.O_WRONLY | os.O_CREAT)
    ):
        return
    with suppress(TypeError, ValueError, OSError):  # The call itself will say what is wrong.
        path = Path(os.path.abspath(os.fsdecode(arguments[0])))
        is_system = path.parts[1:2] in (("proc",), ("sys",))
        is_data = not (is_system or "__pycache__" in path.parts or is_installed(path))
        if is_data and _is_for_user(sys._getframe(1)) and path.is_file():
            opened.setdefault(str(path), stamp(path))


def _is_for_user(frame: FrameType | None) -> bool:
    """Tell whether the user's code is nearer to the call than Vuelta's is."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith("vuelta."):
            return False
        if is_users_module(module):
            return True
        frame = frame.f_back
    return False
