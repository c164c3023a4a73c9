"""The tree of a `SplitCommand`: a root, and a leaf for each part."""

import random
import shlex
import socket
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

from ...contract import clock
from ...contract.blocks import as_solution, blocks_of
from ...contract.tree import ABANDON, SLICE_OVER, Block, Find, Path, Request, SubtreeResult, Tree
from ...errors import PartError
from ..code import hashing, programs, versions
from ..code.unpacking import without_folder
from ..outside import running, words
from ..outside.running import GivenUp, ProgramError
from .counts import PartCount, count_from, reader_for
from .definition import SplitCommand
from .output import Output
from .program import Program

LONGEST_LABEL = 200


class PartsTree(Tree):
    """The parts of a count are shuffled, so that those done so far are a fair sample of all."""

    part_order: list[int]

    def __init__(self, user: SplitCommand, options: Any, parts: Sequence[Any], find: Find) -> None:
        self._user, self._options, self._given = user, options, parts
        self._timeout = words.timeout_of(user, options)
        self.part_order = list(range(len(parts)))
        if find != "first":
            rng = random.Random(0)  # Only its `random` is the same in every version of Python.
            self.part_order.sort(key=lambda part: rng.random())

    def moves(self, path: Path) -> Sequence[int]:
        return () if path else range(len(self.part_order))

    def label(self, path: Path) -> str:
        return str(self._given[self.part_order[path[0]]])[:LONGEST_LABEL]

    def meaning(self, path: Path) -> object:
        return None if path else self._hash

    def argv(self, part: int) -> Sequence[Any]:
        return self._user.argv(self._options, self._given[part], len(self._given))

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        """Run a part to its end, however long after the slice that is, unless it is abandoned."""
        part, solutions = self.part_order[path[0]], _Solutions(self._solution_on, request)

        def gives_up() -> bool:
            if request.allowance[0] == SLICE_OVER:
                request.on_overrun()
            return bool(request.allowance[0] == ABANDON)

        with words.as_texts(self.argv(part)) as given:
            try:
                with clock.cpu_seconds.stopped():  # Only the program's own time is charged.
                    count = self._run(part, given, solutions, gives_up)
            except GivenUp:
                return SubtreeResult(cursor=path)
        return SubtreeResult(count.total, 1, solutions=solutions.blocks, counts_by=count.by)

    def _run(
        self, part: int, given: list[str], solutions: "_Solutions", gives_up: Callable[[], bool]
    ) -> PartCount:
        user, is_program = self._user, isinstance(self._user, Program)
        how = self._options.count if is_program else user.count
        reads_solutions = solutions.are_wanted or how == "solutions"
        to_run = programs.as_unpacked(given, in_own_folder=is_program)
        for word in self._installed:  # Two of them may differ only in their folders.
            versions.note_program(word, name=word)
        copied = programs.folder if is_program else None
        chunks = running.run(to_run, self._timeout, gives_up, copied=copied, waits_for_output=True)
        with closing(chunks):
            output = Output(chunks, solutions.read if reads_solutions else None)
            try:
                count = self._count(how, output, solutions)
                if output.left_open and not count.is_sole:
                    raise output.left_open
                if reads_solutions and solutions.found != count.total:
                    raise ProgramError(
                        f"gave the count {count.total}, and printed {solutions.found} solutions"
                    )
            except ProgramError as error:
                cause = f"part {part} {output.left_open or error}"
                running.on_output(f"{cause}\n".encode(errors="backslashreplace"))
                command = without_folder(shlex.join(given))
                where = f"Its command, on {socket.gethostname()}: {command:.2000}"
                raise PartError(f"{cause}\n{where}\n{output.ending()}") from None
            except Exception as error:
                error.add_note(f"That was in part {part}.")
                raise
        return count

    def _count(self, how: Any, output: Output, solutions: "_Solutions") -> PartCount:
        if callable(how):
            given = how(self._options, output.lines())
            output.read_to_end()
            return count_from(given)
        if how == "solutions":
            output.read_to_end()
            return PartCount(solutions.found)
        return reader_for(how)(output)

    def _solution_on(self, line: str) -> Any:
        return self._user.solution(self._options, line)  # type: ignore[attr-defined]

    @cached_property
    def _hash(self) -> str:
        return hashing.of_data(list(self._given))

    @cached_property
    def _installed(self) -> list[str]:
        return programs.installed_in(words.naming_files(self.argv(0)))


class _Solutions:
    """The solutions that one part prints. Those that the job has no room for are only counted."""

    def __init__(self, parse: Callable[[str], Any], request: Request) -> None:
        self._parse, self.are_wanted = parse, bool(request.room)
        self._most = min(request.keep, request.limit) if request.room else 0
        self.blocks: list[Block] = []
        self.found = 0

    def read(self, lines: list[str]) -> None:
        solutions = [each for each in map(self._parse, lines) if each is not None]
        self.blocks += blocks_of(map(as_solution, solutions[: max(0, self._most - self.found)]))
        self.found += len(solutions)
