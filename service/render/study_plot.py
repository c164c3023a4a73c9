"""The figure of a study: for each instance, run lengths, convergence and final fitness.

Two curves of fitness share a panel only if they share a scale.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, islice
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import boxplot_stats
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from ..contract.fitness import worst_fitness
from ..errors import InputError
from ..stats.layout import Cell, comparable, methods_in
from ..stats.run_sets import RunSet, doubts_of
from ..stats.scales import Scale, first_difference, grouped
from . import labels
from .figures import COLOURS, line_style, require_few, styled
from .text import sentence

POINTS = 400
MOST_HISTORIES = 2_000
"""The most runs behind one curve. The quartiles of more would look no different."""
MOST_INSTANCES = 30
MOST_ROWS = 60
MOST_OUTLIERS = 200
LARGEST = 1e250
STAND_IN = 1e290
"""The number that stands for infinity where NumPy must interpolate."""
COLUMNS = 6
"""The columns of the grid, which a row of one, two or three panels can divide evenly."""
PANEL_INCHES = 4.2, 3.0
TITLE_SIGNS_PER_INCH = 9
"""Few enough that even a title of digits stays above its own axes."""
UNDRAWN = "failed", "infinite", "unknown"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Curve(NamedTuple):
    """One method's runs in one row of panels."""

    number: int
    costs: Any
    finals: Any
    histories: list[tuple[Any, Any]]
    """The evaluations and the fitness at each improvement, for each run."""
    longest: int
    left_out: dict[str, int]
    """The number of runs that have no final value to draw, by the reason."""


class Row(NamedTuple):
    """A row of panels that show the same curves. Each panel draws itself and returns its title."""

    title: str
    panels: Sequence[Callable[[Axes, Sequence[Curve]], str]]
    curves: list[Curve]
    minimize: bool = False
    gaps: bool = False
    """True if fitness is shown as the gap to the best possible."""


def draw(
    run_sets: Sequence[RunSet], instance: Sequence[str] = (), *, stacked: bool = False
) -> Figure:
    """Draw a study. `stacked` puts a single instance's panels in a column, for a narrow page."""
    if not any(len(each.runs) for each in run_sets):
        raise InputError("there is nothing to plot yet")
    instances, metric = comparable(run_sets, instance), run_sets[0].metric
    methods = methods_in(instances)
    require_few(len(methods))
    numbers = {key: number for number, key in enumerate(methods)}
    names = labels.of_methods(list(methods.values()))
    rows = _all_rows(instances, numbers, names)
    if len(rows) > MOST_ROWS:
        raise InputError(f"a plot shows up to {MOST_ROWS} scales of fitness, not {len(rows):,}")
    curves = [each for row in rows for each in row.curves]
    if any((np.abs(each.finals[np.isfinite(each.finals)]) > LARGEST).any() for each in curves):
        raise InputError(f"a fitness past {LARGEST:g} cannot be drawn")
    if not any(map(_has_histories, curves)):
        rows = [
            row._replace(panels=[it for it in row.panels if it != _convergence]) for row in rows
        ]
    if stacked and len(rows) == 1:
        rows = [rows[0]._replace(panels=[panel]) for panel in rows[0].panels]
    width = max(6.0, PANEL_INCHES[0] * max(len(row.panels) for row in rows))
    height = PANEL_INCHES[1] * len(rows) + 0.4 + 0.22 * len(methods)
    with styled():
        figure = Figure((width, height), layout="constrained")
        grid = figure.add_gridspec(len(rows), COLUMNS)
        for at, row in enumerate(rows):
            span = COLUMNS // len(row.panels)
            for left, panel in zip(range(0, COLUMNS, span), row.panels, strict=True):
                axes = figure.add_subplot(grid[at, left : left + span])
                name = panel(axes, row.curves)
                name = metric or (name.lower() if row.title else name)
                title = f"{row.title}: {name}" if row.title else name
                axes.set_title(
                    fill(title, int(TITLE_SIGNS_PER_INCH * width / len(row.panels))), fontsize=10
                )
                axes.grid(alpha=0.25)
                if panel is not _run_lengths:
                    _fitness_axis(axes, metric or "fitness", minimize=row.minimize, gaps=row.gaps)
        _legend(figure, names, curves, list(chain(*instances)), numbers)
    return figure


def _all_rows(instances: list[list[Cell]], numbers: dict[str, int], names: list[str]) -> list[Row]:
    cells = list(chain(*instances))
    has_checker = all(cell.run_set.has_checker and not cell.run_set.metric for cell in cells)
    if has_checker and len(cells) > len(COLOURS):  # Success adds up over instances.
        return [_row_of_all(cells, numbers)]
    if len(instances) > MOST_INSTANCES:
        raise InputError(f"a plot shows up to {MOST_INSTANCES} instances, not {len(instances):,}")
    titles = [""]
    if len(instances) > 1:
        titles = labels.of_instances([row[0].instance for row in instances])
    rows = []
    for own, title in zip(instances, titles, strict=True):
        rows += _rows_of_instance(own, title, numbers, names, has_checker=has_checker)
    return rows


