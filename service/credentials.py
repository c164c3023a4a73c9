"""Keeping Vuelta's secrets out of the environment of users' code, and out of every message.

A command and a worker's process take the secrets out of their environment before any plug-in is
loaded, and keep them here. That stops a program which users' code starts from logging or using them
by accident. It is no sandbox.

Text that may hold an address goes through `redact` before it is shown, logged or stored.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

LIBPQ_OPTIONS = {
    "PGPASSWORD": "password",
    "PGPASSFILE": "passfile",
    "PGSERVICE": "service",
    "PGSSLKEY": "sslkey",
}
"""The variables by which libpq finds credentials, each with its option of a connection."""
SECRETS = ("VUELTA_DB", "VUELTA_BROKER", "VUELTA_TOKEN", "VUELTA_KEY", *LIBPQ_OPTIONS)
PASSWORD_IN_URL = re.compile(r"(\w(?::/+|//)[^:/\s]*):.*@")
"""This also matches a URL that lacks a slash or the colon. A mistyped password may hold anything,
even a space, so it is taken to run up to the last @ on the line."""
PASSWORD_AS_OPTION = re.compile(
    r"""((?:password|passwd|pwd)\s*(?:=|%3D)\s*)('[^']*'|"[^"]*"|[^&\s]+)""", re.IGNORECASE
)

_withheld: dict[str, str] = {}


@contextmanager
def secrets_withheld() -> Iterator[None]:
    """Take the secrets out of `os.environ` for the length of the block."""
    _withheld.update({name: os.environ.pop(name) for name in SECRETS if name in os.environ})
    try:
        yield
    finally:
        os.environ.update(_withheld)
        _withheld.clear()


def with_secrets() -> dict[str, str]:
    """Return the environment, with any secrets that have been withheld from it."""
    return {**os.environ, **_withheld}


def without_secrets() -> dict[str, str]:
    """Return a child's environment, free of secrets even where this process has withheld none."""
    return {name: value for name, value in os.environ.items() if name not in SECRETS}


def withheld_from_libpq() -> dict[str, str]:
    """Return the options that each connection must be given, as libpq can no longer read them."""
    return {option: _withheld[name] for name, option in LIBPQ_OPTIONS.items() if name in _withheld}


def redact(text: str) -> str:
    """Put *** for the password of any address in the text."""
    return PASSWORD_AS_OPTION.sub(r"\1***", PASSWORD_IN_URL.sub(r"\1:***@", text))
