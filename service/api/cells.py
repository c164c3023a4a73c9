"""Stored solutions as a table with a column for each cell: in CSV, in Parquet or in pandas."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from ..errors import InputError, VueltaError
from ..inputs.files import replacing
from ..queries.answers import in_parts
from ..queries.chunks import Chunk, Values
from ..queries.names import Extent
from ..render.csv_lines import csv_lines
from ..store.results.result_rows import StoredJob
from .query import FilePath, Query
from .selection import Selection

CELLS_AT_ONCE = 2_000_000
"""How many cells are made into columns together, and are written as one row group of Parquet."""


class CellTable:
    """The table of a query. Its columns depend only on the job, whatever is selected."""

    def __init__(self, job: StoredJob, query: Query) -> None:
        self._selection = selection = Selection(job, query)
        self._chunks, everything = selection.listed(), selection.everything()
        measured = (
            [*filter(None, [next(everything, None)])]
            if selection.names.has_one_shape
            else everything
        )
        self._extent = reduce(Extent.including, measured, Extent())
        leading = {name: selection.names.term(name) for name in job.kind.solution_columns}
        cells = selection.names.cells(self._extent).items()
        self._terms = leading | {
            f'"{name}"' if name in leading else name: term for name, term in cells
        }
        missing = selection.missing
        self._metadata = {"vuelta_partial": f"the job {missing}"} if missing else {}
        self._reals = self._terms.keys() - leading if self._extent.has_reals else set()

    def as_csv(self) -> Iterator[str]:
        def lines(size: int, columns: list[Values]) -> Iterator[str]:
            rows = zip(*(each.as_list(size) for each in columns), strict=True)
            return ((line % row).replace("None", "") for row in rows)

        line = ",".join(["%r"] * len(self._terms)) + "\n"
        rows = chain.from_iterable(lines(*part) for part in self._parts(CELLS_AT_ONCE // 20))
        return chain(csv_lines([], list(self._terms)), rows)

    def write_parquet(self, path: FilePath) -> int:
        """Write the file whole or not at all, and return its number of rows."""
        with _needing_the_extra():
            import pyarrow as arrow
            from pyarrow import parquet
        if not self._terms:
            raise InputError("the job has stored no solution, so there is no column to write")
        kinds = [(name, arrow.from_numpy_dtype(self._type(name))) for name in self._terms]
        schema = arrow.schema(kinds, self._metadata)
        written, waiting = 0, list[Any]()
        with replacing(path) as file, parquet.ParquetWriter(file, schema) as writer:
            for size, columns in self._parts(CELLS_AT_ONCE):
                arrays = [arrow.array(numbers, mask=mask) for numbers, mask in self._typed(columns)]
                waiting.append(arrow.record_batch(arrays, schema=schema))
                written += size
                if sum(map(len, waiting)) * len(schema) >= CELLS_AT_ONCE // 2:
                    writer.write_table(arrow.Table.from_batches(waiting))
                    waiting.clear()
            if waiting:
                writer.write_table(arrow.Table.from_batches(waiting))
        return written

    def to_pandas(self) -> Any:
        with _needing_the_extra():
            import pandas
        parts = [self._typed(columns) for _, columns in self._parts(CELLS_AT_ONCE)]
        frame = {}
        for at, name in enumerate(self._terms):
            pieces = [part[at] for part in parts]
            numbers = np.concatenate([np.zeros(0, self._type(name)), *(each for each, _ in pieces)])
            frame[name] = numbers
            if any(mask is not None and mask.any() for _, mask in pieces):
                masks = [
                    np.zeros(len(each), np.bool_) if mask is None else mask for each, mask in pieces
                ]
                nullable = (
                    pandas.arrays.FloatingArray
                    if name in self._reals
                    else pandas.arrays.IntegerArray
                )
                frame[name] = nullable(numbers, np.concatenate(masks))
        table = pandas.DataFrame(frame, copy=False)
        table.attrs |= self._metadata
        return table

    def _type(self, name: str) -> Any:
        """Return a column's type. A narrower one would let users' own arithmetic wrap round."""
        return np.float64 if name in self._reals else np.int64

    def _typed(self, columns: list[Values]) -> list[tuple[Any, Any]]:
        try:
            pairs = zip(self._terms, columns, strict=True)
            return [
                (np.asarray(each.numbers, self._type(name)), each.missing) for name, each in pairs
            ]
        except OverflowError:
            raise InputError("a cell does not fit in 64 bits: export it as CSV") from None

    def _parts(self, cells: int) -> Iterator[tuple[int, list[Values]]]:
        """Yield the size and the columns of one part of the table after another."""
        rows = max(1, cells // max(1, len(self._terms)))
        return map(self._columns, in_parts(self._chunks, rows))

    def _columns(self, chunk: Chunk) -> tuple[int, list[Values]]:
        if self._selection.missing and self._extent.including(chunk) != self._extent:
            raise VueltaError("the job has stored a larger solution meanwhile: ask again")
        everyone = np.ones(len(chunk), np.bool_)
        return len(chunk), [each.values(chunk, everyone) for each in self._terms.values()]


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}: install Vuelta with [dataframes]") from None
