"""Finding the files beside a plug-in that it needs and does not carry.

A worker would lack such a file, find its folder empty or, worst, read a copy of its own. So:

    At submission   refused, if the code is seen to read it, joins its name to `__file__`, or asks
                    whether it exists
                    a warning, if the source only names it, since it may be meant for output
    On a worker     refused, if the code reads one of the latter, or lists its own folder

Reads and listings are seen through Python's audit hook, and names in the source's syntax tree.
"""

import ast
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from ...errors import InputError
from ...inputs.stamps import Stamps, stamp
from . import carrying
from .sources import is_installed, is_users_module, syntax_nodes

LONGEST_PATH = 1_000
EXISTENCE_TESTS = {"exists", "lexists", "isfile", "is_file", "isdir", "is_dir", "access"}
"""The calls that ask whether a file exists. Python audits none, so on a worker they would answer no
and nothing would fail."""
LISTINGS = {"os.listdir", "os.scandir", "glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"}
EVENTS = {"open", *LISTINGS}
FOR_PATHS = {"glob", "os", "pathlib", "shutil"}
"""The modules through which a user lists a folder. Others, such as `importlib`, do so unasked."""
WILD_PART = re.compile(r"(^|/)[^/]*[*?[].*")

OnAccess = Callable[[str, bool], None]
"""A callback for a path, as the code gave it, and whether it is listed. It raises to refuse."""

opened: Stamps = {}
"""The files that users' code has read in this process, apart from those of libraries."""
_listed: set[Path] = set()
_given: set[Path] = set()
forbidden: set[str] = set()
"""The uncarried files of which a job's submission has warned, and which a worker must not read."""


class Mention(NamedTuple):
    """A text in a module's source that names an uncarried file beside it."""

    module: str
    name: str
    is_needed: bool
    """Whether the source shows that the code depends on the file."""

    def __str__(self) -> str:
        return f"{self.module} names {advice(self.name)}. To write, use a folder elsewhere"


def watch_at_submission() -> None:
    """Note from now on what users' code reads and lists, for `refusal` to judge."""

    def note(given: str, is_listing: bool) -> None:
        path = Path(os.path.abspath(given))
        is_system = path.parts[1:2] in (("proc",), ("sys",))
        is_data = not (is_system or "__pycache__" in path.parts or is_installed(path))
        if is_listing:
            _listed.add(path)
        elif is_data and os.path.isfile(path):
            opened.setdefault(str(path), stamp(path))

    _watch(note)


def guard_on_worker(folder: Path) -> None:
    """Make users' code fail if it lists its unpacked `folder`, or reads a `forbidden` file.

    A file that was written since this process began may be read back.
    """
    began = time.time() - 1  # A file system's clock may be coarse.

    def check(given: str, is_listing: bool) -> None:
        path = Path(os.path.normpath(given))
        if is_listing and path.is_relative_to(folder) and not _is_carried(path):
            raise InputError(_listing(path.relative_to(folder)))
        name = next((str(each) for each in (path, *path.parents) if str(each) in forbidden), None)
        if name and not (os.path.exists(path) and os.path.getmtime(path) >= began):
            raise InputError(f"the code reads {advice(name)}")

    _watch(check)


def allow(values: Any) -> None:
    """Exempt the files that options name. The user has chosen where those lie."""
    if isinstance(values, dict | list):
        for each in values.values() if isinstance(values, dict) else values:
            allow(each)
    elif isinstance(values, str) and 0 < len(values) < LONGEST_PATH and "\0" not in values:
        _given.add(Path(os.path.abspath(values)))


def lies_uncarried(path: Path, folder: Path, taken: Collection[Path]) -> bool:
    """Tell whether a file is in the plug-in's folder, and is neither carried nor exempt."""
    if not path.is_relative_to(folder) or path in taken or _is_carried(path) or is_installed(path):
        return False
    is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    is_given = path in _given or any(each in _given and each != folder for each in path.parents)
    return not (is_hidden or is_given) and os.path.exists(path)


