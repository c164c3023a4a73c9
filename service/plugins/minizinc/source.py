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

    def with_file(self, name: str, text: str) -> "Source":
        return self._replace(files=self.files | {name: text.encode()}, given=[*self.given, name])


def read_source(paths: Sequence[str], definitions: Mapping[str, Any]) -> Source:
    given = [Path(os.path.abspath(each)) for each in paths]
    texts: dict[Path, str] = {}
    unread = given[::-1]
    while unread:
        if (path := unread.pop()) not in texts:
            texts[path] = read_text(path, MOST_MEGABYTES)
            unread += _included(path, texts[path])
    models = [path for path in texts if path.suffix == ".mzn"]
    top = Path(os.path.commonpath([path.parent for path in models]))
    stored = {path: str(path.relative_to(top)) if path in models else path.name for path in texts}
    if twice := [name for name, times in Counter(stored.values()).items() if times > 1]:
        raise InputError(f"two of these files are called {twice[0]}: rename one")
    files = {stored[path]: text.encode() for path, text in texts.items()}
    return Source(files, list(dict.fromkeys(stored[path] for path in given)), definitions)


def _included(path: Path, text: str) -> Iterator[Path]:
    """Yield the files of the user's that a model includes. The others are MiniZinc's own."""
    for name in filter(None, INCLUDE.findall(text)) if path.suffix == ".mzn" else ():
        if (included := Path(os.path.abspath(path.parent / name))).is_file():
            yield included
