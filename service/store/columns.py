"""Column types that keep values exact, and the database's clock."""

import json
from decimal import Decimal
from typing import Any

from sqlalchemy import BigInteger, Column, Double, Integer, Text, TypeDecorator, type_coerce
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement
from sqlalchemy.types import NullType

from ..compact_json import compact
from ..contract import counts
from ..contract.counts import CountsBy
from ..contract.spans import Path
from ..jobs.records import SolutionRow
from ..jobs.results.moments import Moments
from ..jobs.results.timeline import Timeline

Id = BigInteger().with_variant(Integer, "sqlite")


def stored_type(column: Column[Any]) -> type:
    """Return the Python type of a column's values as they are stored, such as `str` for JSON."""
    kind: type = getattr(column.type, "impl", column.type).python_type
    return kind


def as_stored(column: Column[Any]) -> Any:
    """Select a column unconverted: JSON stays text, and in SQLite a boolean that is 2 stays 2."""
    return type_coerce(column, NullType())


class ExactInteger(TypeDecorator[int]):
    """An integer of any size, as text: SQLite silently rounds numbers past 2^63.

    Decimal does the converting, because `str` and `int` refuse more than 4,300 digits.
    """

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: Any) -> str | None:
        return None if value is None else str(Decimal(value))

    def process_result_value(self, value: str | None, dialect: Any) -> int | None:
        return None if value is None else int(Decimal(value))


class Json(TypeDecorator[Any]):
    """JSON as text, so that no database reorders its keys or rounds its numbers."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        return None if value is None else compact(self.to_json(value))

    def process_result_value(self, value: str | None, dialect: Any) -> Any:
        return None if value is None else self.from_json(json.loads(value))

    def to_json(self, value: Any) -> Any:
        return value

    def from_json(self, value: Any) -> Any:
        return value


class JsonPath(Json):
    cache_ok = True

    def to_json(self, value: Path) -> list[int]:
        return [int(move) for move in value]

    def from_json(self, value: list[int]) -> Path:
        return tuple(value)


class JsonSolution(Json):
    cache_ok = True
    KEYS = ("sort_key", "class_key")

    def to_json(self, value: SolutionRow) -> dict[str, Any]:
        row = value._asdict()
        return row | {key: row[key].hex() for key in self.KEYS if row[key] is not None}

    def from_json(self, value: dict[str, Any]) -> SolutionRow:
        value |= {key: bytes.fromhex(value[key]) for key in self.KEYS if value[key] is not None}
        return SolutionRow(**value)


class JsonMoments(Json):
    """An estimate's sums as JSON, in hexadecimal, which Python converts at any size."""

    cache_ok = True

    def to_json(self, value: Moments) -> dict[str, str]:
        return {name: hex(number) for name, number in value._asdict().items()}

    def from_json(self, value: dict[str, str]) -> Moments:
        return Moments(**{name: int(text, 16) for name, text in value.items()})


class JsonCounts(Json):
    """Counts by a statistic as a list of pairs, with each count in hexadecimal."""

    cache_ok = True

    def to_json(self, value: CountsBy) -> list[tuple[Any, str]]:
        return [(statistic, hex(count)) for statistic, count in value.items()]

    def from_json(self, value: list[list[Any]]) -> CountsBy:
        return {counts.from_json(statistic): int(text, 16) for statistic, text in value}


class JsonTimeline(Json):
    cache_ok = True

    def to_json(self, value: Timeline) -> dict[str, Any]:
        return value._asdict()

    def from_json(self, value: dict[str, Any]) -> Timeline:
        return Timeline(**value)


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, the one clock that all workers share.

    Plain `now()` has steps of a second on SQLite, and stands still in a PostgreSQL transaction.
    """

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(element: Now, compiler: Any, **options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(element: Now, compiler: Any, **options: Any) -> str:
    return "date_part('epoch', clock_timestamp())"