def _rows_of_instance(
    cells: list[Cell], title: str, numbers: dict[str, int], names: list[str], *, has_checker: bool
) -> list[Row]:
    """Give one instance a row, or if its scales differ, a row for success and one for each."""
    groups = grouped([cell for cell in cells if len(cell.run_set.runs)])
    if len(groups) == 1:
        return [_fitness_row(title, groups[0], numbers, has_run_lengths=has_checker)]
    rows = []
    for group in groups:
        own = [numbers[each.cell.method_key] for each in group]
        which = names[own[0]] if len(own) == 1 else ", ".join(str(each + 1) for each in own)
        scale = f"{title} on the scale of {which}".strip()
        rows.append(_fitness_row(scale if title else sentence(scale), group, numbers))
    if has_checker and rows:
        curves = sorted((each for row in rows for each in row.curves), key=lambda it: it.number)
        rows.insert(0, Row(title, [_run_lengths], curves))
    return rows


def _row_of_all(cells: list[Cell], numbers: dict[str, int]) -> Row:
    """Make one row in which each method's curve takes in all the instances."""
    scales = [Scale(cell) for cell in cells if len(cell.run_set.runs)]
    distinct = {each.function: each for each in scales}.values()
    if len(distinct) <= MOST_ROWS and not first_difference(list(distinct)):
        return _fitness_row("", scales, numbers, has_run_lengths=True)
    title = "Success and cost only, as fitness is not known to be on one scale"
    return Row(title, [_run_lengths], _curves(scales, numbers, gaps=False))


def _fitness_row(
    title: str, scales: list[Scale], numbers: dict[str, int], *, has_run_lengths: bool = False
) -> Row:
    gaps = len({each.best_possible for each in scales}) == 1 and scales[0].best_possible is not None
    panels = [_run_lengths, _convergence, _boxes] if has_run_lengths else [_convergence, _boxes]
    return Row(title, panels, _curves(scales, numbers, gaps=gaps), scales[0].run_set.minimize, gaps)


