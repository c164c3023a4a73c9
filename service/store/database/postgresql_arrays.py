"""Columns of values as arrays in PostgreSQL's binary form. psycopg would pack each value in Python.

| 1 dimension | has nulls | element type | length | first index 1 |   five 32-bit integers
| size in bytes, or -1 for null | the bytes |                         for each element
"""

import struct
from collections.abc import Mapping, Sequence
from itertools import chain
from operator import add
from typing import Any

import psycopg
from psycopg.adapt import Dumper
from sqlalchemy import Column

TYPES: dict[type, tuple[str, str | None]] = {
    bool: ("bool", "?"),
    int: ("int8", ">q"),
    float: ("float8", ">d"),
    str: ("text", None),
    bytes: ("bytea", None),
}
"""PostgreSQL's name for each, and `struct`'s if its size is fixed."""
SIZE = struct.Struct(">i")


class _Packed(bytes):
    pass


class _AsItIs(Dumper):
    """It names no type, so the server takes that of the cast."""

    format = psycopg.pq.Format.BINARY

    def dump(self, obj: bytes) -> bytes:
        return obj


def register(connection: psycopg.Connection[Any]) -> None:
    connection.adapters.register_dumper(_Packed, _AsItIs)


def unnest(columns: Mapping[Column[Any], Sequence[Any]]) -> tuple[str, tuple[bytes, ...]]:
    """SQL for a select list that gives these columns' rows, and its parameters. In a FROM clause
    the server would first copy them all, which takes a third longer."""
    kinds = [TYPES[getattr(each.type, "impl", each.type).python_type] for each in columns]
    arrays = (_pack(values, *kind) for values, kind in zip(columns.values(), kinds, strict=True))
    return ", ".join(f"unnest(%b::{name}[])" for name, _ in kinds), tuple(arrays)


def _pack(values: Sequence[Any], name: str, fixed: str | None) -> _Packed:
    has_nulls = None in values
    header = struct.pack(">5i", 1, has_nulls, psycopg.postgres.types[name].oid, len(values), 1)
    if has_nulls:
        present = iter(_as_bytes([each for each in values if each is not None], name, fixed))
        parts = (SIZE.pack(-1) if each is None else _sized(next(present)) for each in values)
        return _Packed(header + b"".join(parts))
    contents = _as_bytes(values, name, fixed)
    if len(sizes := set(map(len, contents))) == 1:
        return _Packed(SIZE.pack(*sizes).join(chain([header], contents)))
    prefixes = map({size: SIZE.pack(size) for size in sizes}.__getitem__, map(len, contents))
    return _Packed(header + b"".join(map(add, prefixes, contents)))


def _as_bytes(values: Sequence[Any], name: str, fixed: str | None) -> Sequence[bytes]:
    if fixed:
        return list(map(struct.Struct(fixed).pack, values))
    return list(map(str.encode, values)) if name == "text" else values


def _sized(content: bytes) -> bytes:
    return SIZE.pack(len(content)) + content
