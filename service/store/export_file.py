"""The file that `export` writes and `import` reads. docs/moving-jobs.md describes it for users.

It is gzipped JSON, a value on each line:

    {"format": "vuelta-jobs", "version": 2, "release": "…", "jobs": 2}
    {"table": "job", "columns": {"id": [7], "name": [null], …}}       starts a job
    {"table": "piece", "columns": {"id": [31, 32], …}}                some of its rows
    {"blocks": 57}                                                    how many such lines there were

Values are as they are stored, but for bytes, which are in Base64. Tables and columns go by name, so
a later release can read the file, and give its own new columns their defaults.
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import Column, Table

from ..compact_json import compact
from ..errors import InputError
from ..version import __version__
from . import tables
from .row_sums import stored_type

FORMAT, VERSION = "vuelta-jobs", 2
TABLES = {each.name: each for each in (tables.job, tables.worker, *tables.ROWS_OF_A_JOB)}
LONGEST_HEADER = 1_000
LONGEST_LINE = 10**9
CHUNK_BYTES = 2**20
QUICKEST = 1
"""Higher levels of compression take several times as long, and save a third at most."""
UNREADABLE = gzip.BadGzipFile, EOFError, zlib.error


class Block(NamedTuple):
    """Some rows of one table, by column."""

    table: Table
    columns: dict[str, Sequence[Any]]

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())))

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.columns.values(), strict=True)


def write(path: Path, jobs: int, blocks: Iterable[Block]) -> None:
    """The file appears whole, or not at all."""
    _require_free(path)
    header = {"format": FORMAT, "version": VERSION, "release": __version__, "jobs": jobs}
    unfinished = path.with_name(f".vuelta-export-{uuid4().hex[:8]}")
    try:
        with unfinished.open("wb") as raw, gzip.GzipFile("", "wb", QUICKEST, raw, 0) as file:
            file.write(compact(header).encode() + b"\n")
            written = 0
            for table, columns in blocks:
                written += 1
                encoded = {name: _encode(table.c[name], each) for name, each in columns.items()}
                file.write(compact({"table": table.name, "columns": encoded}).encode() + b"\n")
            file.write(compact({"blocks": written}).encode() + b"\n")
        unfinished.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if unfinished.exists():
            unfinished.unlink()


def check(path: Path) -> None:
    """Refuse a damaged file before the database is touched. gzip ends with a checksum."""
    with _opened(path) as (file, _):
        while file.read(CHUNK_BYTES):
            pass


def read(path: Path) -> Iterator[Block]:
    with _opened(path) as (file, jobs):
        blocks, line = 0, {}
        while (text := file.readline(LONGEST_LINE)) and "table" in (line := json.loads(text)):
            yield (block := _decode(path, line))
            blocks, jobs = blocks + 1, jobs - (block.table is tables.job)
        if jobs or line != {"blocks": blocks}:
            raise damaged(path, "some of its lines are missing")
        if file.read(1):
            raise damaged(path, "it goes on after its end, as if two files had been joined")


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged, so nothing is imported: {cause!s:.200}")


def _require_free(path: Path) -> None:
    """Only an export is overwritten. `-o cluster.db` is an easy slip, and would destroy that."""
    if str(path) == "-":
        raise InputError("an export goes to a file, and not to standard output")
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            with _opened(path):
                pass
        except InputError:
            raise InputError(f"{path} exists, and is not an export: name another file") from None


@contextmanager
def _opened(path: Path) -> Iterator[tuple[gzip.GzipFile, int]]:
    """The file after its header, and how many jobs it has."""
    if path.exists() and not path.is_file():
        raise InputError(f"cannot read {path}: it is not a plain file")
    try:
        with gzip.open(path) as file:
            yield file, _header(path, file)
    except EOFError:
        raise damaged(path, "it is cut short") from None
    except UNREADABLE as error:
        raise damaged(path, error) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _header(path: Path, file: gzip.GzipFile) -> int:
    try:
        header = json.loads(file.readline(LONGEST_HEADER))
        is_ours, version, jobs = header["format"] == FORMAT, header["version"], header["jobs"]
    except (gzip.BadGzipFile, ValueError, KeyError, TypeError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{path} is not a file that `vuelta export` wrote, or it has been changed")
    if version not in range(1, VERSION + 1):
        raise _from_newer_release(path, f"format {version!r:.20}")
    return int(jobs)


def _from_newer_release(path: Path, what: str) -> InputError:
    return InputError(f"{path} is from a newer release of Vuelta ({what}): upgrade to import it")


def _encode(column: Column[Any], values: Sequence[Any]) -> Sequence[Any]:
    if stored_type(column) is bytes:
        return [each if each is None else b64encode(each).decode() for each in values]
    if stored_type(column) is bool:  # SQLite gives numbers.
        return list(map({0: False, 1: True}.get, values))
    return values


def _decode(path: Path, line: Any) -> Block:
    if (table := TABLES.get(line["table"])) is None:
        raise _from_newer_release(path, f"table {line['table']!r:.40}")
    columns = {}
    for name, values in line["columns"].items():
        if name not in table.c:
            raise _from_newer_release(path, f"column {name!r:.40} of {table.name}")
        kind = stored_type(table.c[name])
        if kind is bytes:
            values = [each if each is None else b64decode(each, validate=True) for each in values]
        if not set(map(type, values)) <= {kind, type(None)}:  # SQLite would take anything.
            raise damaged(path, f"{table.name}.{name} has a value of the wrong type")
        columns[name] = values
    return Block(table, columns)
