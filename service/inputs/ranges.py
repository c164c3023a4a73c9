"""Reads whole numbers as people list them: `8`, `4-16`, `-3..3` or `1-5,9`.

Sweeps, settings, seeds and job ids are all read here, so a range means the same in each.
"""

import re

from ..errors import InputError

MINUS = "[-−–]"
TO = r"(?:[-−–—]|\.\.)"
NUMBER = rf"(?:\+|{MINUS})?[0-9]{{1,30}}"
ONE_OR_RANGE = re.compile(rf"({NUMBER})(?:\s*{TO}\s*({NUMBER}))?")
SEVERAL = re.compile(rf",|[0-9_]\s*{TO}\s*(?:\+|{MINUS})?\.?[0-9]")
THOUSANDS = re.compile(r"(?<![0-9.])[1-9][0-9]{0,2},0[0-9]{2}(?![0-9])")


def means_several(text: str) -> bool:
    """Tell whether a text is written like a list or a range, even a faulty one like `0.1-0.5`."""
    return bool(SEVERAL.search(text))


def numbers_in(text: str) -> range | None:
    """Read one number, or one range with both ends included. Any other text gives None."""
    if not (match := ONE_OR_RANGE.fullmatch(text.strip())):
        return None
    first, last = (int(re.sub(MINUS, "-", end)) for end in (match[1], match[2] or match[1]))
    if first > last:
        raise InputError(f"the range {match[0]} is reversed: it runs from {first} down to {last}")
    return range(first, last + 1)


def parts_of(text: str) -> list[str]:
    """Split a list at its commas."""
    refuse_thousands(text)
    return [part.strip() for part in text.split(",")]


def refuse_thousands(text: str) -> None:
    if THOUSANDS.search(text):
        raise InputError(f"in {text!r:.60} a comma lists values, so write 1000 for 1,000")
