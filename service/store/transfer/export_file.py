"""The file that `export` writes and `import` reads: see docs/operations/moving-jobs.md.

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
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Column, Table

from ...compact_json import compact
from ...errors import InputError
from ...inputs.files import replacing
from ...version import __version__
from .. import tables
from ..columns import stored_type
from . import limits
from .limits import CHUNK_BYTES, LONG_LINE

FORMAT, VERSION = "vuelta-jobs", 2
TABLES = {
    each.name: each for each in (tables.job, tables.worker, tables.code_file, *tables.ROWS_OF_A_JOB)
}
LONGEST_HEADER = 1_000
MOST_ROWS = 5_000
MOST_EXPANSION = 300
"""How many times its size a file may unpack to. At the level QUICKEST, zlib stays under 230."""
QUICKEST = 1
"""The level of compression. Higher ones take several times as long, and save a third at most."""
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
    """Write an export. The file appears whole, or not at all."""
    _require_free(path)
    header = {"format": FORMAT, "version": VERSION, "release": __version__, "jobs": jobs}
    with replacing(path) as raw, gzip.GzipFile("", "wb", QUICKEST, raw, 0) as file:
        file.write(compact(header).encode() + b"\n")
        written = 0
        for line in chain.from_iterable(map(_lines, blocks)):
            written += 1
            file.write(line)
        file.write(compact({"blocks": written}).encode() + b"\n")


def check(path: Path) -> None:
    """Refuse a damaged file before the database is touched. gzip ends with a checksum."""
    with _opened(path) as (file, _):
        most = MOST_EXPANSION * path.stat().st_size + LONG_LINE
        while file.read(CHUNK_BYTES):
            if file.tell() > most:
                limit = f"the limit of {MOST_EXPANSION} times its size"
                raise damaged(path, f"it unpacks to more than {limit}, which no export does")


def read(path: Path) -> Iterator[Block]:
    """Yield a file's blocks, and raise if it turns out to be damaged."""
    with _opened(path) as (file, jobs), gzip.open(path) as scout:
        blocks, line = 0, None
        while jobs >= 0 and "table" in (line := _next_line(path, file, scout)):
            yield (block := _decode(path, line))
            blocks += 1
            if block.table is tables.job:
                jobs -= 1
        if jobs < 0:
            raise damaged(path, "it has more jobs than its first line says")
        if jobs or line != {"blocks": blocks}:
            raise damaged(path, "some of its lines are missing")
        if file.read(1):
            raise damaged(path, "it goes on after its end, as if two files had been joined")


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged, so nothing is imported: {cause!s:.200}")


def _next_line(path: Path, file: gzip.GzipFile, scout: gzip.GzipFile) -> dict[str, Any]:
    """Parse the next line. `scout`, the same file, checks a long one before it is held in
    memory."""
    text = file.readline(LONG_LINE)
    if len(text) == LONG_LINE and not text.endswith(b"\n"):
        scout.seek(file.tell() - len(text))
        outline = limits.outline(scout)
        block = _block_of(path, _parse(path, outline.text))
        limits.require_within_limit(block.table, outline.longest_text)
        text += file.read(scout.tell() - file.tell())
    return _parse(path, text) if text else {}


def _parse(path: Path, text: bytes) -> dict[str, Any]:
    try:
        line = json.loads(text)
    except RecursionError:
        raise damaged(path, "a line's JSON is nested too deeply") from None
    except ValueError as error:
        raise damaged(path, f"a line is not JSON: {error}") from None
    if not isinstance(line, dict):
        raise damaged(path, "a line is not a JSON object")
    return line


def _require_free(path: Path) -> None:
    """Refuse to overwrite anything but an export, since `-o cluster.db` is an easy slip."""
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
    """Yield the file, read past its header, and the number of jobs that it has."""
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
        is_ours = is_ours and type(version) is type(jobs) is int and version > 0 and jobs >= 0
    except (gzip.BadGzipFile, ValueError, KeyError, TypeError, RecursionError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{path} is not a file that `vuelta export` wrote, or it has been changed")
    if version not in range(1, VERSION + 1):
        raise _from_newer_release(path, f"format {version!r:.20}")
    return int(jobs)


def _from_newer_release(path: Path, what: str) -> InputError:
    return InputError(f"{path} is from a newer release of Vuelta ({what}): upgrade to import it")


def _lines(block: Block) -> Iterator[bytes]:
    """Yield a block as one line, or as several if it is large. A long line has just one row."""
    table, columns = block
    if block.size <= MOST_ROWS:
        encoded = {name: _encode(table.c[name], each) for name, each in columns.items()}
        line = compact({"table": table.name, "columns": encoded}).encode() + b"\n"
        if len(line) > LONG_LINE and block.size == 1:
            longest = limits.outline(BytesIO(line)).longest_text
            try:
                limits.require_within_limit(table, longest)
            except ValueError as error:
                raise InputError(f"a job cannot be exported: {error}") from None
        if len(line) <= LONG_LINE or block.size == 1:
            yield line
            return
        del encoded, line
    for half in (slice(block.size // 2), slice(block.size // 2, None)):
        yield from _lines(Block(table, {name: each[half] for name, each in columns.items()}))


def _encode(column: Column[Any], values: Sequence[Any]) -> Sequence[Any]:
    if stored_type(column) is bytes:
        return [each if each is None else b64encode(each).decode() for each in values]
    if stored_type(column) is bool:  # SQLite gives numbers.
        return list(map({0: False, 1: True}.get, values))
    return values


def _decode(path: Path, line: dict[str, Any]) -> Block:
    table, columns = _block_of(path, line)
    for name, values in columns.items():
        if stored_type(table.c[name]) is bytes:
            columns[name] = [
                each if each is None else b64decode(each, validate=True) for each in values
            ]
        limits.require_readable(table.c[name], values)
    return Block(table, columns)


def _block_of(path: Path, line: dict[str, Any]) -> Block:
    """Check the shape of a line and the types of its values, which stay as JSON has them."""
    table_name, columns = line.get("table"), line.get("columns")
    if not (isinstance(table_name, str) and isinstance(columns, dict) and columns):
        raise damaged(path, "a block needs the name of a table, and an object of columns")
    if (table := TABLES.get(table_name)) is None:
        raise _from_newer_release(path, f"table {table_name!r:.40}")
    if table is tables.job:
        columns.pop("behaviour", None)  # Version 1 has this column, which nothing reads.
    for name, values in columns.items():
        if name not in table.c:
            raise _from_newer_release(path, f"column {name!r:.40} of {table.name}")
        if name == "job_id" or not isinstance(values, list):
            raise damaged(path, f"{table.name}.{name} is not a list of exported values")
        kind = stored_type(table.c[name])
        # SQLite would take anything.
        if not set(map(type, values)) <= {str if kind is bytes else kind, type(None)}:
            raise damaged(path, f"{table.name}.{name} has a value of the wrong type")
    block, most = Block(table, columns), 1 if table is tables.job else MOST_ROWS
    if any(len(each) != block.size for each in columns.values()):
        raise damaged(path, f"the columns of a block of {table.name} differ in length")
    if not 1 <= block.size <= most:
        raise damaged(path, f"a block of {table.name} is empty, or over the limit of {most:,} rows")
    return block
