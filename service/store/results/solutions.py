"""Reading a job's stored solutions: as rows, or in chunks for `queries/` to work on."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import LargeBinary, Select, Text, cast, func, literal_column, select, tuple_

from ...jobs.results.encoding import KEY_SEPARATOR, KeyLayout, texts_of_digit_grids
from ...queries.chunks import Chunk, objects
from ...queries.terms import INTEGERS
from ...sequences import rows_of
from ..database import bulk
from ..database.transactions import Database
from ..tables import solution

ORDER = solution.c.instance, solution.c.seed, solution.c.sort_key
KEY_BYTES_PER_CHUNK = 2_000_000
MOST_PER_CHUNK = 100_000

Key = tuple[int, int, bytes]
"""A solution's place in its job: its instance, its seed and its sort key."""


class Row(NamedTuple):
    instance: int
    seed: int
    sort_key: bytes
    solution: str
    properties: str
    property_values: str | None


class Scan(NamedTuple):
    """What to read of one job's solutions."""

    job: int
    keys_suffice: bool = False
    """Whether solutions whose sort keys have the same layout also have the same shape."""
    has_instances: bool = True
    instances: range = INTEGERS
    with_properties: bool = False
    with_classes: bool = False

    @property
    def columns(self) -> dict[str, Any]:
        """The further columns to read, by their names in a chunk."""
        columns = {"class_keys": solution.c.class_key} if self.with_classes else {}
        if self.with_properties:
            columns |= {name: solution.c[name] for name in ("properties", "property_values")}
        return columns

    def rows_after(self, key: Key | None, *columns: Any) -> Select[*tuple[Any, ...]]:
        """Select, in order, the solutions that follow a key."""
        query = select(*columns).where(solution.c.job_id == self.job).order_by(*ORDER)
        if self.instances.stop < INTEGERS.stop:
            query = query.where(solution.c.instance < self.instances.stop)
        if not key:  # Beside a key, SQLite might begin every search here.
            query = query.where(solution.c.instance >= self.instances.start)
        if key and not self.has_instances:  # SQLite would compare all three values of every row.
            return query.where(ORDER[0] == key[0], ORDER[1] == key[1], ORDER[2] > key[2])
        return query.where(tuple_(*ORDER) > key) if key else query


def rows(database: Database, job_id: int, instance: int | None = None) -> Iterator[Row]:
    """Yield the rows of a job's solutions, or those of one instance, in order."""
    query = select(*solution.c[Row._fields]).where(solution.c.job_id == job_id)
    if instance is not None:
        query = query.where(solution.c.instance == instance)
    pages = bulk.page_lists(partial(database.read, by_index=True), query, ORDER)
    return chain.from_iterable(rows_of(Row, *_columns_of(page)) for page in pages)


def _columns_of(page: Sequence[Any]) -> list[Sequence[Any]]:
    """Turn rows into columns, and fill in the texts of digit grids that were stored without."""
    columns: list[Sequence[Any]] = list(zip(*page, strict=True))
    if not all(texts := columns[3]):
        made = texts_of_digit_grids(columns[2])
        columns[3] = [text or other for text, other in zip(texts, made, strict=True)]
    return columns


