"""How far a job has come, from where its remainders lie and what each stretch of it costs.

Positions take sibling subtrees to be of one size, which they are not. So the positions from 0 to 1
are divided into equal bins, and each bin is weighted by what the probes that fell in it cost.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from ..records import Remainder

BINS = 256
EVEN_SHARE = 0.02
"""This share is spread over all bins, so that progress moves even where no probe found work."""
FEWEST_PROBES = 20
FEWEST_EFFECTIVE_BINS = 4
FEWEST_PARTS = 5
SLICE_ALLOWANCE_SECONDS = 5
"""A slice may have run other parts for about so long before the one that is under way."""

CostProfile = Sequence[Sequence[float]]
"""For each bin: how many probes fell in it, and the sum of their estimated CPU times."""


def is_steady(profile: CostProfile | None) -> bool:
    """Tell whether a profile has enough probes, and no one or two that outweigh the rest.

    Such probes are likely to be flukes, by which the job would seem to stand still.
    """
    probed = [(probes, cost) for probes, cost in profile or () if probes]
    if sum(probes for probes, _ in probed) < FEWEST_PROBES or not any(cost for _, cost in probed):
        return False
    highest = max(cost for _, cost in probed)
    shares = [cost / highest for _, cost in probed]
    return sum(shares) ** 2 / sum(share**2 for share in shares) >= FEWEST_EFFECTIVE_BINS


def parts_tell_the_rest(
    cpu_seconds: Sequence[float], busy_seconds: float, working: int, longest_running: float
) -> bool:
    """Tell whether the parts that are done, which took these times, are a guide to the others.

    The first to end are the short ones. Nor are they a guide if a few outweigh the rest, or if one
    under way has run for far longer than any of them.
    """
    if len(cpu_seconds) < max(FEWEST_PARTS, 2 * working) or not (total := sum(cpu_seconds)):
        return False
    longest_done = max(cpu_seconds) * busy_seconds / total
    is_even = total**2 / sum(each**2 for each in cpu_seconds) >= FEWEST_EFFECTIVE_BINS
    return is_even and longest_running <= 2 * longest_done + SLICE_ALLOWANCE_SECONDS


def share_done(left: Iterable[Remainder], profile: CostProfile | None) -> float:
    """Return the share of a job's cost that lies outside these remainders."""
    costs = _costs(profile) if profile and is_steady(profile) else [1.0]
    scale, even = (1 - EVEN_SHARE) / sum(costs), EVEN_SHARE / len(costs)
    shares = [cost * scale + even for cost in costs]
    before = [0.0, *accumulate(shares)]

    def share_before(position: float) -> float:
        index = min(int(position * len(shares)), len(shares) - 1)
        return before[index] + shares[index] * (position * len(shares) - index)

    return max(0.0, 1 - sum(share_before(each.high) - share_before(each.low) for each in left))


def _costs(profile: CostProfile) -> list[float]:
    """Return each bin's mean cost. A bin without a probe takes that of the nearest bin with one."""
    probed = [at for at, (probes, _) in enumerate(profile) if probes]
    borders = [(left + right) / 2 for left, right in pairwise(probed)]
    nearest = (profile[probed[bisect_left(borders, at)]] for at in range(len(profile)))
    return [cost / probes for probes, cost in nearest]
