"""Several jobs as a sequence: a flat row for each, and the terms of an OEIS b-file."""

import logging
import re
from collections.abc import Container, Sequence
from typing import Any

from ..catalogue.registry import refuse_namesakes
from ..contract.input_file import is_reference
from ..errors import InputError
from ..jobs.records import Record
from ..option_names import with_definitions
from ..sequences import run_text, runs_of

TERMS = "count", "distinct", "value", "nodes"
COLUMNS = {"job", "problem", "state", "exact", "cpu_seconds", *TERMS}
FURTHER = "weighted", "estimate", "estimate_interval", "distinct_estimate"
"""The keys of a result that have a column only if some job has them."""
BOARD = re.compile(r"([0-9]+)x([0-9]+)")

log = logging.getLogger("vuelta")


def rows(jobs: Sequence[Record]) -> list[Record]:
    """Make a flat row of each job's status."""
    _refuse_namesakes(jobs)
    further = [key for key in FURTHER if any(key in job["result"] for job in jobs)]
    # These two columns are there only when they have something to say.
    caveats = ["doubt"] if any(job["doubt"] for job in jobs) else []
    if _of_older_code(jobs):
        caveats.append("code")
    return [
        {
            "job": job["id"],
            "problem": job["problem"],
            "state": job["state"],
            **params,
            **{key: job["result"].get(key) for key in ("count", "distinct", "value", "exact")},
            **{key: job["result"].get(key) for key in further},
            **{key: job["stats"][key] for key in ("nodes", "cpu_seconds")},
            **{key: job[key] for key in caveats},
        }
        for job, params in zip(jobs, parameters(jobs, {*COLUMNS, *further, *caveats}), strict=True)
    ]


def parameters(jobs: Sequence[Record], taken: Container[str]) -> list[Record]:
    """Return each job's parameters as columns. A name that is taken gets `param_` first."""
    params = [with_definitions(job["params"]) for job in jobs]
    names = dict.fromkeys(name for each in params for name in each)
    columns = {f"param_{name}" if name in taken else name: name for name in names}
    return [{key: _flat(each.get(name)) for key, name in columns.items()} for each in params]


def require_one_version(jobs: Sequence[Record], what: str) -> None:
    """Refuse jobs that differ in their problem or its code, and so are not one sequence."""
    _refuse_namesakes(jobs)
    if len({job["problem"] for job in jobs}) > 1:
        raise InputError(f"{what} is of one problem")
    if older := _of_older_code(jobs):
        listed = ", ".join(map(run_text, runs_of(older)))
        raise InputError(
            f"these jobs differ in their plug-in's code, and another version counted {listed}:"
            f" run those again, or make {what} of each version's jobs"
        )


def terms(jobs: Sequence[Record], column: str | None) -> dict[int, int]:
    """Return the exact terms by index. `column` defaults to the value under `best`, else the
    count."""
    if len({(job["problem"], job["find"] == "best") for job in jobs}) > 1:
        raise InputError("a b-file is of one problem, and either of its counts or of its optima")
    require_one_version(jobs, "a b-file")
    column = column or ("value" if jobs[0]["find"] == "best" else "count")
    if column not in TERMS:
        raise InputError(f"a b-file lists one of {', '.join(TERMS)}, not {column}")
    found: dict[int, int] = {}
    for index, row in zip(indexes(jobs), rows(jobs), strict=True):
        term = row[column]
        if not (row["exact"] and isinstance(term, int)):
            why = row.get("doubt") or f"it has no exact whole {column}"
            log.warning("job %d is left out: %s", row["job"], why)
        elif found.setdefault(index, term) != term:
            raise InputError(f"two of these jobs give different terms for {index}")
    if found and (gaps := max(found) - min(found) + 1 - len(found)):
        log.warning("the OEIS wants every n in turn, and this lacks %d of them", gaps)
    return dict(sorted(found.items()))


def _refuse_namesakes(jobs: Sequence[Record]) -> None:
    refuse_namesakes((job["problem"], job["tree"], job["code"] or "") for job in jobs)


def _of_older_code(jobs: Sequence[Record]) -> list[int]:
    """List the jobs that ran another version of their plug-in than the last of these jobs did."""
    latest = {job["problem"]: job["code"] for job in jobs if job["code"]}
    return [job["id"] for job in jobs if job["code"] and job["code"] != latest[job["problem"]]]


def _flat(value: Any) -> Any:
    if isinstance(value, list):
        return ",".join(str(_flat(each)) for each in value)
    return value["file"] if is_reference(value) else value


def indexes(jobs: Sequence[Record]) -> list[int]:
    """Return the values of the one parameter that varies, or else of the first that is a size."""
    params = [with_definitions(job["params"]) for job in jobs]
    names = dict.fromkeys(name for each in params for name in each)
    if all(job["parts"] for job in jobs):  # However a count is split, it is the same term.
        names = {name: None for name in names if name not in ("parts", "timeout")}
    columns = {name: [each.get(name) for each in params] for name in names}
    varying = [name for name, values in columns.items() if len(set(map(str, values))) > 1]
    if len(varying) > 1:
        raise InputError(f"a b-file has one index, and these jobs differ in {', '.join(varying)}")
    for name in varying or names:
        if sizes := _as_sizes(columns[name]):
            return sizes
    raise InputError("a b-file needs a whole number or a board's side as its index")


def _as_sizes(values: list[Any]) -> list[int] | None:
    """Read the values as whole numbers, or as the sides of boards that grow in one way only."""
    if all(type(each) is int for each in values):
        return values
    boards = [match for each in values if (match := BOARD.fullmatch(str(each)))]
    if len(boards) < len(values):
        return None
    heights, widths = ([int(board[side]) for board in boards] for side in (1, 2))
    if heights == widths or len(set(heights)) == 1:
        return widths
    return heights if len(set(widths)) == 1 else None