def _curves(scales: Sequence[Scale], numbers: dict[str, int], *, gaps: bool) -> list[Curve]:
    by_method = defaultdict(list)
    for scale in scales:
        by_method[numbers[scale.cell.method_key]].append(scale.run_set)
    origin = float(scales[0].best_possible or 0) if gaps else 0
    sign = -1 if gaps and not scales[0].run_set.minimize else 1
    curves = []
    for number, pooled in sorted(by_method.items()):
        finals, histories = [], []
        for run_set in pooled:
            fitness = run_set.fitness.astype(float)
            finals.append(sign * (fitness - origin))
            for steps in _histories(run_set, max(1, MOST_HISTORIES // len(pooled))):
                histories.append((steps[:, 0], sign * (steps[:, 1] - origin)))
        costs = np.sort(np.concatenate([each.costs for each in pooled]))
        longest = max(int(each.runs["evaluations"].max()) for each in pooled)
        left_out = {key: sum(getattr(each, key) for each in pooled) for key in UNDRAWN}
        curves.append(Curve(number, costs, np.concatenate(finals), histories, longest, left_out))
    return curves


def _histories(run_set: RunSet, most: int) -> list[Any]:
    """Read the evaluations and the fitness at each improvement. A metric has no such course."""
    if run_set.metric:
        return []
    runs = (run for run in run_set.stored_runs(["history", "best_fitness"]) if not run["error"])
    penalty = [[0, 1, worst_fitness(minimize=run_set.minimize)]]
    histories = (
        penalty if run["best_fitness"] == penalty[0][2] else run["history"] for run in runs
    )
    return [np.array(each, float)[:, 1:3] for each in islice(filter(None, histories), most)]


def _has_histories(curve: Curve) -> bool:
    """Tell whether any run has reported its course, and not only its end."""
    return any(len(spent) > 1 for spent, _ in curve.histories)


def _run_lengths(axes: Axes, curves: Sequence[Curve]) -> str:
    longest = max(2, *(each.longest for each in curves))
    starts = [spent[0] for each in curves for spent, _ in each.histories]
    first = min([longest / 2, *starts, *(each.costs[0] for each in curves)])
    grid = np.geomspace(max(1, first), longest, POINTS)
    for curve in curves:
        solved = np.searchsorted(curve.costs, grid, side="right") / len(curve.costs)
        axes.step(grid, solved, where="post", **line_style(curve.number))
    axes.set(ylabel="runs solved", ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _evaluations_axis(axes)
    return "Run-length distribution"


def _convergence(axes: Axes, curves: Sequence[Curve]) -> str:
    """Draw the median and the quartiles of the best fitness, against the evaluations.

    A curve starts once all its runs have a fitness. A run that has ended keeps its last.
    """
    longest = max(2, *(each.longest for each in curves))
    for curve in filter(_has_histories, curves):
        first = max(1, *(spent[0] for spent, _ in curve.histories))
        grid = np.geomspace(first, max(first, longest), POINTS)
        reached = [
            fitness[np.searchsorted(spent, grid, side="right") - 1]
            for spent, fitness in curve.histories
        ]
        # Nothing lies between a number and an infinite penalty, which is then left undrawn.
        method: Any = "linear" if np.isfinite(reached).all() else "nearest"
        quartiles = np.quantile(reached, [0.25, 0.5, 0.75], axis=0, method=method)
        lower, middle, upper = np.where(np.isfinite(quartiles), quartiles, np.nan)
        axes.fill_between(grid, lower, upper, color=COLOURS[curve.number], alpha=0.2, linewidth=0)
        axes.plot(grid, middle, **line_style(curve.number))
    _evaluations_axis(axes)
    return "Convergence (median, quartiles)"


def _boxes(axes: Axes, curves: Sequence[Curve]) -> str:
    for place, curve in enumerate(curves):
        colour = COLOURS[curve.number]
        drawn = axes.bxp(
            [_box(curve.finals)],
            positions=[place],
            widths=0.6,
            patch_artist=True,
            boxprops={"facecolor": to_rgba(colour, 0.3), "edgecolor": colour},
            medianprops={"color": colour, "linewidth": 2},
            flierprops={"markersize": 3, "markeredgecolor": colour},
        )
        outliers = np.unique(drawn["fliers"][0].get_ydata())
        if len(outliers) > MOST_OUTLIERS:
            outliers = np.quantile(outliers, np.linspace(0, 1, MOST_OUTLIERS), method="nearest")
        drawn["fliers"][0].set_data(np.full(len(outliers), place), outliers)
    names = [
        "\n".join([str(each.number + 1), *(f"{n} {why}" for why, n in each.left_out.items() if n)])
        for each in curves
    ]
    axes.set_xticks(range(len(curves)), names)
    axes.set_xlabel("configuration")
    return "Final fitness"


def _box(finals: Any) -> dict[str, Any]:
    """Work out a box. Infinite penalties count in it, but whatever they reach is not drawn."""
    (box,) = boxplot_stats(np.clip(finals, -STAND_IN, STAND_IN))
    ends = "whislo", "q1", "med", "q3", "whishi"
    box |= {key: np.nan for key in ends if abs(box[key]) > LARGEST}
    if np.isnan(box["q1"] + box["q3"]):  # With no box, each run is a point.
        box |= dict.fromkeys(("whislo", "q1", "q3", "whishi"), np.nan) | {"fliers": finals}
    return box | {"fliers": box["fliers"][np.abs(box["fliers"]) <= LARGEST]}


def _evaluations_axis(axes: Axes) -> None:
    axes.set(xlabel="evaluations", xscale="log")
    least, most = axes.get_xlim()
    _place_log_ticks(axes.xaxis, most / least)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _fitness_axis(axes: Axes, measure: str, *, minimize: bool, gaps: bool) -> None:
    """Label the axis of fitness, and make it logarithmic where values fall far towards 0."""
    better = "lower" if minimize else "higher"
    axes.set_ylabel("gap to the best possible" if gaps else f"{measure} ({better} is better)")
    values = np.concatenate([[], *(np.asarray(line.get_ydata(), float) for line in axes.lines)])
    positive = values[values > 0]
    falls = (gaps or minimize) and len(positive) and not (values < 0).any()
    factor = positive.max() / positive.min() if falls else 1
    if factor >= 2 and not (values == 0).any():
        axes.set_yscale("log")
        _place_log_ticks(axes.yaxis, factor)
    elif factor >= 100:
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())))
        axes.set_ylim(bottom=0)
    else:
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda value, _: _tick(value, as_power=factor >= 10_000))


def _place_log_ticks(axis: Axis, factor: float) -> None:
    """Put several round ticks on a logarithmic axis whose ends differ by this factor."""
    if factor >= 8:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if factor < 100 else (1,)))
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())  # Minor ticks would take a third of the drawing's time.


def _tick(value: float, *, as_power: bool) -> str:
    """Write a tick's label. Matplotlib's own powers of ten are formulas, which the style
    disables."""
    if as_power and value > 0:
        return "10" + str(round(np.log10(value))).translate(SUPERSCRIPTS)
    return f"{value:,.14g}"


def _legend(
    figure: Figure,
    names: list[str],
    curves: list[Curve],
    cells: list[Cell],
    numbers: dict[str, int],
) -> None:
    sizes, missing = defaultdict(set), Counter[int]()
    for curve in curves:
        sizes[curve.number].add(len(curve.costs))
    for cell in cells:
        missing[numbers[cell.method_key]] += cell.run_set.missing
    lines, texts = [Line2D([], [], **line_style(at)) for at in range(len(names))], []
    for at, name in enumerate(names):
        ends = sorted({min(sizes[at], default=0), max(sizes[at], default=0)})
        runs = " to ".join(f"{each:,}" for each in ends)
        lacking = f", {missing[at]:,} missing" if missing[at] else ""
        texts.append(f"{at + 1}: {name} ({runs} runs{lacking})")
    remarks = list(map(fill, doubts_of(cell.run_set for cell in cells)))
    if any(cell.run_set.provisional for cell in cells):
        remarks.append("provisional")
    title = "\n".join(remarks) or None
    figure.legend(lines, texts, loc="outside lower center", frameon=False, title=title)
