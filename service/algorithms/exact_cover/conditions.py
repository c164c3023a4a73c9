"""Finds the options of an exact cover that a condition of `--where` asks for."""

import re

from ...contract.cells import POSITION
from ...errors import InputError
from ...inputs.files import quoted
from .dlx_file import DlxFile

BY_NUMBER = re.compile(r"option\s*(?:==?|\s)\s*([0-9]{1,18})", re.IGNORECASE)
BY_NAME = re.compile(r"(?:name|option)\s*==?\s*(.+)", re.IGNORECASE)
COLOUR = re.compile(r"([^\s:]+?)\s*==?\s*(\S+)")
FORMS = "ask for option=17, for the words of an option, or for a colour as ITEM=COLOUR"


def options_meant(file: DlxFile, text: str) -> list[int] | None:
    """Return the numbers of the options of which a solution must have one.

    Return None if the condition compares an entry of the solution instead.
    """
    names, words = file.item_names, text.split()
    if match := BY_NUMBER.fullmatch(text):
        if not 1 <= int(match[1]) <= len(file.lines.options):
            raise InputError(f"the options are numbered from 1 to {len(file.lines.options):,}")
        return [int(match[1])]
    if file.lines.names and (numbers := _named(file, text)):
        return numbers
    if not set(words) <= names and (match := COLOUR.fullmatch(text)) and match[1] in names:
        words = [f"{match[1]}:{match[2]}"]
    unknown = [word for word in words if word.partition(":")[0] not in names]
    if POSITION.match(text) and unknown[:1] == words[:1]:
        return None
    if unknown and re.fullmatch(r"option\s*([<>].*)?", text, re.IGNORECASE):
        raise InputError("a solution has many options, so ask for one by =, != or in")
    if unknown or not words:
        raise InputError(f"there is no item {quoted(''.join(unknown[:1]))}: {FORMS}")
    return _with_words(file, words)


def _named(file: DlxFile, text: str) -> list[int]:
    """Find the rows or sets of that name. Alone, a name that is also an item's means the item."""
    match = BY_NAME.fullmatch(text)
    if not match and set(text.split()) <= file.item_names:
        return []
    name = " ".join((match[1] if match else text).split())
    numbers = [number for number, each in enumerate(file.lines.names or (), 1) if each == name]
    if match and not numbers:
        raise InputError(f"no option is named {quoted(name)}")
    return numbers


def _with_words(file: DlxFile, words: list[str]) -> list[int]:
    """Find the options that have just these words or, failing that, these among others."""
    same, larger, wanted, longest = [], [], set(words), max(words, key=len)
    for number, line in enumerate(file.lines.options, 1):
        if longest in line:
            own = set(line.split())
            if file.checker.bounds.keys().isdisjoint(own):  # It was skipped.
                continue
            if own == wanted:
                same.append(number)
            elif wanted <= own | {word.partition(":")[0] for word in own}:
                larger.append(number)
    low, _ = file.checker.bounds.get(words[0], (0, 0))
    if len(words) == 1 and low and not same:
        raise InputError(f"every solution covers item {words[0]}: {FORMS}")
    if not same and not larger:
        raise InputError(f"no option has {' '.join(words)}")
    return same or larger
