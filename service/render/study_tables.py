"""The rows of `stats`, `compare` and `rank`, laid out for people."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..jobs.records import Record
from . import labels, tables
from .text import interval, number, precisely, shorten

Table = list[Record]
LEFT_OUT = "failed", "missing", "unknown"
OTHER_RUNS = "repeated", "mended", "infinite"
"""Runs of these kinds are counted in a column each, wherever there are any."""
MOST_TEXTS = 4
LONGEST_TEXT = 30
CENTRAL = "fitness_best", "fitness_mean", "fitness_median"
USUAL_DIGITS, ALL_DIGITS = 6, 17


def statistics(rows: Sequence[Record], longest: int = labels.LONGEST_IN_TABLE) -> list[Table]:
    """Make a table of success, if there is a checker, and one of final fitness.

    A setting is cut to the `longest` length.
    """
    configs = labels.as_shown(
        [row["config"] for row in rows], labels.varying_in_methods(rows), longest
    )
    origins = labels.origins(rows)
    named = [key for key in ("problem", "algorithm", "code") if any(each[key] for each in origins)]
    has_success = any(row["solved"] is not None for row in rows)
    counted = ["runs", *(key for key in LEFT_OUT + OTHER_RUNS if any(row[key] for row in rows))]
    has_both_directions = len({row["minimize"] for row in rows}) > 1
    metrics = {
        name: "counts"
        if any("counts" in row["metrics"].get(name, ()) for row in rows)
        else "mean ± sd"
        for name in dict.fromkeys(name for row in rows for name in row["metrics"])
        if not rows[0]["metric"]
    }
    digits = max(_digits_apart([row[key] for row in rows]) for key in CENTRAL)
    success, fitness = [], []
    for row, own, doubt in zip(rows, configs, _doubts(rows), strict=True):
        which, counts = {key: row[key] for key in named}, {key: row[key] for key in counted}
        if "problem" in which:
            which["problem"] = labels.problem_of(row)
        if row["solved"] is not None or (has_success and not row["runs"]):
            success.append(_joined(which, own, counts | _success(row) | doubt))
        if has_both_directions:
            counts["better"] = "lower" if row["minimize"] else "higher"
        figures = {
            f"{name} ({form})": _metric(row["metrics"].get(name)) for name, form in metrics.items()
        }
        fitness.append(_joined(which, own, counts | _fitness(row, digits) | figures | doubt))
    return [table for table in (success, fitness) if table]


def comparisons(rows: Sequence[Record]) -> list[Table]:
    """Make tables of the tests on success and cost, of those on fitness, and of untested pairs."""
    instances = labels.of_instances([row["instance"] for row in rows])
    has_instances = len(set(instances)) > 1
    counted = [key for key in LEFT_OUT if any(any(row[key]) for row in rows)]
    measure = rows[0]["metric"] or "fitness"
    success, fitness, untested = [], [], []
    for row, instance, (first, second), doubt in zip(
        rows, instances, _pair_labels(rows), _doubts(rows), strict=True
    ):
        pair = {"instance": instance} if has_instances else {}
        pair |= {"first": first, "second": second}
        for key in counted:
            is_share = key != "missing"
            pair[key] = (
                _shares(row[key], row["runs"]) if is_share else " vs ".join(map(str, row[key]))
            )
        if row["solved"]:
            tests = {
                "solved": _shares(row["solved"], row["runs"]),
                "success p (Holm)": _p(row["success_p_holm"]),
                "cost p (Holm)": _p(row["cost_p_holm"]),
                "P(first is cheaper)": f"{row['effect_size']:.3f}",
            }
            success.append(pair | tests | doubt)
        if reason := row["fitness_not_compared"]:
            untested.append(pair | {f"{measure} is not compared, because": reason})
        else:
            medians = row["fitness_medians"]
            tests = {
                f"median {measure}": " vs ".join(map(_formatter(medians), medians)),
                f"{measure} p (Holm)": _p(row["fitness_p_holm"]),
                "P(first is better)": f"{row['fitness_effect_size']:.3f}",
            }
            fitness.append(pair | tests | doubt)
    return [table for table in (success, fitness, untested) if table]


def ranking(rows: Sequence[Record]) -> Table:
    """Make the table of ranks. The tests are of the whole table, so only its first row has them."""
    best = rows[0]
    counted = [key for key in LEFT_OUT if any(row[key] for row in rows)]
    tests = {"instances": str(best["instances"]), "Friedman p": _p(best["friedman_p"])}
    if best["friedman_permutation_p"]:
        tests["by permutation"] = _p(best["friedman_permutation_p"])
    tests["critical difference"] = f"{best['critical_difference']:.2f}"
    if reason := best["fitness_not_compared"]:
        tests["ranked by"] = f"{best['ranked_by']}, because {reason}"
    elif best["ranked_by"] != "fitness":
        tests["ranked by"] = best["ranked_by"]
    tests |= _doubts(rows)[0]
    return [
        {"configuration": name, "mean rank": f"{row['mean_rank']:.2f}"}
        | {key: row[key] for key in counted}
        | (tests if row is best else dict.fromkeys(tests, ""))
        for row, name in zip(rows, labels.of_methods(rows), strict=True)
    ]


def shared_settings(rows: Sequence[Record]) -> str:
    """Write the settings for which the tables have no column: those of all, then each problem's."""
    methods = [method for row in rows for method in _methods(row)]
    configs, by_problem = [each["config"] for each in methods], defaultdict(list)
    unshown = set(labels.varying(configs)) - set(labels.varying_in_methods(methods))
    for each in methods:
        own = {name: value for name, value in each["config"].items() if name in unshown}
        by_problem[labels.problem_of(each)].append(own)
    own_texts = ((problem, tables.shared_settings(each)) for problem, each in by_problem.items())
    texts = [tables.shared_settings(configs), *(f"{name}: {it}" for name, it in own_texts if it)]
    return "; ".join(filter(None, texts))


