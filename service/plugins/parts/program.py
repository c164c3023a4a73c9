"""`program`: a `SplitCommand` that is given on the command line.

It is no built-in problem, since those run without a signature, and its options are a command.
`code/programs.py` has the stored code that stands for it.
"""

import re
import shlex
import shutil
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, field_validator

from ...contract.input_file import InputFile
from ...contract.problem import WORDS, Options
from ...errors import InputError
from ...inputs.durations import seconds_of
from .counts import reader_for
from .definition import SplitCommand

PLACEHOLDER = re.compile(r"\{(n|part|parts|line)\}")
PLAIN_WORD = re.compile(r"([\w@%+=:,./-]|\{\w+\})+", re.ASCII)
LITERAL_DIVISOR = re.compile(r"\{part\}(/|of)([0-9]+)(?![\w./])")


class ProgramOptions(Options):
    n: int | None = Field(default=None, description="Fills {n}. A range makes a job for each.")
    parts: int | None = Field(
        default=None, ge=1, description="Fills {parts}. {part} then goes from 0 to one less."
    )
    each_line: InputFile | None = Field(
        default=None, description="A file with a part on each line, which fills {line}."
    )
    count: str = Field(
        description="Where a part's count is: `lines` of output, the `last` line, or the group of a"
        " regular expression, in either stream."
    )
    timeout: float | None = Field(default=None, description="The longest that a part may take.")
    carry: list[str] = Field(default=[], description="A further file or folder for the workers.")
    words: Annotated[str | list[str], WORDS]

    @field_validator("timeout", mode="before")
    @classmethod
    def _as_seconds(cls, given: Any) -> float | None:
        return None if given is None else seconds_of(given)

    @field_validator("carry", mode="before")
    @classmethod
    def _as_paths(cls, given: Any) -> list[str]:
        return list(map(str, given if isinstance(given, list | tuple) else filter(None, [given])))

    @field_validator("words", mode="before")
    @classmethod
    def _as_one_text(cls, given: Any) -> str:
        """Store the words as a shell would quote them, which is how people read a command."""
        try:
            words = shlex.split(given) if isinstance(given, str) else list(map(str, given))
        except (ValueError, TypeError) as error:
            raise InputError(f"the words of the command cannot be read: {error}") from None
        if not words:
            raise InputError("the command is missing: give its words after --")
        return " ".join(word if PLAIN_WORD.fullmatch(word) else shlex.quote(word) for word in words)


class Program(SplitCommand):
    """Count by a program of your own that can do one part of many.

    The words after -- are run for each part, without a shell, and the counts are added up. A
    program or script in this folder goes to the workers with the job.

    vuelta run program --n 9-11 --parts 64 --count last -- ./count {n} {part} {parts}
    vuelta run program --each-line prefixes.txt --count lines -- python3 extend.py {line}
    """

    name = "program"
    options = ProgramOptions
    arguments = ("words",)

    def timeout(self, options: ProgramOptions) -> float | None:
        return options.timeout

    def parts(self, options: ProgramOptions) -> int | Sequence[str]:
        return _lines_of(options.each_line) if options.each_line else options.parts or 0

    def argv(self, options: ProgramOptions, part: Any, parts: int) -> list[str]:
        values = {"n": options.n, "part": part, "parts": parts, "line": part}
        return [
            PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)
            for word in shlex.split(str(options.words))
        ]

    def review(self, options: ProgramOptions) -> list[str]:
        """Refuse a command that would add up wrongly, and return notes on the job."""
        words = shlex.split(str(options.words))
        used = {name for word in words for name in PLACEHOLDER.findall(word)}
        reader_for(options.count)
        _review_words(words)
        if (options.n is None) == ("n" in used):
            raise InputError(
                "the command has {n}, and no --n fills it"
                if options.n is None
                else "--n is not used, so every job would count the same: put {n} in the command"
            )
        if (options.parts is None) == (options.each_line is None):
            raise InputError("give either --parts N, or --each-line FILE")
        if file := options.each_line:
            if used - {"n"} != {"line"}:
                raise InputError(
                    "with --each-line, the command needs {line}, and can have neither {part} nor"
                    " {parts}"
                )
            blank = len(file.text.splitlines()) - len(_lines_of(file))
            return [f"Blank lines skipped in {file.name}: {blank:,}."] if blank > 0 else []
        if "line" in used:
            raise InputError("the command has {line}, which goes with --each-line")
        if "part" not in used and options.parts != 1:
            raise InputError(
                "nothing in the command varies with the part, so each part would count the whole:"
                " put {part} and {parts} in it"
            )
        if divisor := LITERAL_DIVISOR.search(" ".join(words)):
            raise InputError(
                f"the command has {divisor[0]}, whose {divisor[2]} need not be the number of parts"
                f" that are run: write {{part}}{divisor[1]}{{parts}}"
            )
        if "part" in used and "parts" not in used:
            last = (options.parts or 0) - 1
            return [f"The command has no {{parts}}: this is the sum over parts 0 to {last}."]
        return []


def _review_words(words: list[str]) -> None:
    is_one_text = len(words) == 1 and " " in words[0] and not shutil.which(words[0])
    if is_one_text or {"|", "&&"} & set(words):
        raise InputError(
            "no shell is run: give each word of the command apart, or put a pipeline in a script"
            " that begins with `set -eo pipefail`"
        )


def _lines_of(file: InputFile) -> list[str]:
    lines = [line.strip() for line in file.text.split("\n")]
    times = Counter(filter(None, lines))
    for number, line in enumerate(lines, 1):
        if line.startswith("#"):
            raise InputError(
                f"{file.name}, line {number} may be a comment, and every line is a part: delete it"
            )
        if times[line] > 1:
            again = lines.index(line, number) + 1
            raise InputError(
                f"{file.name}, lines {number} and {again} are the same, so that part would be"
                " counted twice"
            )
    if not times:
        raise InputError(f"{file.name} has no lines")
    return list(times)
