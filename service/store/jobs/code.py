"""Users' stored code. Each file is stored once, however many jobs and versions have it."""

from collections.abc import Collection, Mapping
from pathlib import Path

from sqlalchemy import Connection, delete, exists, insert, select
from sqlalchemy.dialects import postgresql, sqlite

from ...errors import InputError
from ...plugins.code import unpacking
from ...plugins.code.code import Code
from ..database.transactions import Database
from ..tables import code_file, job_file

LOCK = int.from_bytes(b"vueltaC")
"""The PostgreSQL lock that keeps a file from being deleted as unused just as a new job takes it."""


def add_files(connection: Connection, contents: Mapping[str, bytes]) -> None:
    """Store files under their hashes. One that is there already is rewritten only if damaged."""
    _lock(connection, "pg_advisory_xact_lock_shared")
    dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
    adding = dialect.insert(code_file)
    mending = adding.on_conflict_do_update(
        index_elements=[code_file.c.hash],
        set_={"content": adding.excluded.content},
        where=code_file.c.content != adding.excluded.content,
    )
    for file_hash in sorted(contents):  # In one order, so that two submissions cannot deadlock.
        connection.execute(mending, {"hash": file_hash, "content": contents[file_hash]})


def link(connection: Connection, job_id: int, hashes: Collection[str]) -> None:
    """Note that these stored files belong to a job."""
    if new := sorted(set(hashes) - set(hashes_of(connection, job_id))):
        connection.execute(insert(job_file), [{"job_id": job_id, "hash": each} for each in new])


def unlink(connection: Connection, job_id: int) -> None:
    """Take a job's code away, and delete the files that no other job has."""
    if hashes := hashes_of(connection, job_id):
        _lock(connection, "pg_advisory_xact_lock")
        connection.execute(delete(job_file).where(job_file.c.job_id == job_id))
        is_used = exists().where(job_file.c.hash == code_file.c.hash)
        connection.execute(delete(code_file).where(code_file.c.hash.in_(hashes), ~is_used))


def hashes_of(connection: Connection, job_id: int) -> list[str]:
    return list(connection.scalars(select(job_file.c.hash).where(job_file.c.job_id == job_id)))


def file_content(database: Database, file_hash: str) -> bytes | None:
    with database.read() as connection:
        query = select(code_file.c.content).where(code_file.c.hash == file_hash)
        content: bytes | None = connection.scalar(query)
    return content


def read(database: Database, code_hash: str) -> Code:
    def content_of(path: str | None, file_hash: str) -> bytes:
        if not isinstance(content := file_content(database, str(file_hash)), bytes):
            raise InputError(f"the stored code has lost {path or 'its manifest'}")
        return content

    return Code.read(code_hash, content_of)


def unpacked(database: Database, code_hash: str) -> Path:
    """Return the code's folder on this machine. Call it only for a job whose signature holds."""
    return unpacking.find(code_hash) or unpacking.unpack(read(database, code_hash))


def _lock(connection: Connection, function: str) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT {function}({LOCK})")
