"""Rows laid out for people: what varies between them, then the figures."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..jobs.records import Record
from .text import interval, number, shorten, typed

LONGEST_VALUE = 24


def varying(configs: Sequence[Record]) -> list[str]:
    """The settings that tell these configurations apart."""
    settings = dict.fromkeys(setting for config in configs for setting in config)
    return [name for name in settings if len({str(config.get(name)) for config in configs}) > 1]


def label(config: Record, settings: Iterable[str]) -> str:
    values = ((name, str(typed(config[name]))) for name in settings if config.get(name) is not None)
    return " ".join(f"{name}={shorten(text, LONGEST_VALUE)}" for name, text in values)


def with_settings(rows: Iterable[Record], configs: Sequence[Record]) -> Iterator[Record]:
    """Replace a row's whole `config`, if it has one, by a column for each setting that varies."""
    settings = varying(configs)
    for row in rows:
        figures = {key: value for key, value in row.items() if key != "config"}
        yield {f"--{name}": typed(row["config"].get(name)) for name in settings} | figures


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
    return [{key: value for key, value in row.items() if key not in hidden} for row in rows]


def statistics(rows: Sequence[Record]) -> list[Record]:
    settings = varying([row["config"] for row in rows])
    mixed = len({(row["problem"], row["algorithm"]) for row in rows}) > 1
    return [
        {
            **({"algorithm": f"{row['problem']} {row['algorithm']}"} if mixed else {}),
            **{name: typed(row["config"].get(name)) for name in settings},
            "runs": row["runs"],
            "solved": row["solved"],
            "false optima": row["false_optima"],
            "success (95%)": _with(
                _percent(row["success_rate"]), row["success_interval"], _percent
            ),
            "ERT (95%)": _with(_cost(row["ert"]), row["ert_interval"], _cost),
            "median": None
            if row["median_evaluations"] is None
            else _cost(row["median_evaluations"]),
        }
        for row in rows
    ]


def comparisons(rows: Sequence[Record]) -> list[Record]:
    settings = varying([row[side] for row in rows for side in ("first", "second")])
    return [
        {
            "first": label(row["first"], settings),
            "second": label(row["second"], settings),
            "solved": " vs ".join(
                f"{a}/{b}" for a, b in zip(row["solved"], row["runs"], strict=True)
            ),
            "success p (Holm)": _p(row["success_p_holm"]),
            "cost p (Holm)": _p(row["cost_p_holm"]),
            "P(first is cheaper)": f"{row['effect_size']:.3f}",
        }
        for row in rows
    ]


def _with(figure: str, ends: Any, show: Any) -> str:
    return f"{figure} ({interval(ends, show)})" if ends else figure


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _cost(evaluations: float | None) -> str:
    return "∞" if evaluations is None else number(round(evaluations))


def _p(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else f"{value:.4f}"
