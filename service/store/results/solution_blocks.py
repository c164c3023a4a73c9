"""Inserting a large block of solutions with one statement, and no Python object for any row.

Each column is sent as one string of bytes, which the database cuts into equal parts.
"""

from collections import Counter
from typing import Any

from ...compact_json import compact
from ...jobs.records import EncodedBlock, Strings
from ..audit import row_sums
from ..columns import stored_type
from ..database.bulk import Statement
from ..tables import solution


def insert_statement(
    job: int, block: EncodedBlock, sums: Counter[str], *, is_sqlite: bool
) -> Statement:
    """Return the statement that inserts a packed block, and add the block's sum to `sums`."""
    columns = {name: values for name, values in block._asdict().items() if values is not None}
    summed: dict[Any, Any] = {solution.c[name]: values for name, values in columns.items()}
    sums[solution.name] += row_sums.sum_of(summed | {solution.c.seed: [0]}, len(block.instance))

    numbers = compact(columns.pop("instance").tolist())
    selected, parameters = [], []
    for name, strings in columns.items():
        is_text = stored_type(solution.c[name]) is str
        sql, sent = _cut(strings, is_text=is_text, is_sqlite=is_sqlite)
        selected.append(sql)
        parameters += sent
    if is_sqlite:
        rows = "json_each(?)"
    else:  # The same columns as those of SQLite's json_each.
        rows = (
            "(SELECT value, CAST(place - 1 AS int) AS key"
            " FROM unnest(CAST(%s AS int8[])) WITH ORDINALITY AS listed (value, place)) AS numbered"
        )
        numbers = f"{{{numbers[1:-1]}}}"
    into = f"INSERT INTO solution (job_id, instance, seed, {', '.join(columns)})"
    sql = f"{into} SELECT {job:d}, value, 0, {', '.join(selected)} FROM {rows}"
    return sql, (*parameters, numbers)


def _cut(strings: Strings, *, is_text: bool, is_sqlite: bool) -> tuple[str, list[bytes]]:
    """Return the SQL that selects the string of row number `key`, and its parameters."""
    data, size = strings.tobytes(), strings.itemsize
    part = f"substr({'?' if is_sqlite else '%b'}, key * {size:d} + 1, {size:d})"
    if not is_text:
        return part, [data]
    padding = data.count(b"\0")  # NumPy fills a shorter text up with zeros.
    if padding == len(data):
        return "''", []
    text = f"CAST({part} AS TEXT)" if is_sqlite else f"convert_from({part}, 'UTF8')"
    return f"rtrim({text})" if padding else text, [data.replace(b"\0", b" ")]
