"""Records as the rows that people read: what varies between them, and then the figures."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..jobs.records import Record
from ..jobs.spec import State
from ..stats.identity import identity
from .labels import LONGEST_IN_TABLE, as_shown, told_apart, varying
from .text import interval, outcome, precisely, roughly, shorten, size, title, typed

ESTIMATE_DIGITS = 5


def filled_columns(rows: Sequence[Record]) -> list[str]:
    """List the first row's keys under which any row has a value."""
    return [key for key in rows[0] if any(row.get(key) is not None for row in rows)]


def job_row(job: Record) -> Record:
    """Make a job's row in a list of jobs, from its status."""
    share = "" if job["state"] == State.DONE else f" {job['progress']:.0%}"
    return {
        "id": job["id"],
        "name": job["name"],
        "owner": job["owner"],
        "job": shorten(title(job), 40),
        "state": job["state"] + share,
        "result": shorten(outcome(job), 60),
    }


def disk_row(usage: Record) -> Record:
    """Make a job's row in `vuelta disk`, from its disk usage."""
    parts = {f"{part}s": size(usage[f"{part}_bytes"]) for part in ("input", "result", "solution")}
    return {"job": usage["job"], "size": size(usage["bytes"])} | parts


def with_settings(
    rows: Iterable[Record], configs: Sequence[Record], longest: int = LONGEST_IN_TABLE
) -> Iterator[Record]:
    """Replace a row's whole `config`, if it has one, by a column for each setting that varies."""
    settings = varying(configs)
    shown = dict(zip(map(identity, configs), as_shown(configs, settings, longest), strict=True))
    for row in rows:
        figures = {key: value for key, value in row.items() if key != "config"}
        for key in {"best_fitness", "fitness"} & set(row):
            figures[key] = row[key] if type(row[key]) is int else precisely(row[key])
        if row.get("metrics") is not None:  # A run. Its best individual is too long for a table.
            figures["metrics"] = row["metrics"] or None
            del figures["best"]
            if row["solved"] is None:
                del figures["solved"], figures["false_optimum"]
        own = shown[identity(row["config"])] if settings and row.get("config") else {}
        yield {f"--{name}": text for name, text in own.items()} | _with_rounded_estimates(figures)


def shared_settings(configs: Sequence[Record]) -> str:
    """Write the settings that all these configurations have in common."""
    differing = varying(configs)
    shared = configs[0].items() if configs else ()
    return " ".join(
        f"{key}={typed(value)}"
        for key, value in shared
        if key not in differing and value is not None
    )


def sequence(rows: Sequence[Record]) -> list[Record]:
    """Lay out the rows of `table`, without the columns that would say the same in each."""
    hidden = {"problem"} if len({row["problem"] for row in rows}) == 1 else set()
    if all(row["state"] == State.DONE for row in rows):
        hidden.add("state")
    shown = ({key: value for key, value in row.items() if key not in hidden} for row in rows)
    table = list(map(_with_rounded_estimates, shown))
    for key in table[0].keys() - {"cpu_seconds"} if table else ():
        values = [row[key] for row in table]
        if any(isinstance(each, float | str) for each in values):
            for row, text in zip(table, told_apart(values), strict=True):
                row[key] = text
    return table


def _with_rounded_estimates(row: Record) -> Record:
    """Round a row's estimates, since only the first few of perhaps 35 digits are known."""
    if not row.get("estimate_interval"):
        return row
    show = partial(roughly, digits=ESTIMATE_DIGITS)
    known = (key for key in ("estimate", "distinct_estimate") if row[key] is not None)
    ends = interval(row["estimate_interval"], show)
    return row | {key: show(row[key]) for key in known} | {"estimate_interval": ends}
