"""A job's throughput, laid out for a chart. The template draws it as SVG."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ..jobs.records import Record

SHORTEST_SECONDS = 1.0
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
