"""Packs columns of values as arrays in PostgreSQL's binary form.

psycopg's own packing takes 0.5 to 0.8 s more CPU time for a million rows. With it, storing the
solutions of 14 queens took 1.07 to 1.35 times as long from start to finish.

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

from ..columns import stored_type

TYPES: dict[type, tuple[str, str | None]] = {
    bool: ("bool", "?"),
    int: ("int8", ">q"),
    float: ("float8", ">d"),
    str: ("text", None),
    bytes: ("bytea", None),
}
"""Each type's name in PostgreSQL, and its format in `struct` if its size is fixed."""
SIZE = struct.Struct(">i")


class _Packed(bytes):
    pass


class _AsItIs(Dumper):
    """A dumper that names no type, so that the server takes the type of the cast."""

    format = psycopg.pq.Format.BINARY

    def dump(self, obj: bytes) -> bytes:
        return obj


def register(connection: psycopg.Connection[Any]) -> None:
    connection.adapters.register_dumper(_Packed, _AsItIs)


def unnest(columns: Mapping[Column[Any], Sequence[Any]]) -> tuple[str, tuple[bytes, ...]]:
    """Return the SQL of a select list that gives these columns' rows, and its parameters."""
    kinds = [TYPES[stored_type(each)] for each in columns]
    arrays = (_pack(values, *kind) for values, kind in zip(columns.values(), kinds, strict=True))
    return ", ".join(f"unnest(%b::{name}[])" for name, _ in kinds), tuple(arrays)


def _pack(values: Sequence[Any], name: str, fixed: str | None) -> _Packed:
    has_nulls = None in values
    header = struct.pack(">5i", 1, has_nulls, psycopg.postgres.types[name].oid, len(values), 1)
    if has_nulls:
        present = iter(_as_bytes([each for each in values if each is not None], name, fixed))
        parts = (SIZE.pack(-1) if each is None else _sized(next(present)) for each in values)
        return _Packed(header + b"".join(parts))
    if fixed:
        import numpy as np

        elements = np.empty(len(values), [("size", ">i"), ("value", fixed)])
        elements["size"], elements["value"] = struct.calcsize(fixed), values
        return _Packed(header + elements.tobytes())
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
