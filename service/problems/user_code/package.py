"""A version of a user's code, ready to go through a pipe to another process of the same machine.

It never goes through the broker or the database. A supervisor passes it on unopened.
"""

from typing import NamedTuple

CLASS_PREFIX = "class-"
"""Begins the fingerprint of a class that a program gave, which no worker can load from a file."""


class CodePackage(NamedTuple):
    code: str
    """Its fingerprint."""
    trees: dict[str, list[str]]
    """For each problem in it."""
    pickled: bytes
    search_path: list[str]
