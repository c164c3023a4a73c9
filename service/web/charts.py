"""A job's throughput and its counts, laid out for charts. The template draws them as SVG."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..jobs.records import Record

SHORTEST_SECONDS = 1.0
MOST_COLUMNS = 200
ROUND_STEPS = 1, 1.5, 2, 3, 4, 5, 6, 8, 10


class Bar(NamedTuple):
    """One period's bar, measured in percent of the chart's width and height."""

    left: float
    width: float
    height: float
    period: Record


class Chart(NamedTuple):
    bars: list[Bar]
    top: float
    """The speed at the chart's upper edge."""
    began: str
    ended: str


def throughput(periods: Sequence[Record]) -> Chart | None:
    """Lay out the chart, or return None for under a second of work, or none that counts nodes."""
    fastest = max((each["nodes_per_second"] for each in periods), default=0)
    if not fastest or sum(each["seconds"] for each in periods) < SHORTEST_SECONDS:
        return None
    power = 10 ** math.floor(math.log10(fastest))
    top = next((step * power for step in ROUND_STEPS if step * power >= fastest), fastest)
    starts = [datetime.fromisoformat(each["start"]) for each in periods]
    end = starts[-1] + timedelta(seconds=periods[-1]["seconds"])
    seconds = (end - starts[0]).total_seconds()
    bars = [
        Bar(
            round(100 * (start - starts[0]).total_seconds() / seconds, 2),
            round(100 * each["seconds"] / seconds, 2),
            round(100 * each["nodes_per_second"] / top, 2),
            each,
        )
        for start, each in zip(starts, periods, strict=True)
    ]
    return Chart(bars, top, periods[0]["start"], end.isoformat())


class Column(NamedTuple):
    """One count's bar, measured in percent from the chart's upper left corner."""

    left: float
    top: float
    width: float
    height: float
    row: Record


class CountsChart(NamedTuple):
    columns: list[Column]
    top: int
    bottom: int
    zero: float
    """How far down the chart a count of 0 is. Weighted counts may lie below it."""


def counts(rows: Sequence[Record]) -> CountsChart | None:
    """Lay out counts by one integer along its axis, or return None if they would not show."""
    values, heights = [row["by"] for row in rows], [0, *(row["count"] for row in rows)]
    if len(rows) < 2 or not any(heights) or not all(isinstance(each, int) for each in values):
        return None
    step = math.gcd(*(each - values[0] for each in values))
    places = (values[-1] - values[0]) // step + 1
    if places > MOST_COLUMNS:
        return None
    top, bottom = max(heights), min(heights)

    def percent(count: int) -> float:
        return round(100 * count / (top - bottom), 2)

    columns = [
        Column(
            round(100 * ((row["by"] - values[0]) // step) / places, 2),
            percent(top - max(row["count"], 0)),
            round(100 / places, 2),
            percent(abs(row["count"])),
            row,
        )
        for row in rows
    ]
    return CountsChart(columns, top, bottom, percent(top))
