"""Options that name a file, which is read at submission and stored with the job.

In a job's parameters it stands as a reference, `{"file": PATH, "sha256": HASH}`. The text is
stored apart, so that `status` need not read it. Whoever opens the job loads its files, and for as
long as they are held, a reference finds its text by the hash.
"""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import PurePath
from typing import Any, ClassVar, get_args
from weakref import WeakValueDictionary

from ..errors import InputError
from ..inputs.files import MEGABYTE, read_text

HASH_LENGTH = 16


class FileContent:
    """A file's text and its hash. There is one object for each text, however often it is used."""

    _held: ClassVar["WeakValueDictionary[str, FileContent]"] = WeakValueDictionary()

    def __init__(self, data: bytes, hashed: str) -> None:
        self.data, self.hash, self.text = data, hashed, data.decode()

    def __reduce__(self) -> tuple[Any, ...]:
        return FileContent.of, (self.data,)

    @classmethod
    def of(cls, data: bytes) -> "FileContent":
        hashed = sha256(data).hexdigest()[:HASH_LENGTH]
        return cls._held.get(hashed) or cls._held.setdefault(hashed, cls(data, hashed))

    @classmethod
    def find(cls, stored: dict[str, str]) -> "FileContent":
        if content := cls._held.get(stored["sha256"]):
            return content
        raise InputError(f"give the path of {stored['file']}, and not a job's reference to it")


class InputFile:
    """The type of an option that names a text file. `InputFile(name, text)` needs no file."""

    most_megabytes: ClassVar[int] = 20

    def __init__(self, name: str, text: "str | FileContent") -> None:
        self.path = name
        self.content = FileContent.of(text.encode()) if isinstance(text, str) else text
        if isinstance(text, str) and len(self.content.data) > self.most_megabytes * MEGABYTE:
            raise InputError(f"{name} is over the limit of {self.most_megabytes} MB")

    @property
    def name(self) -> str:
        """Return the file's name without its folder."""
        return PurePath(self.path).name

    @property
    def text(self) -> str:
        return self.content.text

    def __repr__(self) -> str:
        return f"InputFile({self.path!r}, sha256={self.content.hash!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InputFile) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __deepcopy__(self, memo: object) -> "InputFile":
        return self

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        # A stored pickle of a user's options names these two methods, so they keep their names.
        dump = core_schema.plain_serializer_function_ser_schema(cls._dump, when_used="json")
        return core_schema.no_info_plain_validator_function(cls._validate, serialization=dump)

    @classmethod
    def _dump(cls, file: "InputFile") -> dict[str, str]:
        return reference(file)

    @classmethod
    def _validate(cls, given: Any) -> "InputFile":
        if isinstance(given, InputFile) or is_reference(given):
            file: InputFile = attach(given)
            return file
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"{given!r:.40} is not the path of a file")
        text = read_text(given, cls.most_megabytes)
        return cls(os.fspath(given), text.replace("\r\n", "\n").replace("\r", "\n"))


def mentions_files(annotation: Any) -> bool:
    return annotation is InputFile or any(map(mentions_files, get_args(annotation)))


def is_reference(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["file", "sha256"]


def attach(value: Any) -> Any:
    """Return stored parameters with an `InputFile` in place of each reference."""
    if is_reference(value):
        return InputFile(value["file"], FileContent.find(value))
    if isinstance(value, dict):
        return {key: attach(each) for key, each in value.items()}
    return list(map(attach, value)) if isinstance(value, list) else value


def contents_in(value: Any) -> Iterator[FileContent]:
    """Yield the content of each `InputFile` anywhere in some options."""
    if isinstance(value, InputFile):
        yield value.content
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from contents_in(each)


def reference(file: InputFile) -> dict[str, str]:
    return {"file": file.path, "sha256": file.content.hash}
