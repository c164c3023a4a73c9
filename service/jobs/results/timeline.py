"""How much work was done when: the record from which throughput is drawn.

Each process keeps a timeline for each job, in the row of its effort, so commits share no row. Time
is cut into periods that start at multiples of their length. That length is a power of two, and
doubles whenever there would be too many, so any two timelines can be added.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

MOST_PERIODS = 64
SHORTEST_SLICE_SECONDS = 0.001


class Timeline(NamedTuple):
    """The work done in each period. Times are the database's, and the fields are stored by name."""

    began: float
    ended: float
    period: int
    nodes: list[float]
    cpu_seconds: list[float]
    """The CPU time of each period, from the one that holds `began`. `nodes` is laid out alike."""
    nodes_per_second: float
    """The speed of the latest slice."""

    def spans(self) -> Iterator[tuple[float, float, float, float]]:
        """Yield each period's start, end, nodes and CPU time. The outer two are cut to the work."""
        first = self.began // self.period * self.period
        for at, figures in enumerate(zip(self.nodes, self.cpu_seconds, strict=True)):
            start = first + at * self.period
            yield max(start, self.began), min(start + self.period, self.ended), *figures


def of_slice(ended: float, seconds: float, nodes: int, cpu_seconds: float) -> Timeline:
    """Make the timeline of one slice, whose work is taken to be spread evenly over its time."""
    seconds = max(seconds, SHORTEST_SLICE_SECONDS)
    began = ended - seconds
    period = _period(began, ended, 1)
    inner = range(int(began // period + 1) * period, int(ended // period + 1) * period, period)
    edges = zip([began, *inner], [*inner, ended], strict=True)
    shares = [(end - start) / seconds for start, end in edges]
    spread_nodes = [round(nodes * share, 3) for share in shares]
    spread_cpu = [round(cpu_seconds * share, 3) for share in shares]
    return Timeline(began, ended, period, spread_nodes, spread_cpu, round(nodes / seconds, 3))


def combined(timelines: Sequence[Timeline]) -> Timeline:
    """Add timelines up. The sum has the speed of the last."""
    began, ended = min(each.began for each in timelines), max(each.ended for each in timelines)
    period = _period(began, ended, max(each.period for each in timelines))
    first = int(began // period)
    periods = int(ended // period) - first + 1
    nodes, cpu_seconds = [0.0] * periods, [0.0] * periods
    for timeline in timelines:
        for start, _, its_nodes, its_cpu_seconds in timeline.spans():
            at = int(start // period) - first
            nodes[at] = round(nodes[at] + its_nodes, 3)
            cpu_seconds[at] = round(cpu_seconds[at] + its_cpu_seconds, 3)
    return Timeline(began, ended, period, nodes, cpu_seconds, timelines[-1].nodes_per_second)


def _period(began: float, ended: float, at_least: int) -> int:
    period = at_least
    while ended // period - began // period >= MOST_PERIODS:
        period *= 2
    return period
