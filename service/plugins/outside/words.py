"""The words of a command, and its time limit, from what a user's class gives."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...contract.input_file import InputFile
from ...errors import InputError


def checked(argv: Any) -> Sequence[Any]:
    if not (isinstance(argv, list | tuple) and argv):
        raise InputError(f"argv must give a list of words, as no shell is run: not {argv!r:.80}")
    for word in argv:
        if not isinstance(word, str | Real | os.PathLike | InputFile):
            raise InputError(f"a word of argv must be text, a number or a file, not {word!r:.80}")
    return argv


def naming_files(argv: Any) -> list[str]:
    """Return the words, with an empty one for each that cannot name a file of the user's."""
    return [str(each) if isinstance(each, str | os.PathLike) else "" for each in checked(argv)]


@contextmanager
def as_texts(argv: Any) -> Iterator[list[str]]:
    """Yield the words as texts. An `InputFile` becomes the path of a copy, for the block."""
    with ExitStack() as cleanup:

        def copy_of(file: InputFile) -> Path:
            folder = cleanup.enter_context(TemporaryDirectory(prefix="vuelta-"))
            (copy := Path(folder, file.name or "input")).write_bytes(file.content.data)
            return copy

        yield [str(copy_of(it) if isinstance(it, InputFile) else it) for it in checked(argv)]


def timeout_of(command: Any, options: Any) -> float | None:
    seconds = command.timeout(options) if callable(command.timeout) else command.timeout
    if not (seconds is None or (isinstance(seconds, Real) and float(seconds) > 0)):
        raise InputError(f"timeout must be a number of seconds above 0, not {seconds!r:.40}")
    return None if seconds is None else float(seconds)
