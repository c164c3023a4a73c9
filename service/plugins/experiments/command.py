"""A seeded experiment that runs an outside program for each seed."""

import json
import os
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from ...contract.input_file import InputFile
from ...contract.problem import Checkpoint, Params, Run
from ...contract.tree import ABANDON, Allowance
from ...errors import InputError
from ..code import programs, versions
from ..code.unpacking import without_folder
from ..hooks import require_methods
from .outside_programs import run_program
from .trial import WholeRuns, run_from


class Command(WholeRuns):
    """An outside program. A subclass gives `name`, `options`, `argv` and perhaps `is_solution`."""

    tolerate_failures = True
    timeout: ClassVar[Any] = None
    """The most seconds that a run may take, or a method that gives them for the options."""

    @abstractmethod
    def argv(self, options: Any, seed: int) -> Sequence[Any]:
        """Return the program and its arguments. An `InputFile` becomes the path of a copy.

        The program's last line of output is the fitness, or JSON such as `Trial.trial` returns.
        """

    def review_definition(self) -> None:
        super().review_definition()
        require_methods(self, {"argv": ("options", "seed")})
        if callable(self.timeout):
            require_methods(self, {"timeout": ("options",)})

    def configure(self, options: Any) -> Params:
        _timeout(self, options)
        return super().configure(options)

    def run(
        self,
        algorithm: str,
        config: Params,
        seed: int,
        checkpoint: Checkpoint | None,
        allowance: Allowance,
    ) -> Run | Checkpoint:
        """Run the program. If a pause or a stop gives the run up, it later starts again."""
        options = self.typed(config)
        argv = _argv(self, options, seed)
        with TemporaryDirectory(prefix="vuelta-") as folder:
            words = [_word(each, Path(folder, str(at))) for at, each in enumerate(argv)]
            words = programs.as_unpacked(words)
            if without_folder(words[0]) == words[0]:
                versions.note_program(words[0])
            line = run_program(words, _timeout(self, options), lambda: allowance[0] == ABANDON)
        return {} if line is None else run_from(_parse(line), "the program printed")


def plain_words(command: Command, config: Params, seed: int) -> list[str]:
    """Return the words of one run, with an empty one for each input file."""
    with suppress(Exception):  # The run will meet the same error, and report it.
        argv = _argv(command, command.typed(config), seed)
        return [str(each) if isinstance(each, str | os.PathLike) else "" for each in argv]
    return []


def _argv(command: Command, options: Any, seed: int) -> Sequence[Any]:
    argv = command.argv(options, seed)
    if not (isinstance(argv, list | tuple) and argv):
        raise InputError(f"argv must give a list of words, as no shell is run: not {argv!r:.80}")
    return argv


def _timeout(command: Command, options: Any) -> float | None:
    seconds = command.timeout(options) if callable(command.timeout) else command.timeout
    if not (seconds is None or (isinstance(seconds, Real) and float(seconds) > 0)):
        raise InputError(f"timeout must be a number of seconds above 0, not {seconds!r:.40}")
    return None if seconds is None else float(seconds)


def _word(given: Any, spare_folder: Path) -> str:
    if isinstance(given, InputFile):
        spare_folder.mkdir()
        (copy := spare_folder / (given.name or "input")).write_bytes(given.content.data)
        return str(copy)
    if not isinstance(given, str | Real | os.PathLike):
        raise InputError(f"a word of argv must be text, a number or a file, not {given!r:.80}")
    return str(given)


def _parse(line: str) -> Any:
    """Read a program's last line. JSON comes first, since it keeps a whole number exact."""
    try:
        return json.loads(line)
    except ValueError:
        pass
    try:
        return float(line)  # Such as `.5` or `nan`.
    except ValueError:
        message = f"the program's last line is neither a number nor JSON: {line!r:.200}"
        raise InputError(message if line else "the program printed nothing") from None
