"""The Mann–Whitney test, exact wherever that is quick, and with ties allowed for throughout.

Were both groups from one distribution, each way of dealing the pooled values into two such groups
would be equally likely. The p-value is twice the share of deals whose rank sum lies at least as far
to the same side as the observed one. Ranks are doubled here, so that those of ties are whole.

SciPy's exact method ignores ties. Its permutation method only approximates the p-value of 30 runs
against 30, and takes 20 times as long.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

MOST_ADDITIONS = 300_000_000
"""The most work for which the exact distribution is found. It takes a few tenths of a second."""
ENOUGH = 30
"""So many values outside the largest tie, and so many different ones, make the sum normal."""
DEALS = 100_000
FEW_VALUES = 100

Integers = NDArray[np.int64]


def mann_whitney(first: Any, second: Any) -> tuple[float, float]:
    """Return the two-sided p-value and the effect size.

    The effect size is Vargha and Delaney's A: the probability that a value of the first group is
    lower than one of the second, a tie counting half.
    """
    pooled = np.concatenate([first, second])
    _, places, ties = np.unique(pooled, return_inverse=True, return_counts=True)
    if len(ties) == 1:
        return 1.0, 0.5
    of_first, of_second = np.split(_ranks(ties)[places], [len(first)])
    pairs_won = (int(of_second.sum()) - len(second) * (len(second) + 1)) / 2
    smaller = min(of_first, of_second, key=len)
    size, observed, others = len(smaller), int(smaller.sum()), len(pooled) - int(ties.max())
    if others * min(others, size) ** 2 * len(pooled) <= MOST_ADDITIONS:
        sums, chances = _exact_distribution(tuple(ties.tolist()), size)
        tail = min(chances[sums <= observed].sum(), chances[sums >= observed].sum())
    elif min(size * others / len(pooled), len(ties)) >= ENOUGH:
        tail = stats.mannwhitneyu(of_first, of_second, method="asymptotic").pvalue / 2
    else:
        sums = _random_deals(ties, size)
        tail = (1 + min((sums <= observed).sum(), (sums >= observed).sum())) / (1 + DEALS)
    return min(1.0, 2 * float(tail)), pairs_won / (len(first) * len(second))


def _ranks(ties: Integers) -> Integers:
    """Return the doubled mean rank of each different value, given how often each occurs."""
    return 2 * np.cumsum(ties) - ties + 1


def _largest_and_others(ties: Integers) -> tuple[int, Integers]:
    """Return the rank of the largest tie, such as all the failures, and every other value's
    rank."""
    ranks, largest = _ranks(ties), ties.argmax()
    return int(ranks[largest]), np.repeat(np.delete(ranks, largest), np.delete(ties, largest))


@lru_cache(maxsize=8)
def _exact_distribution(ties: tuple[int, ...], size: int) -> tuple[Integers, NDArray[np.float64]]:
    """Return each rank sum that a group of this size can have, and its chance. Sums may repeat."""
    common, others = _largest_and_others(np.array(ties))
    step = int(np.gcd.reduce(others - others[0])) or 1
    offsets, most = (others - others[0]) // step, min(size, len(others))
    # ways[k, s] counts the ways to take k of the others so that their offsets add up to s.
    ways = np.zeros((most + 1, offsets[-most:].sum() + 1))
    ways[0, 0] = 1
    for seen, offset in enumerate(offsets):
        for taken in range(min(seen, most - 1), -1, -1):
            reach = min(taken * offset + 1, ways.shape[1] - offset)
            ways[taken + 1, offset : offset + reach] += ways[taken, :reach]
    counts, totals = np.nonzero(ways)
    by_count = stats.hypergeom.pmf(np.arange(most + 1), sum(ties), len(others), size) / ways.sum(1)
    sums = totals * step + counts * others[0] + (size - counts) * common
    return sums, ways[counts, totals] * by_count[counts]


def _random_deals(ties: Integers, size: int) -> Integers:
    """Return the rank sums of random deals. The seed is fixed, so that a table can be redone."""
    rng = np.random.default_rng(0)
    if len(ties) <= FEW_VALUES:
        sums: Integers = rng.multivariate_hypergeometric(ties, size, DEALS) @ _ranks(ties)
        return sums
    common, others = _largest_and_others(ties)
    counts = rng.hypergeometric(len(others), ties.max(), size, DEALS)
    dealt = [rng.choice(others, count, replace=False, shuffle=False).sum() for count in counts]
    return np.asarray(dealt + (size - counts) * common, np.int64)
