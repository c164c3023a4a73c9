"""Reading a database's address.

An address that is refused is never repeated in the message, since there is no telling where in it
the password is.
"""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from ...credentials import redact
from ...errors import InputError

FORM = "a file's path, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
SEVERAL = "name several servers in one URL, with commas: postgresql://USER@A:5432,B:5432/DATABASE"
WRONG_LIST = re.compile(r"[,;\s]\s*postgres(ql)?://|:[0-9]+;[^@/]*(/[^@]*)?$")
MEANT_AS_SERVER = re.compile(
    r"^postgres(ql)?(\+\w+)?(:|//)|:[^@]*@|(^|[\s;?&])(host|dbname|user|password|passwd|pwd)\s*=",
    re.IGNORECASE,
)
"""A URL with a slip in it, or keywords as psql takes them. Neither should become a file's name."""
AFTER_PASSWORD = re.compile(r"[^/]*//(?:[^:/]*(?::[^@]*)?@)?(.*)", re.DOTALL)
OPTION_WITH_AT = re.compile(r"[?&](user|password|application_name|options|host|ssl\w+)=[^&]*")
OPTIONS_TAKEN_FOR_PASSWORD = re.compile(r"/.*\?\w+=")
"""In `HOST:PORT/DATABASE?password=a@b`, all from the colon to the @ would be read as a password."""
HOST_LIST = re.compile(r"postgres[\w+]*://(?:[^:/]*(?::[^@]*)?@)?+([^/?@]*,[^/?@]*)(?:[/?]|$)")
HOST_AND_PORT = re.compile(r"(?:\[(.+)\]|([^:]+))(?::([0-9]+))?")
DEFAULT_PORT = "5432"


def parse(db: str) -> URL:
    """Turn a path or a URL into SQLAlchemy's URL, or refuse it."""
    if "://" in db and WRONG_LIST.search(db):
        raise InputError(f"that is not a database URL: {SEVERAL}")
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
    if "://" in db and url.database != db.partition(":///")[2]:
        raise InputError(
            "in a URL, % and ? are not part of a file's name: give the database as a plain path"
        )
    return url.set(
        drivername="sqlite", database=os.fspath(Path(url.database).expanduser().absolute())
    )


def display_name(url: URL) -> str:
    """Return the database's name for messages, without a password."""
    if url.get_backend_name() == "sqlite":
        return redact(str(url.database))
    place = {key: value for key, value in url.query.items() if key in ("host", "port")}
    shown = url.set(drivername="postgresql", query=place).render_as_string(hide_password=True)
    return redact(shown.replace("%2C", ","))


def _url(db: str) -> URL:
    try:
        if not (listed := HOST_LIST.match(db)):
            return make_url(db)
        # SQLAlchemy takes libpq's `a:1,b:2` only in the form `?host=a,b&port=1,2`.
        hosts, ports = zip(*map(_host_and_port, listed[1].split(",")), strict=True)
        url = make_url(db[: listed.start(1)] + db[listed.end(1) :])
        return url.set(query={"host": ",".join(hosts), "port": ",".join(ports), **url.query})
    except (ArgumentError, ValueError):
        raise InputError(f"that is not a database URL: give {FORM}") from None


def _host_and_port(server: str) -> tuple[str, str]:
    if not (parts := HOST_AND_PORT.fullmatch(server)):
        raise ValueError
    return unquote(parts[1] or parts[2]), parts[3] or os.environ.get("PGPORT", DEFAULT_PORT)


def _file(db: str) -> URL:
    if MEANT_AS_SERVER.search(db) and not os.path.isfile(db):
        raise InputError(f"that looks like a server's address, but is not a URL: give {FORM}")
    return URL.create("sqlite", database=db)
