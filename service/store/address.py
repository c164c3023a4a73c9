"""Reading a database's address. An address that is refused is never repeated in the message,
since there is no telling where in it the password is."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from ..errors import InputError
from ..passwords import redact

FORM = "a file's path, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
MEANT_AS_SERVER = re.compile(
    r"^postgres(ql)?(\+\w+)?(:|//)|:[^@]*@|(^|[\s;?&])(host|dbname|user|password|passwd|pwd)\s*=",
    re.IGNORECASE,
)
"""A URL with a slip in it, or keywords as psql takes them. Neither should become a file's name."""
AFTER_PASSWORD = re.compile(r"[^/]*//(?:[^:/]*(?::[^@]*)?@)?(.*)", re.DOTALL)
OPTION_WITH_AT = re.compile(r"[?&](user|password|application_name|options|host|ssl\w+)=[^&]*")
OPTIONS_TAKEN_FOR_PASSWORD = re.compile(r"/.*\?\w+=")
"""In `HOST:PORT/DATABASE?password=a@b`, all from the colon to the @ would be read as a password."""


def parse(db: str) -> URL:
    url = _url(db) if "://" in db else _file(db)
    if url.get_backend_name() in ("postgres", "postgresql"):
        stray_at = "@" in OPTION_WITH_AT.sub("", AFTER_PASSWORD.sub(r"\1", db))
        if stray_at or OPTIONS_TAKEN_FOR_PASSWORD.search(url.password or ""):
            raise InputError(
                f"the database must be {FORM}: write an @ in a password or an option as %40"
            )
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise InputError(f"Vuelta runs on SQLite or PostgreSQL, not {url.get_backend_name()}")
    if url.database in (None, "", ":memory:"):
        raise InputError("workers cannot share a database in memory: name a file")
    if url.host or url.username:
        raise InputError(f"the database must be {FORM}: SQLite has no host or user")
    return url.set(
        drivername="sqlite", database=os.fspath(Path(url.database).expanduser().absolute())
    )


def display_name(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return redact(str(url.database))
    place = {key: value for key, value in url.query.items() if key in ("host", "port")}
    return redact(
        url.set(drivername="postgresql", query=place).render_as_string(hide_password=True)
    )


def _url(db: str) -> URL:
    try:
        return make_url(db)
    except (ArgumentError, ValueError):
        raise InputError(f"that is not a database URL: give {FORM}") from None


def _file(db: str) -> URL:
    if MEANT_AS_SERVER.search(db) and not os.path.isfile(db):
        raise InputError(f"that looks like a server's address, but is not a URL: give {FORM}")
    return URL.create("sqlite", database=db)
