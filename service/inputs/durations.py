"""Reads a duration, given in seconds or as a text such as 90m, 12h or 2d."""

import re
from datetime import timedelta

from ..errors import InputError

FORM = re.compile(r"([0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+) ?([smhd]?)")
SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

Duration = float | str | timedelta


def seconds_of(given: Duration) -> float:
    given = given.total_seconds() if isinstance(given, timedelta) else given
    match = FORM.fullmatch(f"{given:f}" if isinstance(given, float) else str(given).strip().lower())
    if not match:
        raise InputError(f"{given!r:.60} is not seconds, or such as 90m, 12h or 2d")
    return float(match[1]) * SECONDS[match[2]]


def budget_seconds(given: Duration | None) -> float | None:
    if given is None:
        return None
    if not (seconds := seconds_of(given)):
        raise InputError("--max-cpu must be more than 0")
    return seconds
