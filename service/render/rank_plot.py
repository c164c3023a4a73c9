"""Demšar's critical-difference diagram."""

from bisect import bisect_left
from collections.abc import Sequence
from textwrap import fill

from matplotlib.figure import Figure

from ..errors import InputError
from ..jobs.records import Record
from . import labels
from .figures import COLOURS, styled

MOST_METHODS = 50
BAR_STEP = 0.45
"""The distance between two bars, in rows of text."""


def draw(rows: Sequence[Record]) -> Figure:
    """Draw the rows of `rank`. A bar joins configurations that do not differ significantly."""
    if len(rows) > MOST_METHODS:
        raise InputError(
            f"the diagram shows up to {MOST_METHODS} configurations, not {len(rows):,}"
        )
    ranks, critical = [row["mean_rank"] for row in rows], rows[0]["critical_difference"]
    bars, right = _groups(ranks, critical), max(len(rows), 1 + critical)
    top, names = BAR_STEP * (len(bars) + 1) + 0.3, labels.of_methods(rows)
    with styled():
        size = 4.5 + 0.085 * max(map(len, names)), 1.1 + 0.28 * (top + len(rows) + 1)
        figure = Figure(size, layout="constrained")
        axes = figure.add_subplot()
        for at, rank in enumerate(ranks):
            axes.plot([rank, rank, 0.9], [0, top + at, top + at], color="0.25", linewidth=0.9)
        for at, (first, last) in enumerate(bars, 1):
            ends = ranks[first] - 0.02, ranks[last] + 0.02
            axes.plot(ends, [BAR_STEP * at] * 2, color=COLOURS[0], linewidth=3.5)
        bottom = top + len(rows) + 0.4
        axes.plot([1, 1 + critical], [bottom] * 2, color=COLOURS[1], marker="|", clip_on=False)
        axes.text(1 + critical / 2, bottom - 0.2, f"CD = {critical:.2f}", ha="center", va="bottom")
        texts = [f"{name}  ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)]
        axes.set_yticks([top + at for at in range(len(rows))], texts)
        axes.set_xlabel(_heading(rows[0]))
        axes.set(xlim=(0.9, right + 0.1), ylim=(bottom + 0.3, 0))
        axes.xaxis.set(ticks_position="top", label_position="top")
        axes.set_xticks(range(1, len(rows) + 1, 1 + len(rows) // 15))
        axes.tick_params(left=False)
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set(visible=True, bounds=(1, len(rows)))
    return figure


def _heading(row: Record) -> str:
    lines = [f"mean rank by {row['ranked_by']} over {row['instances']} instances"]
    if row["fitness_not_compared"]:
        lines.append("(fitness is on different scales)")
    if row["provisional"]:
        lines.append("(provisional)")
    return "\n".join([*lines, *map(fill, row["doubts"])])


def _groups(ranks: list[float], critical: float) -> list[tuple[int, int]]:
    """Find the first and last index of each longest run of ranks within the critical difference."""
    groups: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = bisect_left(ranks, rank + critical) - 1
        if last > (max(first, groups[-1][1]) if groups else first):
            groups.append((first, last))
    return groups
