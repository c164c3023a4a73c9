"""How far a job has come, by where its open pieces lie and what each stretch of it costs."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from .records import Remainder

BINS = 256
EVEN_SHARE = 0.02
"""Spread over all bins, so that progress moves even where no probe found any work."""

CostProfile = Sequence[Sequence[float]]
"""For each of BINS equal stretches of a job's positions: its probes, and the sum of their costs."""


def share_done(left: Iterable[Remainder], survey: CostProfile | None) -> float:
    costs = _costs(survey) if survey and any(cost for _, cost in survey) else [1.0]
    scale, even = (1 - EVEN_SHARE) / sum(costs), EVEN_SHARE / len(costs)
    shares = [cost * scale + even for cost in costs]
    before = [0.0, *accumulate(shares)]

    def share_before(position: float) -> float:
        index = min(int(position * len(shares)), len(shares) - 1)
        return before[index] + shares[index] * (position * len(shares) - index)

    return max(0.0, 1 - sum(share_before(part.high) - share_before(part.low) for part in left))


def _costs(survey: CostProfile) -> list[float]:
    """Each bin's mean cost. One without a probe takes that of the nearest with one."""
    probed = [at for at, (probes, _) in enumerate(survey) if probes]
    borders = [(left + right) / 2 for left, right in pairwise(probed)]
    nearest = (survey[probed[bisect_left(borders, at)]] for at in range(len(survey)))
    return [cost / probes for probes, cost in nearest]
