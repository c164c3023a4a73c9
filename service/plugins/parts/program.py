"""`program`: a `SplitCommand` that is given on the command line.

It is no built-in problem, since those run without a signature, and its options are a command.
`code/programs.py` has the stored code that stands for it.
"""

import re
import shlex
import shutil
from collections.abc import Sequence
from itertools import pairwise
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
LITERAL_DIVISOR = re.compile(r"\{(?:part|line)\}(/|of)([0-9]+)(?![\w./])")
PIPELINE = "Its pipeline would hide the failure of any program but the last: use bash -o pipefail."


class ProgramOptions(Options):
    n: int | None = Field(default=None, description="Fills {n}. A range makes a job for each.")
    parts: int | None = Field(
        default=None, ge=1, description="Fills {parts}. {part} then goes from 0 to one less."
    )
    each_line: InputFile | None = Field(
        default=None, description="A file with a part on each line, which fills {line}."
    )
    count: str | None = Field(
        default=None,
        description="Where a part's count is: `lines` of output, the `last` line, or the group of a"
        " regular expression, in either stream.",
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
        if not options.count:
            raise InputError("--count is missing: give lines, last, or such as '(\\d+) found'")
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
        if divisor := LITERAL_DIVISOR.search(" ".join(words)):
            raise InputError(
                f"the command has {divisor[0]}, whose {divisor[2]} need not be the number of parts"
                f" that are run: write {{part}}{divisor[1]}{{parts}}"
            )
        notes = [PIPELINE] if _may_hide_a_failure(words) else []
        if options.each_line:
            return notes + _review_lines(options.each_line, used)
        return notes + _review_numbers(options.parts or 0, words, used)


def _review_lines(file: InputFile, used: set[str]) -> list[str]:
    if used - {"n"} != {"line"}:
        raise InputError(
            "with --each-line, the command needs {line}, and can have neither {part} nor {parts}"
        )
    blank = len(file.text.splitlines()) - len(_lines_of(file))
    return [f"Blank lines skipped in {file.name}: {blank:,}."] if blank > 0 else []


def _review_numbers(parts: int, words: list[str], used: set[str]) -> list[str]:
    if "line" in used:
        raise InputError("the command has {line}, which goes with --each-line")
    if "part" not in used and parts != 1:
        raise InputError(
            "nothing in the command varies with the part, so each part would count the whole: put"
            " {part} and {parts} in it"
        )
    if "parts" in used or "part" not in used:
        return []
    for word, following in pairwise(words):
        if word == "{part}" and following.isdecimal() and following != str(parts):
            raise InputError(
                f"the {following} after {{part}} may be a number of parts, and {parts} are run:"
                f" write {{parts}} there or, if it is something else, {{n}} with --n {following}"
            )
    return [f"The command has no {{parts}}: this is the sum over parts 0 to {parts - 1}."]


def _review_words(words: list[str]) -> None:
    is_one_text = len(words) == 1 and " " in words[0] and not shutil.which(words[0])
    if is_one_text or {"|", "&&"} & set(words):
        raise InputError(
            "no shell is run: give each word of the command apart. For a pipeline, write"
            " bash -o pipefail -c '…'"
        )


def _may_hide_a_failure(words: list[str]) -> bool:
    has_pipe = words[0].endswith("sh") and any(re.search(r"[^|]\|[^|]", word) for word in words)
    return has_pipe and not any("pipefail" in word for word in words)


def _lines_of(file: InputFile) -> list[str]:
    lines, first_with = list[str](), dict[tuple[str, ...], int]()
    for number, given in enumerate(file.text.split("\n"), 1):
        if not (line := given.removeprefix("\ufeff").strip()):  # Joined files keep their marks.
            continue
        if line.startswith("#") or not "".join(line.split()).isprintable():
            what = "may be a comment" if line.startswith("#") else "has a control character"
            raise InputError(f"{file.name}, line {number} {what}, and every line is a part")
        if (earlier := first_with.setdefault(tuple(line.split()), number)) != number:
            raise InputError(
                f"{file.name}, lines {earlier} and {number} are the same, so that part would be"
                " counted twice"
            )
        lines.append(line)
    if not lines:
        raise InputError(f"{file.name} has no lines")
    return lines
