"""The memo of a plain search: a dictionary that keeps to a size. `memo.py` has the rules."""

from collections import defaultdict
from sys import getsizeof
from typing import Any

from ...contract.counts import CountsBy, differing
from ...processes.memory import table_bytes
from ..marks import MEMO_KEY
from .memo import FIRST_CREDIT, MOST_MEGABYTES
from .plain_sums import integers_in

SLOT_BYTES = 130
"""What an entry takes of the dictionary, also while that is being copied to grow, and of a list."""
MEASURED_EVERY = 32
ONLY_INT = {int}

Below = tuple[int, CountsBy | None]
"""The number of solutions below a state and, if the job has weights or a statistic, their sums."""


class PlainMemo:
    def __init__(self) -> None:
        self.known: dict[Any, Below] = {}
        self.credit = defaultdict[int, int](lambda: FIRST_CREDIT)
        self.is_full = False
        self._keys_by_work = defaultdict[int, list[Any]](list)
        self._bytes, self._most_bytes = 0, table_bytes(MOST_MEGABYTES)
        self._until_measured = 1

    def remember(self, key: Any, below: Below, work: int, lists: bool) -> bool:
        """Store what `work` nodes have found below a state. Return False if its key had others."""
        if before := self.known.get(key):
            return before[0] == below[0] and not differing(before[1] or {}, below[1] or {})
        if type(key) is not int and not (
            type(key) is tuple and ONLY_INT.issuperset(map(type, key))
        ):
            integers_in(key, MEMO_KEY)
        if lists and below[0]:
            return True
        self.known[key] = below
        self._keys_by_work[work.bit_length()].append(key)
        self._until_measured -= 1
        if not self._until_measured:
            self._until_measured = MEASURED_EVERY
            self._bytes += MEASURED_EVERY * (SLOT_BYTES + _bytes_of(key) + _bytes_of(below))
            if self._bytes > self._most_bytes:
                self._forget_some()
        return True

    def _forget_some(self) -> None:
        """Forget a quarter of the entries: those that took the least work, the oldest first."""
        self.is_full, left = True, (len(self.known) + 3) // 4
        self._bytes -= self._bytes * left // len(self.known)
        for _, keys in sorted(self._keys_by_work.items()):
            forgotten = keys[:left]
            del keys[:left]
            left -= len(forgotten)
            for key in forgotten:
                del self.known[key]


def _bytes_of(value: Any) -> int:
    if value is None or (type(value) is int and -5 <= value <= 256):  # Python shares these.
        return 0
    members = value.values() if type(value) is dict else value if isinstance(value, tuple) else ()
    return getsizeof(value) + 8 + sum(map(_bytes_of, members))
