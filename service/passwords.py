"""Keeping passwords out of errors, logs and stored rows."""

import re

IN_URL = re.compile(r"(\w(?::/+|//)[^:/\s]*):.*@")
"""Also with a slash or the colon missing. A mistyped password may hold anything, even a space, so
it is taken to run up to the last @ on the line."""
AS_OPTION = re.compile(
    r"""((?:password|passwd|pwd)\s*(?:=|%3D)\s*)('[^']*'|"[^"]*"|[^&\s]+)""", re.IGNORECASE
)


def redact(text: str) -> str:
    """The text with *** for the password of any address in it."""
    return AS_OPTION.sub(r"\1***", IN_URL.sub(r"\1:***@", text))
