"""Querying stored solutions. Every filter runs in SQL."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ColumnElement, cast, exists, func, literal, select, tuple_

from ..jobs.conditions import Comparison, Condition, Operand
from . import bulk
from .database import Database
from .jobs import AnyRow
from .tables import solution


class Selection(NamedTuple):
    job: int
    conditions: Sequence[Condition] = ()
    distinct: bool = False


def of_instance(job: int, number: int) -> Selection:
    return Selection(job, [Comparison("instance", operator.eq, number)])


def rows(database: Database, selection: Selection, offset: int = 0) -> Iterator[AnyRow]:
    """Each match's instance, seed, sort key, text and properties, in that order."""
    order = solution.c.instance, solution.c.seed, solution.c.sort_key
    query = select(*order, solution.c.solution, solution.c.properties)
    query = query.where(*_matches(database, solution, selection))
    if selection.distinct:
        other = solution.alias()
        earlier_twin = exists().where(
            *_matches(database, other, selection),
            other.c.class_key == solution.c.class_key,
            other.c.instance + 0 == solution.c.instance,  # `+ 0` leaves only the class's index.
            tuple_(other.c.seed, other.c.sort_key) < tuple_(solution.c.seed, solution.c.sort_key),
        )
        query = query.where(~earlier_twin)
    return bulk.pages(database, query, order, offset)


def count(database: Database, selection: Selection) -> int:
    matches = select(solution.c.instance).where(*_matches(database, solution, selection))
    if selection.distinct:
        matches = matches.add_columns(func.coalesce(solution.c.class_key, solution.c.sort_key))
        matches = matches.distinct()
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(matches.subquery())).scalar_one()


def _matches(database: Database, table: Any, selection: Selection) -> list[ColumnElement[bool]]:
    def value(operand: Operand) -> Any:
        if isinstance(operand, int):
            return literal(operand, BigInteger)
        if isinstance(operand, str):
            return table.c[operand]
        return _entry(database, table.c.solution, operand)

    tests = [table.c.job_id == selection.job]
    for each in selection.conditions:
        if isinstance(each, Comparison):
            tests.append(each.compare(value(each.left), value(each.right)))
        else:
            has = ("," + table.c.properties + ",").contains(f",{each.name},", autoescape=True)
            tests.append(has if each.wanted else ~has)
    return tests


def _entry(database: Database, text: Any, at: tuple[int, ...]) -> Any:
    """One integer of a solution's JSON, or null if it has none there."""
    if database.is_sqlite:
        return func.json_extract(text, "$" + "".join(f"[{index}]" for index in at))
    # PostgreSQL cuts text apart several times faster than it parses JSON.
    for index, separator in zip(at, ("],[", ",")[-len(at) :], strict=True):
        text = func.split_part(text, separator, index + 1)
    return cast(func.nullif(func.btrim(text, "[]"), ""), BigInteger)