def chunks(database: Database, scan: Scan, offset: int = 0) -> Iterator[Chunk]:
    """Yield a job's solutions in order. Each chunk is read in a short transaction of its own.

    Chunks start small, since a reader may want only a few. Once the keys of one are all alike,
    the next is read as one string of keys, for as long as that works.
    """
    key: Key | None = None
    layout, size = None, bulk.FIRST_PAGE
    while True:
        read = _joined_chunk(database, scan, key, size, layout) if layout and key else None
        if read:
            chunk, key = read
            most = min(MOST_PER_CHUNK, KEY_BYTES_PER_CHUNK // len(key[2]))
        else:
            size = min(size, bulk.LARGEST_PAGE)
            if not (page := _page(database, scan, key, size, offset)):
                return
            chunk, key, offset = _chunk_of(scan, page), tuple(page[-1][:3]), 0
            is_alike = scan.keys_suffice and len({len(each.sort_key) for each in page}) == 1
            layout = KeyLayout.of(key[2], chunk[-1:].parsed[0]) if is_alike else None
            most = 1 + bulk.PAGE_CHARACTERS // len(chunk.texts[-1])
        yield chunk
        if len(chunk) < size:
            return
        size = min(4 * size, most)


def at_positions(database: Database, scan: Scan, positions: Iterable[int]) -> Iterator[Chunk]:
    """Yield the solutions at these ascending positions, from 0. The database skips the others."""
    page: list[Any] = []
    key, passed = None, 0
    for position in positions:
        with database.read(by_index=True) as connection:  # Keys alone are skipped the quickest.
            keys = scan.rows_after(key, *ORDER).offset(position - passed).limit(1)
            if not (found := connection.execute(keys).first()):
                break
            key, passed = tuple(found), position + 1
            whole = select(*ORDER, solution.c.solution, *scan.columns.values())
            page += connection.execute(
                whole.where(solution.c.job_id == scan.job, tuple_(*ORDER) == key)
            )
    if page:
        yield _chunk_of(scan, page)


def _page(database: Database, scan: Scan, key: Key | None, size: int, offset: int) -> Sequence[Any]:
    query = scan.rows_after(key, *ORDER, solution.c.solution, *scan.columns.values())
    with database.read(by_index=True) as connection:
        return connection.execute(query.offset(offset).limit(size)).all()


def _chunk_of(scan: Scan, page: Sequence[Any]) -> Chunk:
    instances, seeds, _, *others = _columns_of(page)
    named: Any = dict(zip(["stored_texts", *scan.columns], map(objects, others), strict=True))
    return Chunk(np.array(instances, np.int64), np.array(seeds, np.int64), **named)


def _joined_chunk(
    database: Database, scan: Scan, key: Key, size: int, layout: KeyLayout
) -> tuple[Chunk, Key] | None:
    """Read a chunk with each column joined into one string, which is ten times as quick as rows.

    Return it with its last key, or None unless every key has this layout.
    """
    columns = {"keys": solution.c.sort_key, **scan.columns}
    if scan.has_instances:
        columns["instances"] = cast(solution.c.instance, Text)
    some = scan.rows_after(key, *(each.label(name) for name, each in columns.items()))
    joined = (_joined(database, each) for each in some.limit(size).subquery().c)
    with database.read(by_index=True) as connection:
        count, keys, *others = connection.execute(select(func.count(), *joined)).one()
    if not count or (block := layout.decode(keys, count)) is None:
        return None
    named: dict[str, Any] = {}
    for name, text in zip(list(columns)[1:], others, strict=True):
        if text is None:
            values: list[Any] = [None] * count
        else:
            values = text.split(KEY_SEPARATOR.encode() if isinstance(text, bytes) else "\n")
        if len(values) != count:  # Some are null, or a class key has the separator in it.
            return None
        named[name] = np.array(values, np.int64) if name == "instances" else objects(values)
    zeros = np.zeros(count, np.int64)
    chunk = Chunk(named.pop("instances", zeros), zeros, block, **named)
    return chunk, (int(chunk.instances[-1]), 0, keys[-layout.length :])


def _joined(database: Database, column: Any) -> Any:
    """Join a column of a sorted subquery, which both databases do in its order."""
    if not isinstance(column.type, LargeBinary):
        return func.aggregate_strings(column, "\n")
    if not database.is_sqlite:
        return func.string_agg(column, KEY_SEPARATOR.encode(), type_=LargeBinary)
    return cast(func.group_concat(column, literal_column(f"'{KEY_SEPARATOR}'")), LargeBinary)


def first_of_each_class(
    matches: Iterable[Chunk], classes_of: Callable[[Chunk], Iterable[bytes]] | None = None
) -> Iterator[Chunk]:
    """Keep the first match of each symmetry class, which by default is the stored one.

    The classes seen so far are kept in a temporary database, which spills to disk. An index of
    classes would do instead, but keeping it up makes storing several times as slow.
    """
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute(
            "CREATE TABLE seen (instance, class, PRIMARY KEY (instance, class)) WITHOUT ROWID"
        )
        note = partial(seen.cursor().execute, "INSERT OR IGNORE INTO seen VALUES (?, ?)")
        for chunk in matches:
            keys: Any = classes_of(chunk) if classes_of else chunk.class_keys
            pairs = zip(chunk.instances.tolist(), keys, strict=True)
            is_new = [key is None or note((each, bytearray(key))).rowcount for each, key in pairs]
            if any(is_new):
                yield chunk[np.array(is_new, np.bool_)]


def lack_classes(database: Database, job_id: int) -> bool:
    """Tell whether the job has solutions, and no symmetry was known when they were stored."""
    first = select(solution.c.class_key).where(solution.c.job_id == job_id).limit(1)
    with database.read(by_index=True) as connection:
        return any(row.class_key is None for row in connection.execute(first))


def count(database: Database, job_id: int, *, distinct: bool = False) -> int:
    """Count all of a job's solutions, or their stored symmetry classes."""
    counted = select(solution.c.instance).where(solution.c.job_id == job_id)
    if distinct:
        counted = counted.add_columns(func.coalesce(solution.c.class_key, solution.c.sort_key))
        counted = counted.distinct()
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(counted.subquery())).scalar_one()
