"""Telling apart the three ways in which a statement can fail.

An outage passes, and is waited out. A refusal, such as a missing grant, lasts until somebody mends
it. A value that cannot be stored is the fault of the one job that it belongs to.
"""

import re
import sqlite3

from ...credentials import redact
from ...errors import InputError, RefusedError, UnreachableError, VueltaError

# PostgreSQL's error codes, or the first two characters that name their class.
PASSING_STATES = (
    "08",  # The connection broke.
    "25P03",  # The transaction was idle for too long.
    "40",  # A deadlock.
    "53",  # Out of disk, memory or connections.
    "55P03",  # A lock was not to be had.
    "57",  # A shutdown, or a cancelled statement.
    "58",  # An error of the server's disk.
)
VALUE_STATES = "22", "23", "54"  # A bad value, a broken constraint, and something too large.
REFUSED_CONNECTION = re.compile(
    r"authentication failed|no password supplied|does not exist|pg_hba\.conf|permission denied for"
    r"|not permitted to log in"
)
"""The words that mark a refusal while connecting, when an error has no code."""
ONE_HOST_OF_SEVERAL = re.compile(r"^- (host: .*)", re.MULTILINE)
BAD_OPTION = re.compile(r"invalid connection option|bad value for connect_timeout")

PASSING_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PROTOCOL,
}
VALUE_CODES = {sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH}


def translate(error: BaseException, database: str) -> VueltaError:
    """Turn one of the driver's errors into an outage, a refusal or a job's own error."""
    text = redact(str(error)).strip()
    cause = "; ".join(ONE_HOST_OF_SEVERAL.findall(text)) or text.partition("\n")[0]
    kind = _of_sqlite(error) if isinstance(error, sqlite3.Error) else _of_postgresql(error)
    if kind is VueltaError and BAD_OPTION.search(cause):
        return InputError(f"the URL of the database {database} is wrong: {cause}")
    if kind is VueltaError:
        return VueltaError(f"the database cannot store a value: {cause}")
    return kind(f"cannot use the database {database}: {cause}")


def _of_sqlite(error: sqlite3.Error) -> type[VueltaError]:
    extended = getattr(error, "sqlite_errorcode", None)
    if extended is None or extended & 0xFF in VALUE_CODES:  # With no code, it was never sent.
        return VueltaError
    return UnreachableError if extended & 0xFF in PASSING_CODES else RefusedError


def _of_postgresql(error: BaseException) -> type[VueltaError]:
    import psycopg

    if state := getattr(error, "sqlstate", None):
        if state.startswith(VALUE_STATES):
            return VueltaError
        return UnreachableError if state.startswith(PASSING_STATES) else RefusedError
    if isinstance(error, psycopg.OperationalError | psycopg.InterfaceError):
        return RefusedError if REFUSED_CONNECTION.search(str(error)) else UnreachableError
    return VueltaError
