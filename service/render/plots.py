"""Plots of experiments: run lengths, convergence, and the course of one run."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from ..errors import InputError
from ..problems import registry
from ..problems.contract.problem import Experiment
from ..stats.comparisons import instance_settings
from ..stats.history import COLUMNS
from ..stats.samples import Sample
from .figures import COLOURS, styled
from .tables import label, varying

POINTS = 400
MOST_HISTORIES = 2_000
"""Per curve. Quartiles of more runs than this look no different."""
DASHES = ("-", "--", "-.", ":")


def experiment(samples: Sequence[Sample], *, stacked: bool = False) -> Figure:
    curves = _curves(samples)
    longest = max(int(sample.runs["evaluations"].max()) for sample in samples)
    # Each fitness function has its own scale, but gaps to the maximum can share one axis.
    gaps = all(_maximum(sample) is not None for sample in samples)
    with styled():
        legend = 0.22 * len(curves)
        figure = Figure((6, 7 + legend) if stacked else (10.5, 4 + legend), layout="constrained")
        lengths, convergence = figure.subplots(*((2, 1) if stacked else (1, 2)))
        for index, (name, pooled) in enumerate(curves.items()):
            line = {"color": COLOURS[index], "linestyle": DASHES[index % len(DASHES)]}
            histories = _histories(pooled, gaps=gaps)
            first = min([longest, *(spent[0] for spent, _ in histories)])
            grid = np.geomspace(max(1, first), max(2, longest), POINTS)
            costs = np.sort(np.concatenate([sample.costs for sample in pooled]))
            solved = np.searchsorted(costs, grid, side="right") / len(costs)
            lengths.step(grid, solved, where="post", label=f"{name} ({len(costs):,} runs)", **line)
            _convergence(convergence, grid, histories, line)
        lengths.set(title="Run-length distribution", ylabel="runs solved", ylim=(-0.02, 1.02))
        lengths.yaxis.set_major_formatter(PercentFormatter(1))
        measure = "best fitness, below its maximum" if gaps else "best fitness"
        convergence.set(title="Convergence: median and quartiles", ylabel=measure)
        for axes in (lengths, convergence):
            axes.set(xlabel="evaluations", xscale="log")
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
            axes.grid(alpha=0.25)
        provisional = "provisional" if any(sample.provisional for sample in samples) else None
        figure.legend(loc="outside lower center", frameon=False, title=provisional)
    return figure


def history(steps: Sequence[dict[str, Any]], seed: int) -> Figure:
    runs = [(config, list(rows)) for config, rows in groupby(steps, itemgetter("config"))]
    _require_few(len(runs))
    settings = varying([config for config, _ in runs])
    scores = [name for name in steps[0] if name not in ("config", *COLUMNS)]
    with styled():
        figure = Figure((10.5 if scores else 6, 0.6 + 3 * len(runs)), layout="constrained")
        panels = figure.subplots(len(runs), 1 + bool(scores), squeeze=False)
        for row, (config, rows) in zip(panels, runs, strict=True):
            generations = [step["generation"] for step in rows]
            for axes, names in zip(row, (["fitness"], scores), strict=False):
                for index, name in enumerate(names):
                    line = {"color": COLOURS[index], "linestyle": DASHES[index % len(DASHES)]}
                    values = [step[name] for step in rows]
                    axes.step(generations, values, where="post", marker=".", label=name, **line)
                axes.set(xlabel="generation", ylabel="fitness" if axes is row[0] else "score")
                axes.set_xscale("symlog", linthresh=1, linscale=0.3)
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
                axes.yaxis.set_major_locator(MaxNLocator(integer=True))
                axes.grid(alpha=0.25)
            row[0].set_title(f"Seed {seed} {label(config, settings)}", loc="left")
            if scores:
                row[1].legend(frameon=False)
    return figure


def _curves(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    """A curve per configuration or, if those are too many, per setting over all instances."""
    settings = varying([sample.config for sample in samples])
    if len(samples) > len(COLOURS):
        settings = [name for name in settings if name not in instance_settings(samples[0])]
    mixed = len({(sample.problem, sample.algorithm) for sample in samples}) > 1
    curves = defaultdict(list)
    for sample in samples:
        algorithm = f"{sample.problem} {sample.algorithm} " if mixed else ""
        curves[algorithm + label(sample.config, settings) or sample.problem].append(sample)
    _require_few(len(curves))
    return curves


def _require_few(curves: int) -> None:
    if not curves:
        raise InputError("there is nothing to plot yet")
    if curves > len(COLOURS):
        raise InputError(f"a plot shows up to {len(COLOURS)} configurations, not {curves:,}")


def _maximum(sample: Sample) -> float | None:
    problem = registry.find(sample.problem)
    return problem.maximum(sample.config) if isinstance(problem, Experiment) else None


def _histories(pooled: Sequence[Sample], *, gaps: bool) -> list[Any]:
    """Of each run, the evaluations and the fitness at each improvement."""
    histories = []
    for sample in pooled:
        most = max(1, MOST_HISTORIES // len(pooled))
        by_seed: dict[int, Any] = {}
        for job, config in sample.sources:
            runs = islice(job.runs(["history"], config=config), most)
            by_seed |= {run["seed"]: np.array(run["history"]) for run in runs if run["history"]}
        for steps in islice(by_seed.values(), most):
            histories.append((steps[:, 1], _maximum(sample) - steps[:, 2] if gaps else steps[:, 2]))
    return histories


def _convergence(axes: Axes, grid: Any, histories: Sequence[Any], line: dict[str, Any]) -> None:
    """A run that has ended keeps its last fitness."""
    if histories:
        reached = [
            fitness[np.maximum(np.searchsorted(spent, grid, side="right") - 1, 0)]
            for spent, fitness in histories
        ]
        lower, middle, upper = np.quantile(reached, [0.25, 0.5, 0.75], axis=0)
        axes.fill_between(grid, lower, upper, color=line["color"], alpha=0.2, linewidth=0)
        axes.plot(grid, middle, **line)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
