"""The FlatZinc solvers that are registered on this machine, and one call of such a solver.

They are found by their `.msc` files, where MiniZinc looks for those, so a worker needs no MiniZinc.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...contract import clock
from ...errors import InputError, MissingProgramError, PartError
from ..code import versions
from ..outside import running
from ..outside.running import OUTPUT, ProgramError, TimedOutError

GECODE = "org.gecode.gecode"
FOLDERS = "~/.minizinc/solvers", "/usr/local/share/minizinc/solvers", "/usr/share/minizinc/solvers"
TRAILING_COMMA = re.compile(r",(?=\s*[\]}])")
"""MiniZinc allows these in JSON, and Debian's files have some."""
AFTER_SOLUTION = b"----------\n"
COMPLETE = re.compile(rb"^(==========|=====UNSATISFIABLE=====)$", re.MULTILINE)
COMMENT = re.compile(rb"^%.*\n|^\n", re.MULTILINE)
NODES = re.compile(rb"^%%%mzn-stat: *nodes=([0-9]+)", re.MULTILINE)
MOST_BYTES = 100_000_000
"""A subtree whose solutions take more is divided, since they are held until it is complete."""
SHOWN_BYTES = 1_000
SMALL_READ_BYTES, NAP_SECONDS = 16_000, 0.005
"""A solver flushes each solution, and waking for each would cost as much as finding it."""


class Answer(NamedTuple):
    """What one call of a solver has printed."""

    solutions: list[bytes]
    """The text of each different solution, in their order."""
    is_complete: bool
    nodes: int


class Solver(NamedTuple):
    id: str
    file: Path
    """Its `.msc` file."""
    executable: str
    flags: list[str]
    """The standard flags that it takes."""

    def solve(
        self, flatzinc: str, *, find_all: bool, seconds: float | None, gives_up: Callable[[], bool]
    ) -> Answer:
        """Run the solver until it ends, or until so many seconds are up.

        Asked for one solution, it is complete with that. Otherwise only the solver can say so.
        """
        flags = ["-a"] * find_all + ["-s"] * ("-s" in self.flags)
        versions.note_program(self.executable, name=self.id)
        output, errors = bytearray(), b""
        with TemporaryDirectory(prefix="vuelta-") as folder:
            (file := Path(folder, "model.fzn")).write_text(flatzinc)
            chunks = running.run([self.executable, *flags, str(file)], seconds, gives_up)
            try:
                with closing(chunks), clock.cpu_seconds.stopped():  # Its own time is added.
                    for stream, data in chunks:
                        if stream == OUTPUT:
                            output += data
                            if len(data) < SMALL_READ_BYTES < len(output):
                                time.sleep(NAP_SECONDS)
                        else:
                            errors = (errors + data)[-SHOWN_BYTES:]
                        if seconds and len(output) > MOST_BYTES:
                            raise TimedOutError
            except TimedOutError:
                return _answer(bytes(output))._replace(is_complete=False)
            except ProgramError as error:
                raise self._failure(str(error), errors or output) from None
        answer = _answer(bytes(output))
        if answer.is_complete or (answer.solutions and not find_all):
            return answer._replace(is_complete=True)
        if gives_up():  # The signal that stops a worker may have reached the solver too.
            raise running.GivenUp
        raise self._failure("ended without saying that its search was complete", errors or output)

    def _failure(self, what: str, said: bytes | bytearray) -> PartError:
        ending = said[-SHOWN_BYTES:].decode(errors="backslashreplace").strip()
        return PartError(f"the solver {self.id} {what}\n{ending}".strip())


def _answer(output: bytes) -> Answer:
    nodes = NODES.findall(output[-10 * SHOWN_BYTES :])
    body, has_any, ending = output.rpartition(AFTER_SOLUTION)
    if b"%" in body or b"\n\n" in body:
        body = COMMENT.sub(b"", body)
    # A search that branches on a variable which is not output prints a solution again.
    solutions = list(dict.fromkeys(body.split(AFTER_SOLUTION))) if has_any else []
    return Answer(solutions, bool(COMPLETE.search(ending)), int(nodes[-1]) if nodes else 1)


def find(name: str) -> Solver:
    """Return the solver with this id, or with an id that ends in it, as `gecode`."""
    solvers = list(registered())
    for solver in solvers:
        if solver.id == name:
            return solver
    meant = [each for each in solvers if each.id.lower().endswith(f".{name.lower()}")]
    if len(meant) == 1:
        return meant[0]
    if name in (GECODE, "gecode") and not meant:
        raise MissingProgramError(
            "the solver Gecode is not installed: on Debian or Ubuntu, `apt install flatzinc`"
        )
    ids = ", ".join(each.id for each in solvers) or "none"
    if meant or not re.fullmatch(r"[\w.+-]+", name):
        raise InputError(f"--solver takes the id of a registered solver. Here there are: {ids}")
    raise MissingProgramError(
        f"no FlatZinc solver {name} that can list all solutions is registered: install it, or name"
        f" the folder of its .msc file in MZN_SOLVER_PATH. Here there are: {ids}"
    )


def registered() -> Iterator[Solver]:
    """Yield the solvers that read FlatZinc and can list all solutions, each id once."""
    folders = [*filter(None, os.environ.get("MZN_SOLVER_PATH", "").split(os.pathsep)), *FOLDERS]
    if program := shutil.which("minizinc"):
        folders.append(str(Path(program).resolve().parents[1] / "share/minizinc/solvers"))
    seen = set()
    for file in (it for each in folders for it in sorted(Path(each).expanduser().glob("*.msc"))):
        with suppress(OSError, ValueError, KeyError, TypeError):  # MiniZinc passes it over too.
            about = json.loads(TRAILING_COMMA.sub("", file.read_text()))
            places = (file.absolute().parent / about["executable"], about["executable"])
            executable, flags = (
                next(filter(None, map(shutil.which, places)), None),
                about["stdFlags"],
            )
            has_window = about.get("isGUIApplication") or about["id"].endswith(".gist")
            is_fit = about.get("supportsFzn", True) and "-a" in flags and not has_window
            if (
                executable
                and is_fit
                and "mip" not in about.get("tags", ())
                and about["id"] not in seen
            ):
                seen.add(about["id"])
                yield Solver(about["id"], file.absolute(), str(executable), flags)
