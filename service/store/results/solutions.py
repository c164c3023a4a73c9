"""Querying stored solutions. Filters run in SQL, but for the few that it cannot test."""

import json
import operator
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, compress, islice
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    LargeBinary,
    Numeric,
    Text,
    bindparam,
    case,
    cast,
    func,
    literal,
    select,
    tuple_,
)

from ...jobs.records import Record
from ...queries.filters import Comparison, Condition, HasOption, InPython, Operand, Property
from ..database import bulk
from ..database.transactions import Database
from ..jobs.job_rows import AnyRow
from ..tables import solution

ORDER = solution.c.instance, solution.c.seed, solution.c.sort_key
ROWS_PER_SCAN = 50_000
MOST_AT_ONCE = 1_000

ClassesOf = Callable[[list[str]], Iterable[bytes]]


class Selection(NamedTuple):
    """The solutions of one job that a user has asked for."""

    job: int
    conditions: Sequence[Condition] = ()
    distinct: bool = False
    classes_of: ClassesOf | None = None
    """A function that works out symmetry classes, where the stored ones are not to be trusted."""

    @property
    def python_tests(self) -> list[InPython]:
        return [each for each in self.conditions if isinstance(each, InPython)]


def of_instance(job: int, number: int) -> Selection:
    return Selection(job, [Comparison("instance", operator.eq, number)])


def rows(database: Database, selection: Selection, offset: int = 0) -> Iterator[AnyRow]:
    """Yield each match, in order, as its instance, seed, sort key, text and properties."""
    query = select(*ORDER, solution.c.solution, solution.c.properties)
    if not (selection.distinct or selection.python_tests):
        return chain.from_iterable(_pages(database, selection, query, offset))
    pages = _pages(database, selection, query.add_columns(solution.c.class_key))
    matches: Iterator[AnyRow] = chain.from_iterable(pages)
    for test in selection.python_tests:
        matches = _passing(test, matches)
    if selection.distinct:
        matches = _first_of_each_class(matches, selection.classes_of)
    return islice(matches, offset, None)


def _passing(test: InPython, rows: Iterator[AnyRow]) -> Iterator[AnyRow]:
    for some in _in_batches(rows):
        yield from compress(some, test.holds([(row.instance, row.solution) for row in some]))


def _in_batches(rows: Iterator[AnyRow]) -> Iterator[list[AnyRow]]:
    """Group rows in growing batches, since a test may be slow and a reader may want only a few."""
    most = 8
    while some := list(islice(rows, most)):
        yield some
        most = min(2 * most, MOST_AT_ONCE)


def _pages(
    database: Database, selection: Selection, query: Any, offset: int = 0
) -> Iterator[Iterator[AnyRow]]:
    for tests in _scans(database, selection):
        if offset and selection.conditions and (found := _count(database, tests)) <= offset:
            offset -= found
        else:
            yield bulk.pages(database, query.where(*tests), ORDER, offset)
            offset = 0


def _scans(database: Database, selection: Selection) -> Iterator[list[ColumnElement[bool]]]:
    """Yield the selection's tests, for one stretch of the job's solutions after another.

    On SQLite, one long scan for a rare match would hold up a commit, and that every other reader.
    """
    tests, after = _matches(database, selection), list[ColumnElement[bool]]()
    keys = select(*ORDER).where(solution.c.job_id == selection.job).order_by(*ORDER)
    while database.is_sqlite and selection.conditions:
        with database.read() as connection:
            end = connection.execute(keys.where(*after).offset(ROWS_PER_SCAN).limit(1)).first()
        if not end:
            break
        yield [*tests, *after, tuple_(*ORDER) < tuple(end)]
        after = [tuple_(*ORDER) >= tuple(end)]
    yield [*tests, *after]


def records(columns: Sequence[str], rows: Iterable[AnyRow]) -> Iterator[Record]:
    """Turn rows into users' records. `columns` names the leading values that are to be shown."""
    return (dict(zip(columns, row, strict=False), solution=json.loads(row[3])) for row in rows)


def csv_lines(columns: Sequence[str], rows: Iterable[AnyRow]) -> Iterator[str]:
    """Turn rows into CSV, which the module `csv` would take 1.5 times as long for.

    A solution is only numbers, commas and brackets, so nothing needs escaping.
    """
    line = "".join(f"{{0[{at}]}}," for at in range(len(columns))) + '"{0[3]}"\n'
    return chain([",".join([*columns, "solution"]) + "\n"], map(line.format, rows))


