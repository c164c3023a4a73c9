"""Rows laid out for people: what varies between them, then the figures."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..jobs.records import Record
from ..stats.identity import identity
from .labels import as_shown, told_apart, varying
from .text import interval, precisely, roughly, typed

ESTIMATE_DIGITS = 5


def with_settings(rows: Iterable[Record], configs: Sequence[Record]) -> Iterator[Record]:
    """Replace a row's whole `config`, if it has one, by a column for each setting that varies."""
    settings = varying(configs)
    shown = dict(zip(map(identity, configs), as_shown(configs, settings), strict=True))
    for row in rows:
        figures = {key: value for key, value in row.items() if key != "config"}
        for key in {"best_fitness", "fitness"} & set(row):
            figures[key] = row[key] if type(row[key]) is int else precisely(row[key])
        if "metrics" in row:  # A run. Its best individual is too long for a table.
            figures["metrics"] = row["metrics"] or None
            for key in ("best", *("solved", "false_optimum") * (row["solved"] is None)):
                del figures[key]
        own = shown[identity(row["config"])] if settings else {}
        yield {f"--{name}": text for name, text in own.items()} | _with_rounded_estimates(figures)


def shared_settings(configs: Sequence[Record]) -> str:
    differing = varying(configs)
    shared = configs[0].items() if configs else ()
    return " ".join(
        f"{key}={typed(value)}"
        for key, value in shared
        if key not in differing and value is not None
    )


def sequence(rows: Sequence[Record]) -> list[Record]:
    """The rows of `table`, without the columns that would say the same in each."""
    hidden = {"problem"} if len({row["problem"] for row in rows}) == 1 else set()
    hidden |= {"state"} if all(row["state"] == "done" for row in rows) else set()
    shown = ({key: value for key, value in row.items() if key not in hidden} for row in rows)
    table = list(map(_with_rounded_estimates, shown))
    for key in table[0].keys() - {"cpu_seconds"} if table else ():
        values = [row[key] for row in table]
        if any(isinstance(each, float | str) for each in values):
            for row, text in zip(table, told_apart(values), strict=True):
                row[key] = text
    return table


def _with_rounded_estimates(row: Record) -> Record:
    """An estimate of 35 digits knows only its first few."""
    if not row.get("estimate_interval"):
        return row
    show = partial(roughly, digits=ESTIMATE_DIGITS)
    known = (key for key in ("estimate", "distinct_estimate") if row[key] is not None)
    ends = interval(row["estimate_interval"], show)
    return row | {key: show(row[key]) for key in known} | {"estimate_interval": ends}
