"""How long may the solver try a subtree, before it is killed and the subtree is divided?

A killed try is wasted. So a subtree that is likely to be large gets only a glance, which is enough
to finish the many that are empty. Any other gets far longer than it is likely to need. What is
likely is judged by this process's last few tries, since each level halves a variable's values.
The limits decide only the speed: a count is the same however the tree is divided.
"""

from collections import deque

TARGET_SECONDS = 3.0
"""The largest subtrees take about so long."""
SHORTEST_GLANCE = 0.06
GLANCE_STARTS, TARGET_STARTS = 3, 40
"""A glance and the target last at least so many times as long as the solver takes to start."""
GLANCE_GROWTH = 1.08
"""Each glance that fails makes the next longer, in case the solver is slow to reach any end."""
FIRST_LIMIT_TARGETS, LAST_LIMIT_TARGETS = 1, 20
KILLED_FACTOR = 3
"""A subtree that was killed at its limit is taken to be so many times as large."""
REMEMBERED = 6


class Patience:
    def __init__(self, start_seconds: float) -> None:
        """Take the time in which the solver reads the model and gives up."""
        self._start_seconds = start_seconds
        self.glance = max(SHORTEST_GLANCE, GLANCE_STARTS * start_seconds)
        self._target = max(TARGET_SECONDS, TARGET_STARTS * start_seconds)
        self._sizes = deque[tuple[int, float]](maxlen=REMEMBERED)
        """The depth and the seconds of each recent subtree that took some work."""
        self._useful_seconds = 0.0
        self._failed_glances = 0

    def limit(self, depth: int) -> float:
        """Return the seconds for a try at this depth."""
        if self._is_likely_small(depth):
            first, last = (
                self._target * each for each in (FIRST_LIMIT_TARGETS, LAST_LIMIT_TARGETS)
            )
            return min(first + self._useful_seconds, last)
        return min(self.glance * GLANCE_GROWTH**self._failed_glances, self._target)

    def note(self, depth: int, seconds: float, *, is_complete: bool) -> None:
        if is_complete:
            self._useful_seconds += seconds
            self._failed_glances //= 2
            if seconds > self._start_seconds + self.glance / 4:
                self._sizes.append((depth, seconds - self._start_seconds))
        elif self._is_likely_small(depth):
            self._sizes.append((depth, KILLED_FACTOR * max(seconds, self._target)))
        else:
            self._failed_glances = min(self._failed_glances + 1, 100)

    def _is_likely_small(self, depth: int) -> bool:
        likely = (seconds * 2.0 ** min(at - depth, 60) for at, seconds in self._sizes)
        return bool(self._sizes) and max(likely) <= self._target