def _first_of_each_class(
    matches: Iterator[AnyRow], classes_of: ClassesOf | None
) -> Iterator[AnyRow]:
    """Yield the first match of each symmetry class.

    The classes seen so far are kept in a temporary database, which spills to disk. An index of
    classes would do instead, but keeping it up makes storing several times as slow.
    """
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute(
            "CREATE TABLE seen (instance, class, PRIMARY KEY (instance, class)) WITHOUT ROWID"
        )
        note = partial(seen.cursor().execute, "INSERT OR IGNORE INTO seen VALUES (?, ?)")
        for some in _in_batches(matches):
            keys = (row[-1] for row in some)
            found = classes_of([row.solution for row in some]) if classes_of else keys
            for row, key in zip(some, found, strict=True):
                if key is None or note((row[0], bytearray(key))).rowcount:
                    yield row


def lack_classes(database: Database, job_id: int) -> bool:
    """Tell whether the job has solutions, and no symmetry was known when they were stored."""
    first = select(solution.c.class_key).where(solution.c.job_id == job_id).limit(1)
    with database.read(by_index=True) as connection:
        return any(row.class_key is None for row in connection.execute(first))


def count(database: Database, selection: Selection) -> int:
    if selection.python_tests or selection.classes_of:
        return sum(1 for _ in rows(database, selection))
    if selection.distinct:
        return _count(database, _matches(database, selection), distinct=True)
    return sum(_count(database, tests) for tests in _scans(database, selection))


def _count(database: Database, tests: list[ColumnElement[bool]], *, distinct: bool = False) -> int:
    matches = select(solution.c.instance).where(*tests)
    if distinct:
        matches = matches.add_columns(func.coalesce(solution.c.class_key, solution.c.sort_key))
        matches = matches.distinct()
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(matches.subquery())).scalar_one()


def _matches(database: Database, selection: Selection) -> list[ColumnElement[bool]]:
    """Translate a selection's conditions into SQL, apart from those that Python must test."""

    def value(operand: Operand) -> Any:
        if isinstance(operand, int):
            return literal(operand, BigInteger)
        if isinstance(operand, str):
            return solution.c[operand]
        return _entry(database, solution.c.solution, operand)

    def byte(operand: int | bytes) -> Any:
        if isinstance(operand, bytes):
            return literal(operand, LargeBinary)
        return func.substr(solution.c.sort_key, operand + 1, 1)

    tests = [solution.c.job_id == selection.job]
    for each in selection.conditions:
        if isinstance(each, Comparison):
            test = each.compare(value(each.left), value(each.right))
            if key := each.on_key:  # Reading the text takes 1.6 to 4 times as long.
                quick = each.compare(byte(key.left), byte(key.right))
                test = case((func.length(solution.c.sort_key) == key.length, quick), else_=test)
            tests.append(test)
        elif isinstance(each, HasOption):
            has = _has_any(database, solution.c.solution, each.numbers)
            tests.append(has if each.wanted else ~has)
        elif isinstance(each, Property):
            has = ("," + solution.c.properties + ",").contains(f",{each.name},", autoescape=True)
            tests.append(has if each.wanted else ~has)
    return tests


def _has_any(database: Database, text: Any, numbers: list[int]) -> ColumnElement[bool]:
    """Test whether a solution has any of these numbers.

    They are written into the statement, as there may be too many for parameters.
    """
    if database.is_sqlite:
        entries = func.json_each(text).table_valued("value")
        wanted: Any = bindparam(None, numbers, BigInteger, literal_execute=True)
    else:
        words = func.string_to_array(func.btrim(text, "[]"), ",")
        entries = func.unnest(words).table_valued("value").render_derived()
        wanted = bindparam(None, list(map(str, numbers)), Text, literal_execute=True)
    return select(1).select_from(entries).where(entries.c.value.in_(wanted)).exists()


def _entry(database: Database, text: Any, at: tuple[int, ...]) -> Any:
    """Select one number of a solution's JSON, or null if it has none there."""
    if database.is_sqlite:
        return func.json_extract(text, "$" + "".join(f"[{index}]" for index in at))
    # PostgreSQL cuts text apart 2 to 5 times as fast as it parses JSON.
    for index, separator in zip(at, ("],[", ",")[-len(at) :], strict=True):
        text = func.split_part(text, separator, index + 1)
    return cast(func.nullif(func.btrim(text, "[]"), ""), Numeric)
