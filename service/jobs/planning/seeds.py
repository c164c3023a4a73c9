"""Sets of seeds, kept as ranges so that ten million cost no more than one."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import itemgetter

from ...errors import InputError
from ...inputs.ranges import numbers_in, parts_of

LARGEST_SEED = 2**63 - 1


class Seeds:
    """A set of seeds in ascending order, which also numbers an experiment's runs."""

    def __init__(self, ranges: Iterable[Sequence[int]]) -> None:
        self.ranges: list[list[int]] = []
        for first, last in sorted(map(tuple, ranges)):
            if self.ranges and first <= self.ranges[-1][1] + 1:
                self.ranges[-1][1] = max(last, self.ranges[-1][1])
            else:
                self.ranges.append([first, last])
        self._before = [0, *accumulate(last - first + 1 for first, last in self.ranges)]
        self.size = self._before[-1]

    @classmethod
    def parse(cls, given: str | int | Iterable[int]) -> "Seeds":
        """Read seeds from a text such as `1-100`, `7` or `1-5,9`, or from integers."""
        if isinstance(given, range) and given and given.step == 1:
            given = f"{given[0]}-{given[-1]}"
        text = str(given) if isinstance(given, str | int) else ",".join(map(str, given))
        return cls(_range(part) for part in parts_of(text))

    def __str__(self) -> str:
        return ",".join(f"{a}-{b}" if a < b else str(a) for a, b in self.ranges)

    def locate_run(self, number: int) -> tuple[int, int]:
        """Return the configuration and the seed of a run. Runs and configurations count from 1."""
        config, index = divmod(number - 1, self.size)
        within = bisect_right(self._before, index) - 1
        return config + 1, self.ranges[within][0] + index - self._before[within]

    def number_of_run(self, config: int, seed: int) -> int:
        """Return the number of the run with this configuration and seed."""
        within = bisect_right(self.ranges, seed, key=itemgetter(0)) - 1
        return (config - 1) * self.size + self._before[within] + seed - self.ranges[within][0] + 1


def _range(text: str) -> tuple[int, int]:
    if (seeds := numbers_in(text)) is None:
        raise InputError(f"{text!r:.60} is not a seed or a range: write 7, 1-100 or 1-5,9")
    if seeds[0] < 0:
        raise InputError(f"{text!r} is not a seed or a range of them: seeds start at 0")
    if seeds[-1] > LARGEST_SEED:
        raise InputError(f"the seed {seeds[-1]} is over the limit of 2^63 - 1")
    return seeds[0], seeds[-1]
