"""What independent samples say of their mean.

The sums are integers, so they may have any size, and the order in which samples are added makes no
difference.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from operator import add
from typing import NamedTuple, Self

FEWEST_EFFECTIVE = 5
"""With fewer effective samples, the largest ones decide the mean, and larger may be yet to come."""
MARKOV_FACTOR = 20
"""However skewed the samples, their mean is over 20 times the truth at most 5% of the time."""

Interval = list[int | None]


class Moments(NamedTuple):
    samples: int = 0
    total: int = 0
    squares: int = 0
    whole: int = 0
    """How many of the samples were exact."""
    distinct: int = 0
    """The total of the samples of the distinct count, times the number of the tree's symmetries."""

    @classmethod
    def of(cls, values: Iterable[int]) -> Self:
        listed = list(values)
        return cls(len(listed), sum(listed), sum(value**2 for value in listed))

    def plus(self, other: "Moments") -> "Moments":
        return Moments(*map(add, self, other))

    @property
    def is_exact(self) -> bool:
        return 0 < self.samples == self.whole

    @property
    def mean(self) -> int | None:
        """The rounded mean, or None if every sample was 0, which does not prove a count of 0."""
        return round(Fraction(self.total, self.samples)) if self.total or self.is_exact else None

    @property
    def effective(self) -> float:
        """The number of equal samples that would be worth as much as these."""
        return self.total**2 / self.squares if self.total else 0.0

    @property
    def error(self) -> float | None:
        """The 95% interval's reach, as the logarithm of a factor. None if none can be given."""
        if self.is_exact:
            return 0.0
        if self.effective < FEWEST_EFFECTIVE:
            return None
        standard = math.sqrt(max(0, self.samples / self.effective - 1) / (self.samples - 1))
        freedom = self.effective - 1
        students_t = 1.96 + 2.4 / freedom + 3 / freedom**2
        # Samples may all agree by chance, while three in so many would be quite different.
        return students_t * standard or 3 / self.samples

    def interval(self, more_error: float = 0.0) -> Interval | None:
        """Return the mean's 95% interval. `[low, None]` means at least, and None unknown.

        Rare large samples are more often missed than met, so with few effective ones the interval
        reaches further up than down.
        """
        if self.mean is None:
            return None
        mean = Fraction(self.total, self.samples)
        if self.error is None:
            return [math.ceil(mean / MARKOV_FACTOR), None]
        down, up = (math.hypot(self.error * each, more_error) for each in (1, self._skew))
        return [
            math.floor(mean / Fraction(math.exp(down))),
            math.ceil(mean * Fraction(math.exp(up))),
        ]

    def reach(self) -> float | None:
        """Return how far the interval's upper end is from the mean, as a share of the mean."""
        if self.error is None or self.is_exact:
            return self.error
        return math.expm1(self.error * self._skew)

    @property
    def _skew(self) -> float:
        return 1 + 2 * (1 - self.effective / self.samples) / math.sqrt(self.effective or 1)
