"""The sum of some rows' hashes. It does not depend on their order, so commits can each add theirs.

A value is hashed as it is stored, which is the same in both databases: a number by its 64 bits, a
text or a key by its CRC-32. A null adds nothing, so a new column that is null in the old rows
leaves their sums as they were. Stored jobs hold these sums, so the method can never change.

NumPy does a column at a time, which is 12 times as quick as `hashlib` on each row. It is imported
late because most commands add no rows.
"""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

from sqlalchemy import Column

from ..columns import stored_type

MODULUS = 2**60
"""Sums are kept below this, so that SQL can add two of them without overflow."""
GOLDEN_RATIO = 0x9E3779B97F4A7C15
WRONG_TYPE = TypeError, OverflowError

Columns = Mapping[Column[Any], Sequence[Any]]
"""The stored values of some rows, by column. A column with one value has it in every row."""


def sum_of(columns: Columns, rows: int) -> int:
    import numpy as np

    hashes = np.zeros(rows, np.uint64)
    for column, values in columns.items():
        if not is_summed(column):
            continue
        kind = stored_type(column)
        present: Any = np.uint64(1)
        try:
            words = _words(kind, values)
        except WRONG_TYPE:  # Some are null, or SQLite has let a value of another type in.
            words = _mixed_words(kind, values)
            present = np.array([each is not None for each in values], np.uint64)
        salt = np.uint64(crc32(column.name.encode()) * GOLDEN_RATIO % 2**64)
        hashes += _mix(words ^ salt) * present
    return int(_mix(hashes).sum()) % MODULUS


def is_summed(column: Column[Any]) -> bool:
    return not (column.info.get("follows_from_key") or column.info.get("is_token"))


def _words(kind: type, values: Sequence[Any]) -> Any:
    """Return a 64-bit word for each value, or raise WRONG_TYPE if one is not of this kind."""
    import numpy as np

    if isinstance(values, np.ndarray):  # A column of a packed block, whose texts are bytes.
        return values.view(np.uint64) if kind is int else _words(bytes, values.tolist())
    if kind is float:
        numbers = np.frombuffer(array("d", values)) + 0.0  # SQLite drops the sign of a zero.
        return np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
    if kind is bytes:
        values = list(map(crc32, values))
    elif kind is str:
        values = list(map(crc32, map(str.encode, values)))
    # Unlike NumPy, `array` refuses a float or a text where an integer belongs.
    return np.frombuffer(array("q", values), np.uint64)


def _mixed_words(kind: type, values: Sequence[Any]) -> Any:
    """Return a word for each value, where some are null or of another type than the column's."""
    blank = kind()
    try:
        return _words(kind, [blank if each is None else each for each in values])
    except WRONG_TYPE:
        return _words(str, list(map(ascii, values)))


def _mix(words: Any) -> Any:
    """Apply the last step of SplitMix64, by which each bit changes about half of the others."""
    import numpy as np

    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words ^ words >> np.uint64(31)
