"""A model's files: those that its user names, and those of the user's that they include."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...inputs.files import read_text
from ..code.code import MOST_MEGABYTES

INCLUDE = re.compile(r'\binclude\s*"([^"\n]*)"|%[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.DOTALL)
"""An `include` item, or else a comment or a string, within which there is none."""
MARK = re.compile(rb"::\s*(?:add_to_output|no_output)\b")
SAME_NAME = "two of these files are called {}: rename one"


class Source(NamedTuple):
    """A model as its user gave it."""

    files: dict[str, bytes]
    """The model, its data and what they include of the user's, by their stored paths."""
    given: list[str]
    """The stored paths of the files that MiniZinc is given."""
    definitions: Mapping[str, Any]

    def is_output_only(self, name: str) -> bool:
        declared = rf"(?<!\w){re.escape(name)}'?\s*(::\s*\w+\s*)*::\s*output_only".encode()
        return any(re.search(declared, each) for each in self.files.values())

    def without_output_marks(self) -> "Source":
        return self._replace(files={at: MARK.sub(b"", each) for at, each in self.files.items()})

    def with_file(self, name: str, text: str) -> "Source":
        return self._replace(files=self.files | {name: text.encode()}, given=[*self.given, name])


def read_source(paths: Sequence[str], definitions: Mapping[str, Any]) -> Source:
    """Read a model and its data. Models keep their folders, and data files only their names."""
    given = {_place(each): Path(each) for each in paths}
    models, top = _read_models([each for each in given.items() if each[0].suffix == ".mzn"])
    data = {at: read_text(file, MOST_MEGABYTES) for at, file in given.items() if at not in models}
    stored = {at: str(at.relative_to(top)) for at in models} | {at: at.name for at in data}
    if twice := [name for name, times in Counter(stored.values()).items() if times > 1]:
        raise InputError(SAME_NAME.format(twice[0]))
    files = {stored[at]: text.encode() for at, text in (models | data).items()}
    return Source(files, [stored[at] for at in given], definitions)


def _read_models(unread: list[tuple[Path, Path]]) -> tuple[dict[Path, str], Path]:
    """Return the texts of models and their includes by place, and the folder that holds them all.

    A *place* is where a file seems to be, with no link followed, and so where its stored copy must
    go. The file itself may be elsewhere, as MiniZinc looks for includes beside a link's target.
    """
    texts: dict[Path, str] = {}
    places: dict[str, Path] = {}
    folders = [place.parent for place, _ in unread]
    while unread:
        place, file = unread.pop(0)
        if (real := os.path.realpath(file)) in places:
            if places[real] != place:
                raise InputError(f"{file} is included by two paths, through a link: use one")
        elif place in texts:
            raise InputError(SAME_NAME.format(place.name))
        else:
            places[real], texts[place] = place, read_text(file, MOST_MEGABYTES)
            for name, included in _included(file, texts[place]):
                unread.append((_place(place.parent / name), included))
                folders += [_place(place.parent / each) for each in name.parents]
    return texts, Path(os.path.commonpath(folders))


def _included(file: Path, text: str) -> Iterator[tuple[Path, Path]]:
    """Yield the name and the file of each include that is the user's, and not MiniZinc's own."""
    for name in map(Path, filter(None, INCLUDE.findall(text))):
        if name.is_absolute():
            raise InputError(
                f"{file.name} includes {name} by an absolute path, which would not lead to the"
                " job's stored copy: write a relative one"
            )
        if os.path.isfile(included := file.resolve().parent / name):
            yield name, included


def _place(path: str | Path) -> Path:
    return Path(os.path.abspath(path))
