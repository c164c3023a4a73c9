"""The plot of `history`: how the fitness and the scores of one seed's runs improved."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..errors import InputError
from ..stats.history import COLUMNS
from .figures import line_style, require_few, styled
from .labels import of_configs, varying


def draw(steps: Sequence[dict[str, Any]], seed: int) -> Figure:
    if not steps:
        raise InputError(f"seed {seed} has no history to plot")
    runs = [(config, list(rows)) for config, rows in groupby(steps, itemgetter("config"))]
    require_few(len(runs))
    configs = [config for config, _ in runs]
    titles = of_configs(configs, varying(configs))
    scores = [name for name in steps[0] if name not in ("config", *COLUMNS)]
    with styled():
        figure = Figure((10.5 if scores else 6, 0.6 + 3 * len(runs)), layout="constrained")
        panels = figure.subplots(len(runs), 2 if scores else 1, squeeze=False)
        for row, title, (_, rows) in zip(panels, titles, runs, strict=True):
            generations = [step["generation"] for step in rows]
            for axes, names in zip(row, (["fitness"], scores), strict=False):
                for index, name in enumerate(names):
                    line = line_style(index)
                    values = [float(step[name]) for step in rows]
                    axes.step(generations, values, where="post", marker=".", label=name, **line)
                axes.set(xlabel="generation", ylabel="fitness" if axes is row[0] else "score")
                axes.set_xscale("symlog", linthresh=1, linscale=0.3)
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
                axes.yaxis.set_major_locator(MaxNLocator(integer=True))
                axes.grid(alpha=0.25)
            row[0].set_title(f"Seed {seed} {title}", loc="left")
            if scores:
                row[1].legend(frameon=False)
    return figure
