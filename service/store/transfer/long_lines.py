"""Judging a long line of an exported file in little memory, before it is parsed.

No one length tells a true line from a hostile one. A cover's 250 MB make a line of 333 MB, and
release 2 put up to 5,000 input files on a line; yet 300 MB of `[],` would take gigabytes to parse.
A true line is long only through its texts, so the limits are on those and on the rest apart.
"""

from io import BufferedIOBase
from typing import NamedTuple

from sqlalchemy import Table

from ..audit.digests import INPUTS

MEGABYTE = 10**6
CHUNK_BYTES = 2**20
LONG_LINE = 8 * MEGABYTE
"""Outside its texts a block has under half of this: 5,000 rows of 25 numbers of 25 characters."""
MOST_TEXTS = 250_000
LONGEST_INPUT = 1_432 * MEGABYTE
"""The largest value that either database stores, 1 GiB, in Base64."""
LONGEST_OTHER_TEXT = 200 * MEGABYTE
LONGEST_KEPT = 64
"""The names of tables and columns are shorter than this."""


class Outline(NamedTuple):
    text: bytes
    """The line, with each long text left empty."""
    longest_text: int


def outline(file: BufferedIOBase) -> Outline:
    """Read to the end of the line. Raises ValueError as soon as it is past a limit."""
    # The line is split at its quotes, so the parts at odd places are the insides of texts.
    parts, sizes, outside, backslash = [b""], [0], 0, b""
    while chunk := file.readline(CHUNK_BYTES):
        plain = (backslash + chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        backslash = b"\\" if plain.endswith(b"\\") else b""
        for at, part in enumerate(plain.removesuffix(backslash).split(b'"')):
            if at:
                parts.append(b"")
                sizes.append(0)
            sizes[-1] += len(part)
            is_text = len(parts) % 2 == 0
            parts[-1] = b"" if is_text and sizes[-1] > LONGEST_KEPT else parts[-1] + part
            if not is_text:
                outside += len(part)
        if outside > LONG_LINE:
            limit = f"the limit of {LONG_LINE // MEGABYTE} MB"
            raise ValueError(f"a line is over {limit}, apart from its texts")
        if len(parts) > 2 * MOST_TEXTS:
            raise ValueError(f"a line is over the limit of {MOST_TEXTS:,} texts")
        if sizes[-1] > LONGEST_INPUT:
            raise ValueError(f"a text is over the limit of {LONGEST_INPUT // MEGABYTE:,} MB")
        if chunk.endswith(b"\n"):
            break
    return Outline(b'"'.join(parts), max(sizes[1::2], default=0))


def require_within_limit(table: Table, longest_text: int) -> None:
    most = LONGEST_INPUT if table in INPUTS else LONGEST_OTHER_TEXT
    if longest_text > most:
        raise ValueError(f"a text of {table.name} is over the limit of {most // MEGABYTE:,} MB")
