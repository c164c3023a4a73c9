"""Makes a user's text fit to be stored."""

import re

UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str | None) -> str | None:
    """Replace what cannot be stored: NUL in PostgreSQL, and a lone surrogate in both databases."""
    return text and UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)
