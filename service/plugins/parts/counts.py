"""Finding the count in what a part has printed. Anything but one whole count is a ProgramError."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

from ...contract.counts import MOST_VALUES, CountsBy, Statistic
from ...errors import InputError
from ..outside.running import OUTPUT, ProgramError
from .output import Output, lines_in

SEPARATOR = "[,_'\u2019\u00a0\u2009\u202f]"
NUMBER = re.compile(rf"[0-9]+|[1-9][0-9]{{0,2}}(({SEPARATOR}| )[0-9]{{3}})(\2[0-9]{{3}})*")
"""A whole number, perhaps in groups of three. Points are left out, as 1.000 reads two ways."""
JOINED_BEFORE = re.compile(rf"([0-9]({SEPARATOR}|[eE^][+-]?|x)|(?<![^\s=:(,\[])[-\u2212.])$")
JOINED_AFTER = re.compile(rf"({SEPARATOR}|[eE^][+-]?|x)[0-9]|x[a-fA-F]|[kKMGT]\b")
GROUP_BEFORE = re.compile(r"(?<![^\s(:\[])[0-9]{1,3} $")
GROUP_AFTER = re.compile(r" [0-9]{3}(?![0-9])")


class PartCount(NamedTuple):
    total: int
    by: CountsBy | None = None
    is_sole: bool = False
    """Whether it is the one match or the one line, which more output could not have changed."""


Reader = Callable[[Output], PartCount]


def reader_for(how: Any) -> Reader:
    """Return the reader that `--count` names, or refuse that."""
    if isinstance(how, str) and how.lower() in ("last", "lines"):
        return _last_line if how.lower() == "last" else _number_of_lines
    try:
        pattern = re.compile(how)
    except (re.error, TypeError) as error:
        raise InputError(f"count {how!r:.80} is no regular expression: {error}") from None
    if pattern.groups != 1:
        raise InputError(
            f"count must be `lines`, `last`, or a regular expression with one group around the"
            f" number, such as '(\\d+) found'. {pattern.pattern!r:.80} has {pattern.groups} groups"
        )
    return partial(_only_match, pattern)


def count_from(given: Any) -> PartCount:
    """Take a whole number, or a mapping with `count` and perhaps `by`."""
    if not isinstance(given, Mapping):
        return PartCount(_natural(given))
    if "count" not in given:
        raise ProgramError(f"gave no `count` in {given!r:.100}")
    count, by = _natural(given["count"]), given.get("by")
    if by is None:
        return PartCount(count)
    pairs = list(by.items()) if isinstance(by, Mapping) else by
    if not (isinstance(pairs, list | tuple) and all(map(_is_pair, pairs))):
        raise ProgramError(f'gave a `by` that is not of the form {{"3": 10, "4": 2}}: {by!r:.100}')
    counts = {_statistic(value): _natural(times) for value, times in pairs}
    if len(counts) > MOST_VALUES:
        raise ProgramError(f"gave over {MOST_VALUES:,} values in `by`, which is the limit")
    if len(counts) < len(pairs):
        raise ProgramError("gave one value twice in `by`")
    if (total := sum(counts.values())) != count:
        raise ProgramError(f"gave the count {count}, and a `by` that adds up to {total}")
    return PartCount(count, {value: times for value, times in counts.items() if times})


def _number_of_lines(output: Output) -> PartCount:
    return PartCount(sum(block.count(b"\n") for it, block in output.blocks if it == OUTPUT))


def _last_line(output: Output) -> PartCount:
    last, is_sole = b"", True
    for stream, block in output.blocks:
        if stream == OUTPUT and (text := block.strip()):
            is_sole = is_sole and not last and b"\n" not in text
            last = text.rpartition(b"\n")[2]
    if not (line := lines_in(last + b"\n")[0].strip()):
        raise ProgramError("printed no count on its standard output")
    if re.fullmatch("[0-9]+", line):  # With separators, it could as well be a row of numbers.
        return PartCount(int(line), is_sole=is_sole)
    try:
        given = json.loads(line, object_pairs_hook=_without_repeats)
        return count_from(given)._replace(is_sole=is_sole)
    except (ValueError, RecursionError):
        raise ProgramError(f"printed a last line that is not a count: {line!r:.200}") from None


def _only_match(pattern: re.Pattern[str], output: Output) -> PartCount:
    found: re.Match[str] | None = None
    for line in filter(pattern.search, output.lines()):
        for match in pattern.finditer(line):
            if found:
                raise ProgramError(f"printed two counts: {found[0]!r:.80} and {match[0]!r:.80}")
            found = match
    if not found or found[1] is None:
        raise ProgramError(f"printed no line that matches {pattern.pattern}")
    if _is_in_longer_number(found):
        raise ProgramError(
            f"printed {found.string.strip()!r:.200}, where the match {found[1]:.40} is only a piece"
            " of a longer number. Put no .* just before the group, and for commas write ([\\d,]+)"
        )
    if not NUMBER.fullmatch(number := found[1].strip()):
        raise ProgramError(f"printed {number!r:.80} as its count, which is no whole number")
    return PartCount(int(re.sub("[^0-9]", "", number)), is_sole=True)


def _is_in_longer_number(match: re.Match[str]) -> bool:
    """Tell whether the text beside a match's group may belong to the same number.

    A separator does not join if the pattern needs it there, as `^\\d+,(\\d+)$` does: with
    another sign in its place, the pattern would not match at all.
    """
    (start, end), line = match.span(1), match.string
    before, after = line[max(0, start - 10) : start], line[end : end + 10]
    if re.search(r"[0-9]\.?$", before) or re.match(r"\.?[0-9]", after):
        return True

    def is_needed(separator: int) -> bool:
        return not match.re.search(f"{line[:separator]}\0{line[separator + 1 :]}")

    joins_before = JOINED_BEFORE.search(before) or (
        end - start == 3 and GROUP_BEFORE.search(before)
    )
    joins_after = JOINED_AFTER.match(after) or (end - start <= 3 and GROUP_AFTER.match(after))
    return bool(
        (joins_before and not (start > match.start() and is_needed(start - 1)))
        or (joins_after and not (end < match.end() and is_needed(end)))
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ProgramError("printed JSON that has one key twice")
    return found


def _is_pair(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) == 2


def _is_integer(given: Any) -> bool:
    return isinstance(given, Integral) and not isinstance(given, bool)


def _natural(given: Any) -> int:
    if not _is_integer(given) or given < 0:
        raise ProgramError(f"gave {given!r:.80} as a count, which is no whole number of 0 or more")
    return int(given)


def _statistic(given: Any) -> Statistic:
    """Take an integer or a tuple of them. A key of JSON is text, such as "3" or "3,4"."""
    if isinstance(given, str) and re.fullmatch(r" *-?[0-9]+ *(, *-?[0-9]+ *)*", given):
        return tuple(map(int, given.split(","))) if "," in given else int(given)
    if _is_integer(given):
        return int(given)
    if isinstance(given, list | tuple) and given and all(map(_is_integer, given)):
        return tuple(map(int, given))
    raise ProgramError(f"gave {given!r:.80} as a value in `by`, where integers must stand")
