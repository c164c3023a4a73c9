"""The label of one version of users' code: a short hash that ignores comments and spacing.

It is made from tokens, because syntax trees and bytecode change with Python's version. Jobs that
have no stored code find theirs by it, so its method can never change.
"""

import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from importlib.util import decode_source

LENGTH = 12
CLASS_PREFIX = "class-"
"""The start of the fingerprint of a class that was given as an object, as in a notebook."""
IGNORED = {"COMMENT", "NL", "ENDMARKER"}
LAYOUT = {"NEWLINE", "INDENT", "DEDENT"}


def fingerprint(sources: Iterable[bytes]) -> str:
    """Return the fingerprint of some modules' sources.

    The files' names and order do not matter, so a copy on another machine gives the same.
    """
    return sha256(b"".join(sorted(map(_hash, sources)))).hexdigest()[:LENGTH]


def with_files(of_sources: str, files: Mapping[str, bytes]) -> str:
    """Extend a fingerprint by carried files, in whose names and bytes every change counts."""
    if not files:
        return of_sources
    hashes = sorted((name, sha256(content).hexdigest()) for name, content in files.items())
    return of_sources[:-LENGTH] + sha256(ascii((of_sources, hashes)).encode()).hexdigest()[:LENGTH]


def _hash(source: bytes) -> bytes:
    try:
        return sha256("\0".join(_tokens(decode_source(source))).encode()).digest()
    except (SyntaxError, ValueError, tokenize.TokenError):  # A broken module may never be imported.
        return sha256(source).digest()


def _tokens(text: str) -> Iterator[str]:
    lines, f_strings = text.split("\n"), []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        # From Python 3.12 an f-string is many tokens. Put it together again, as 3.11 gives it.
        if kind.endswith("STRING_START"):
            f_strings.append(token.start)
        elif kind.endswith("STRING_END"):
            (first, left), (last, right) = f_strings.pop(), token.end
            if not f_strings:
                yield "\n".join([*lines[first - 1 : last - 1], lines[last - 1][:right]])[left:]
        elif not f_strings and kind == "NAME":  # Python 3.11 splits one at a combining mark.
            yield from re.findall(r"[0-9]+|\w+|.", token.string)
        elif not f_strings and kind not in IGNORED:
            yield f"<{kind}>" if kind in LAYOUT else token.string
