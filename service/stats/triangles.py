"""Jobs' counts by a statistic: a row for each value, and the triangle of an OEIS b-file."""

import ast
import logging
import re
from collections.abc import Iterator, Sequence
from operator import add, floordiv, mul, sub
from typing import NamedTuple

from ..contract import counts
from ..contract.counts import CountsBy
from ..errors import InputError
from ..jobs.records import Record
from ..jobs.results.exactness import solutions_found
from ..store.jobs.status import status
from ..store.results import counts as stored_counts
from ..store.results.result_rows import StoredJob
from . import sequences

COLUMNS = {"job", "by", "count", "exact", "weighted"}
LAST = "last"
LONGEST_EXTENT = 100
UNWRITTEN_TIMES = re.compile(r"(\b[0-9]+|\))(?=[^\W0-9]|\()|(\w)(?=\()")
"""What stands before a product's missing sign, as in `2n` and `n(n-1)`."""
OPERATIONS = {ast.Add: add, ast.Sub: sub, ast.Mult: mul, ast.Div: floordiv, ast.FloorDiv: floordiv}
BAD_EXTENT = f"--row is such as 0..n, 1..2n-1, 0..n(n-1)/2 or 0..{LAST}"
MOST_TERMS = 10_000_000

log = logging.getLogger("vuelta")


class JobCounts(NamedTuple):
    status: Record
    counts_by: CountsBy
    is_exact: bool

    @classmethod
    def read(cls, job: StoredJob) -> "JobCounts":
        if not job.spec.counted_by:
            raise InputError(
                f"job {job.id} has no counts by a statistic: those need a Backtracking with a"
                " method that is marked @count_by, and --find count or all; or parts that"
                " print `by`"
            )
        return cls(status(job.database, job.id), *stored_counts.read(job.database, job.id))


def rows(jobs: Sequence[JobCounts]) -> Iterator[Record]:
    """Yield a flat row for each job and each value of its statistic, ascending."""
    statuses = [each.status for each in jobs]
    sequences.require_one_version(statuses, "a table of counts")
    for each in statuses:
        if solutions_found(each["result"]) == each["limit"]:
            raise InputError(
                f"job {each['id']} stopped at --limit {each['limit']}, so it has no counts by"
                f" {each['counted_by']}: --keep stores some solutions, and counts them all"
            )
    for job, params in zip(jobs, sequences.parameters(statuses, COLUMNS), strict=True):
        marks = {"exact": job.is_exact}
        if job.status["result"].get("weighted"):
            marks["weighted"] = True
        for value, count in counts.ascending(job.counts_by):
            figures = {"by": counts.to_json(value), "count": count}
            yield {"job": job.status["id"], **params, **figures, **marks}


def terms(jobs: Sequence[JobCounts], extent: str, first_index: int) -> dict[int, int]:
    """Read a triangle by rows, up to the first that is missing or not exact."""
    ends = "".join(extent.split()).split("..")
    if len(ends) != 2 or ends[0] == LAST or len(extent) > LONGEST_EXTENT:
        raise InputError(f"{BAD_EXTENT}, and not {extent!r:.40}")
    found: list[int] = []
    for index, job in _rows_in_turn(jobs):
        found += _row(job, index, ends, MOST_TERMS - len(found))
    return dict(enumerate(found, first_index))


def _rows_in_turn(jobs: Sequence[JobCounts]) -> Iterator[tuple[int, JobCounts]]:
    statuses = [each.status for each in jobs]
    sequences.require_one_version(statuses, "a b-file")
    indexes, exact = sequences.indexes(statuses), dict[int, JobCounts]()
    for index, job in zip(indexes, jobs, strict=True):
        if job.is_exact and counts.differing(exact.setdefault(index, job).counts_by, job.counts_by):
            raise InputError(f"two of these jobs give different rows for {index}")
    index = min(indexes)
    while index in exact:
        yield index, exact[index]
        index += 1
    if index <= max(indexes):
        why = "is not exact" if index in indexes else "is missing"
        log.warning("the b-file stops before row %d, which %s", index, why)


def _row(job: JobCounts, index: int, ends: list[str], room: int) -> list[int]:
    """Return one row's terms. A value in it that no solution has gives 0."""
    name, values = job.status["counted_by"], list[int]()
    for value, count in job.counts_by.items():
        if isinstance(value, tuple):
            raise InputError(f"a b-file needs one integer as its statistic, and {name} is a tuple")
        if count:
            values.append(value)
    if ends[1] == LAST and not values:
        raise InputError(f"row {index} has no count but 0, so it has no {LAST}: say where rows end")
    first, last = (max(values) if end == LAST else _bound(end, job, index) for end in ends)
    if outside := [value for value in values if not first <= value <= last]:
        raise InputError(
            f"row {index} has a count for {name} = {min(outside)}, outside {first}..{last}:"
            " give a --row that holds it"
        )
    if last - first >= room:
        raise InputError(f"the b-file would be over the limit of {MOST_TERMS:,} terms")
    return [job.counts_by.get(value, 0) for value in range(first, last + 1)]


def _bound(text: str, job: JobCounts, index: int) -> int:
    """Work out one end of a row. A name is that of a parameter, and `n` is the row's index."""
    sizes = {"n": index} | {k: v for k, v in job.status["params"].items() if type(v) is int}

    def value_of(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name("n") if sizes["n"] != index:
                raise InputError(
                    "in --row, n could be the parameter n or the size by which rows are ordered,"
                    f" here {index}: write that size's name, or a number"
                )
            case ast.Name(name) if name in sizes:
                return sizes[name]
            case ast.Name(name):
                raise InputError(f"--row has no size {name}: there are {', '.join(sizes)}")
            case ast.UnaryOp(ast.USub(), operand):
                return -value_of(operand)
            case ast.BinOp(left, operator, right) if type(operator) in OPERATIONS:
                return int(OPERATIONS[type(operator)](value_of(left), value_of(right)))
        raise SyntaxError

    try:
        return value_of(ast.parse(UNWRITTEN_TIMES.sub(r"\g<0>*", text), mode="eval").body)
    except (SyntaxError, ZeroDivisionError):
        raise InputError(f"{BAD_EXTENT}, and {text!r} is no such end") from None