def _doubts(rows: Sequence[Record]) -> list[Record]:
    """Give each row its cell of a further column, if any row is in doubt."""
    is_needed = any(row["doubts"] for row in rows)
    return [{"doubt": " ".join(row["doubts"])} if is_needed else {} for row in rows]


def _joined(which: Record, settings: Record, figures: Record) -> Record:
    """Join the parts of a row. A setting that is named like another column is spelt `--NAME`."""
    taken = {*which, *figures}
    named = {f"--{key}" if key in taken else key: each for key, each in settings.items()}
    return which | named | figures


def _success(row: Record) -> Record:
    median = row["median_evaluations"]
    if not row["runs"]:
        return dict.fromkeys(["solved", "false optima", "success (95%)", "ERT (95%)", "median"])
    return {
        "solved": row["solved"],
        "false optima": row["false_optima"],
        "success (95%)": _with_interval(
            _percent(row["success_rate"]), row["success_interval"], _percent
        ),
        "ERT (95%)": _with_interval(_cost(row["ert"]), row["ert_interval"], _cost),
        "median": None if median is None else _cost(median),
    }


def _fitness(row: Record, digits: int) -> Record:
    show = _formatter([row["fitness_best"], row["fitness_worst"]], digits)
    return {
        f"best {row['metric'] or 'fitness'}": show(row["fitness_best"]),
        **{key: show(row[f"fitness_{key}"]) for key in ("worst", "mean")},
        "sd": precisely(row["fitness_sd"], 4),
        "median": show(row["fitness_median"]),
        "quartiles": interval(row["fitness_quartiles"], show),
    }


def _digits_apart(values: Sequence[float | None]) -> int:
    """Find the fewest digits, from six up, with which no two different values look alike."""
    distinct = set(values)
    for digits in range(USUAL_DIGITS, ALL_DIGITS):
        if len({precisely(each, digits) for each in distinct}) == len(distinct):
            return digits
    return ALL_DIGITS


def _formatter(
    ends: Sequence[float | None], fewest: int = USUAL_DIGITS
) -> Callable[[float | None], str]:
    """Return a function that writes numbers with enough digits to tell these two ends apart.

    That is `fewest`, or as many more as show three digits of their difference.
    """
    low, high = ends
    if low is None or high is None or low == high or math.inf in (abs(low), abs(high)):
        return partial(precisely, digits=fewest)
    shared_digits = math.log10(max(abs(low), abs(high))) - math.log10(abs(high / 2 - low / 2) or 1)
    return partial(precisely, digits=min(max(fewest, 3 + math.ceil(shared_digits)), ALL_DIGITS))


def _metric(figures: Record | None) -> str | None:
    if not figures:
        return None
    if "counts" in figures:
        counts = list(figures["counts"].items())[:MOST_TEXTS]
        if others := figures["runs"] - sum(count for _, count in counts):
            counts.append(("others", others))
        return ", ".join(f"{shorten(value, LONGEST_TEXT)}: {count:,}" for value, count in counts)
    mean = _formatter([figures["lowest"], figures["highest"]], 4)(figures["mean"])
    return mean if figures["sd"] is None else f"{mean} ± {precisely(figures['sd'], 3)}"


def _pair_labels(rows: Sequence[Record]) -> list[list[str]]:
    """Name the two sides of each pair, by the settings that vary on the pair's own instance."""
    by_instance = defaultdict[str, list[Record]](list)
    for row in rows:
        by_instance[str(row["instance"])] += _methods(row)
    names = [name for methods in by_instance.values() for name in labels.of_methods(methods)]
    return [names[at : at + 2] for at in range(0, len(names), 2)]


def _methods(row: Record) -> list[Record]:
    """Return the methods of a row: two for `compare`, and else the row itself."""
    if "first" not in row:
        return [row]
    configs = row["first"], row["second"]
    sides = zip(row["problems"], row["algorithms"], row["codes"], configs, strict=True)
    keys = "problem", "algorithm", "code", "config"
    return [dict(zip(keys, each, strict=True)) for each in sides]


def _shares(parts: Sequence[int], wholes: Sequence[int]) -> str:
    return " vs ".join(f"{part}/{whole}" for part, whole in zip(parts, wholes, strict=True))


def _with_interval(figure: str, ends: Any, show: Any) -> str:
    return f"{figure} ({interval(ends, show)})" if ends else figure


def _percent(share: float) -> str:
    """Write a share with enough decimals that only none is 0%, and only all is 100%."""
    decimals = 1
    while 0 < share < 1 and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return f"{share:.{decimals}%}"


def _cost(evaluations: float | None) -> str:
    return "∞" if evaluations is None else number(round(evaluations))


def _p(value: float) -> str:
    return "< 0.0001" if value < 0.0001 else f"{value:.4f}"
