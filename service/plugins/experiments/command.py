"""A seeded experiment that runs an outside program for each seed."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...contract import clock
from ...contract.problem import Checkpoint, Params, Run
from ...contract.tree import ABANDON, Allowance
from ...errors import InputError
from ..code import programs, versions
from ..code.unpacking import without_folder
from ..hooks import require_methods
from ..outside import running, words
from ..outside.running import ERRORS, OUTPUT, GivenUp, ProgramError
from .trial import WholeRuns, run_from

KEPT_BYTES = {OUTPUT: 20_000_000, ERRORS: 1_000}
"""How much is kept of the end of each of a program's streams."""


class Command(WholeRuns):
    """An outside program. A subclass gives `name`, `options`, `argv` and perhaps `is_solution`."""

    tolerate_failures = True

    @abstractmethod
    def argv(self, options: Any, seed: int) -> Sequence[Any]:
        """Return the program and its arguments. An `InputFile` becomes the path of a copy.

        The program's last line of output is the fitness, or JSON such as `Trial.trial` returns.
        """

    def review_definition(self) -> None:
        super().review_definition()
        require_methods(self, {"argv": ("options", "seed")})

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
        with words.as_texts(self.argv(options, seed)) as given:
            to_run = programs.as_unpacked(given)
            if without_folder(to_run[0]) == to_run[0]:
                versions.note_program(to_run[0], Path(to_run[0]).name)
            try:
                with clock.cpu_seconds.stopped():  # Only the program's own time is charged.
                    line = _last_line(to_run, words.timeout_of(self, options), allowance)
            except GivenUp:
                return {}
        return run_from(_parse(line), "the program printed", minimize=self.minimize is True)


def plain_words(command: Command, config: Params, seed: int) -> list[str]:
    """Return the words of one run, with an empty one for each input file."""
    with suppress(Exception):  # The run will meet the same error, and report it.
        return words.naming_files(command.argv(command.typed(config), seed))
    return []


def _last_line(to_run: list[str], timeout: float | None, allowance: Allowance) -> str:
    """Run a program, and return its last line that is not blank."""
    ends = {OUTPUT: bytearray(), ERRORS: bytearray()}
    try:
        for stream, data in running.run(to_run, timeout, lambda: allowance[0] == ABANDON):
            running.on_output(data)
            ends[stream] += data
            del ends[stream][: -KEPT_BYTES[stream]]
    except ProgramError as error:
        said = ends[ERRORS].decode(errors="backslashreplace").strip()
        raise InputError(f"{to_run[0]} {error}" + (f": {said}" if said else "")) from None
    return ends[OUTPUT].rstrip().rpartition(b"\n")[2].decode(errors="backslashreplace").strip()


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
