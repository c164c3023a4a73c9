"""How far a job has come, by where its open pieces lie and what each stretch of it costs."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from .records import Part

BINS = 256
EVEN_SHARE = 0.02
"""Spread over all bins, so that progress moves even where no probe found any work."""

Survey = Sequence[float]
"""The probed cost of each of BINS equal stretches of a job's positions."""


def share_done(left: Iterable[Part], survey: Survey | None) -> float:
    costs = survey if survey and sum(survey) else [1.0]
    scale, even = (1 - EVEN_SHARE) / sum(costs), EVEN_SHARE / len(costs)
    shares = [cost * scale + even for cost in costs]
    before = [0.0, *accumulate(shares)]

    def share_before(position: float) -> float:
        index = min(int(position * len(shares)), len(shares) - 1)
        return before[index] + shares[index] * (position * len(shares) - index)

    return max(0.0, 1 - sum(share_before(part.high) - share_before(part.low) for part in left))
