"""The rows of `stats`, `compare` and `rank`, laid out for people."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..jobs.records import Record
from . import labels
from .text import interval, number, precisely

Table = list[Record]


def statistics(rows: Sequence[Record]) -> list[Table]:
    """A table of success, if there is a checker, and one of final fitness."""
    configs = labels.as_shown([row["config"] for row in rows])
    problems = {row["problem"] for row in rows}
    settings = _varying_settings(rows)
    is_versioned = len({(row["problem"], row["algorithm"]) for row in rows}) > len(problems)
    has_failures = any(row["failed"] for row in rows)
    metrics = dict.fromkeys(name for row in rows for name in row["metrics"])
    success, fitness = [], []
    for row, config in zip(rows, configs, strict=True):
        which = {"problem": row["problem"]} if len(problems) > 1 else {}
        which |= {"algorithm": row["algorithm"]} if is_versioned else {}
        own = {name: config.get(name) for name in settings}
        counts = {"runs": row["runs"]} | ({"failed": row["failed"]} if has_failures else {})
        if row["solved"] is not None:
            success.append(_beside(which, own, counts | _success(row)))
        figures = {
            f"{name} (mean ± sd)": _mean_and_sd(row["metrics"].get(name)) for name in metrics
        }
        fitness.append(_beside(which, own, counts | _fitness(row) | figures))
    return [table for table in (success, fitness) if table]


def comparisons(rows: Sequence[Record]) -> list[Table]:
    """A table of tests on success and cost, if there are checkers, and one on final fitness."""
    instances = labels.of_instances([row["instance"] for row in rows])
    has_failures = any(any(row["failed"]) for row in rows)
    success, fitness = [], []
    for row, instance, (first, second) in zip(rows, instances, _pair_labels(rows), strict=True):
        pair = {"instance": instance} if len(set(instances)) > 1 else {}
        pair |= {"first": first, "second": second}
        if row["solved"]:
            tests = {
                "solved": _shares(row["solved"], row["runs"]),
                "success p (Holm)": _p(row["success_p_holm"]),
                "cost p (Holm)": _p(row["cost_p_holm"]),
                "P(first is cheaper)": f"{row['effect_size']:.3f}",
            }
            success.append(pair | tests)
        if row["fitness_p"] is not None:
            medians = row["fitness_medians"]
            tests = {"failed": _shares(row["failed"], row["runs"])} if has_failures else {}
            tests |= {
                "median fitness": " vs ".join(map(_telling_apart(medians), medians)),
                "fitness p (Holm)": _p(row["fitness_p_holm"]),
                "P(first is better)": f"{row['fitness_effect_size']:.3f}",
            }
            fitness.append(pair | tests)
    return [table for table in (success, fitness) if table]


def ranking(rows: Sequence[Record]) -> Table:
    """The tests are of the whole table, so only its first row has them."""
    best, has_failures = rows[0], any(row["failed"] for row in rows)
    tests = {
        "instances": str(best["instances"]),
        "Friedman p": _p(best["friedman_p"]),
        **({"by permutation": _p(p)} if (p := best["friedman_permutation_p"]) else {}),
        "critical difference": f"{best['critical_difference']:.2f}",
    }
    return [
        {"configuration": name, "mean rank": f"{row['mean_rank']:.2f}"}
        | ({"failed": row["failed"]} if has_failures else {})
        | (tests if row is best else dict.fromkeys(tests, ""))
        for row, name in zip(rows, labels.of_methods(rows), strict=True)
    ]


def _varying_settings(rows: Sequence[Record]) -> list[str]:
    """One that only some problems have needs no column, unless it varies among those."""

    def varies(setting: str) -> bool:
        owners = {row["problem"] for row in rows if setting in row["config"]}
        return (
            len({str(row["config"].get(setting)) for row in rows if row["problem"] in owners}) > 1
        )

    return list(filter(varies, labels.varying([row["config"] for row in rows])))


def _beside(which: Record, settings: Record, figures: Record) -> Record:
    """A setting that is named like a figure is spelt as its option."""
    taken = {*which, *figures}
    return which | {"--" * (key in taken) + key: each for key, each in settings.items()} | figures


def _success(row: Record) -> Record:
    median = row["median_evaluations"]
    return {
        "solved": row["solved"],
        "false optima": row["false_optima"],
        "success (95%)": _with(_percent(row["success_rate"]), row["success_interval"], _percent),
        "ERT (95%)": _with(_cost(row["ert"]), row["ert_interval"], _cost),
        "median": None if median is None else _cost(median),
    }


def _fitness(row: Record) -> Record:
    show = _telling_apart([row["fitness_best"], row["fitness_worst"]])
    return {
        "best fitness": show(row["fitness_best"]),
        **{key: show(row[f"fitness_{key}"]) for key in ("worst", "mean")},
        "sd": precisely(row["fitness_sd"], 4),
        "median": show(row["fitness_median"]),
        "quartiles": interval(row["fitness_quartiles"], show),
    }


def _telling_apart(ends: Sequence[float | None]) -> Callable[[float | None], str]:
    """Shows six digits, or as many more as give three of the difference between these two."""
    low, high = ends
    if low is None or high is None or low == high:
        return precisely
    shared_digits = math.log10(max(abs(low), abs(high))) - math.log10(abs(high / 2 - low / 2) or 1)
    return partial(precisely, digits=min(max(6, 3 + math.ceil(shared_digits)), 17))


def _mean_and_sd(figures: Record | None) -> str | None:
    if not figures or figures["sd"] is None:
        return precisely(figures["mean"], 4) if figures else None
    return f"{precisely(figures['mean'], 4)} ± {precisely(figures['sd'], 3)}"


def _pair_labels(rows: Sequence[Record]) -> list[list[str]]:
    """By the settings that vary on the pair's own instance."""
    by_instance = defaultdict[str, list[Record]](list)
    for row in rows:
        sides = zip(row["problems"], row["algorithms"], (row["first"], row["second"]), strict=True)
        methods = [
            dict(zip(("problem", "algorithm", "config"), each, strict=True)) for each in sides
        ]
        by_instance[str(row["instance"])] += methods
    names = [name for methods in by_instance.values() for name in labels.of_methods(methods)]
    return [names[at : at + 2] for at in range(0, len(names), 2)]


def _shares(parts: Sequence[int], wholes: Sequence[int]) -> str:
    return " vs ".join(f"{part}/{whole}" for part, whole in zip(parts, wholes, strict=True))


def _with(figure: str, ends: Any, show: Any) -> str:
    return f"{figure} ({interval(ends, show)})" if ends else figure


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _cost(evaluations: float | None) -> str:
    return "∞" if evaluations is None else number(round(evaluations))


def _p(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else f"{value:.4f}"