def refusal(folders: Collection[Path], taken: Collection[Path]) -> str | None:
    """Return a refusal if the code has read or listed something uncarried in these folders."""
    for path in [*sorted(_listed), *map(Path, opened)]:
        for folder in sorted(folders, reverse=True):  # The nearest first.
            if lies_uncarried(path, folder, taken):
                name = path.relative_to(folder)
                return _listing(name) if path in _listed else f"the code opens {advice(name)}"
    return None


def mentions(sources: Mapping[Path, bytes], taken: Collection[Path]) -> Iterator[Mention]:
    """Yield each file or folder that a text in the source names, and that is not taken."""
    for module, source in sources.items():
        nodes = list(syntax_nodes(source))
        needed = {*_joined_to_own_folder(nodes), *_tested_for_existence(nodes)}
        for text in sorted(set(_texts(nodes))):
            name = os.path.normpath(_folder_of(text))
            path = Path(os.path.normpath(module.parent / name))
            is_name = text.isprintable() and not os.path.isabs(text) and len(text) < LONGEST_PATH
            is_left = is_name and lies_uncarried(path, module.parent, taken)
            if is_left and not any(each.is_relative_to(path) for each in (*taken, *_given)):
                yield Mention(module.name, name, text in needed)


def advice(name: str | Path) -> str:
    return (
        f"{name}, which lies beside it and is not carried to the workers. To read it, write"
        f" `FILE = carried({str(name)!r})` at the top of the module, and use FILE as its path"
    )


def _listing(name: Path) -> str:
    if name.parts:
        return f"the code lists {advice(name)}"
    return (
        "the code lists its own folder, in which a worker has only what is carried. Put those files"
        " in a folder below it, and list what `carried('that folder')` returns"
    )


def _is_carried(path: Path) -> bool:
    return any(map(path.is_relative_to, carrying.named))


def _texts(nodes: Iterable[ast.AST]) -> Iterator[str]:
    constants = (each.value for each in nodes if isinstance(each, ast.Constant))
    return (each for each in constants if isinstance(each, str))


def _joined_to_own_folder(nodes: list[ast.AST]) -> Iterator[str]:
    """Yield such texts as that of `HERE / "x"`, where `HERE = Path(__file__).parent`."""
    anchors = {"__file__"}

    def has_anchor(node: ast.AST) -> bool:
        return any(isinstance(each, ast.Name) and each.id in anchors for each in ast.walk(node))

    for node in nodes:
        if isinstance(node, ast.Assign) and has_anchor(node) and not any(_texts(ast.walk(node))):
            anchors |= {each.id for each in node.targets if isinstance(each, ast.Name)}
    for node in nodes:
        if isinstance(node, ast.BinOp | ast.Call):
            texts = list(_texts(ast.iter_child_nodes(node)))
            if texts and has_anchor(node):
                yield from texts


def _tested_for_existence(nodes: list[ast.AST]) -> Iterator[str]:
    """Yield such texts as that of `FILE.exists()`, where `FILE = Path("x")`."""
    assigned = defaultdict[str | None, list[ast.AST]](list)
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                assigned[_name_of(target)].append(node.value)
    assigned.pop(None, None)
    calls = (each for each in nodes if isinstance(each, ast.Call))
    left: list[ast.AST] = [each for each in calls if _name_of(each.func) in EXISTENCE_TESTS]
    while left:
        parts = list(ast.walk(left.pop()))
        yield from _texts(parts)
        left += [value for each in parts for value in assigned.pop(_name_of(each), ())]


def _name_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else None


def _watch(on_access: OnAccess) -> None:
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
            on_access(_folder_of(path) if "glob" in event else path, is_listing)

    sys.addaudithook(hook)


def _folder_of(pattern: str) -> str:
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
