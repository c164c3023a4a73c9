"""Is a user's memo key true? It is tested on random descents of the tree, from the bottom up.

A search with a memo goes below only the first state of each key, so what a key leaves out may never
vary near the leaves, where it shows. A random descent brings any state there. At each of its nodes,
the memo's counts must be those of its children and, while that is quick, of a search without it.

Descents lean to one side. A key that packs its numbers too tightly is wrong only where they are
extreme, and even choices would never get there.

Before a job is accepted, there is also a search of the whole tree with the key and without, if that
is quick, or else one from the root that rechecks every hit.
"""

import random
from itertools import chain

from ...contract import clock
from ...contract.counts import differing
from ...contract.tree import Path, Request, allow
from ...errors import WrongKeyError
from .memo import MemoUse
from .rules_tree import RulesTree, Walk

SHARE = 0.02
"""The share of a search's time that goes to these tests."""
FIRST_SECONDS = 0.03
"""Until they have had so long, the tests get as much time as the search."""
SHORTEST_TURN_SECONDS = 0.005
SMALL_SUBTREE_SECONDS = 0.001
FIRST_NODES = 16


class KeyTests:
    """The tests of one tree's key. Each raises WrongKeyError if two states of one key differ."""

    def __init__(self, tree: RulesTree) -> None:
        self._tree, self._rng = tree, random.Random()
        self._seconds_earned, self._seconds_searched = 0.0, 0.0
        self._sides = chain([(1.0, 0.0), (0.0, 0.0)], iter(self._random_side, None))

    def after_search(self, seconds: float) -> None:
        """Spend on descents the time that a search of so many seconds has earned."""
        matched = min(seconds, max(0.0, FIRST_SECONDS - self._seconds_searched))
        self._seconds_searched += seconds
        self._seconds_earned += matched + SHARE * seconds
        if self._seconds_earned >= SHORTEST_TURN_SECONDS:
            began = clock.wall_seconds()
            self._descend_for(self._seconds_earned)
            self._seconds_earned -= clock.wall_seconds() - began

    def test_for(self, seconds: float) -> bool:
        """Test the key for at most about so long, and tell whether that covered the whole tree."""
        until = clock.wall_seconds() + seconds
        if self._compare_whole_tree(clock.wall_seconds() + seconds / 16):
            return True
        self._search(MemoUse.RECHECK, clock.wall_seconds() + seconds / 4)
        self._search(MemoUse.TRUST, clock.wall_seconds() + seconds / 8)  # This fills the memo.
        self._descend_for(until - clock.wall_seconds())
        return False

    def _compare_whole_tree(self, until: float) -> bool:
        for move in range(len(self._tree.node(()).moves)):
            seconds = until - clock.wall_seconds()
            if seconds <= 0 or not (plain := self._walk((move,), MemoUse.IGNORE, seconds)):
                return False
            if not (keyed := self._walk((move,), MemoUse.TRUST, seconds)):
                return False
            self._require_same((move,), keyed, plain)
        return True

    def _search(self, memo: MemoUse, until: float) -> None:
        for move in range(len(self._tree.node(()).moves)):
            seconds = until - clock.wall_seconds()
            if seconds <= 0 or not self._walk((move,), memo, seconds):
                return

    def _descend_for(self, seconds: float) -> None:
        until = clock.wall_seconds() + seconds
        while True:
            try:
                self._test_upwards(self._random_leaf(), seconds)
            except (WrongKeyError, MemoryError):  # After the second, a memo may be half grown.
                raise
            except Exception:  # The search reports an error itself, if it ever comes this way.
                pass
            if clock.wall_seconds() >= until:
                return

    def _random_side(self) -> tuple[float, float]:
        """Draw a place among a node's moves, from 0 to 1, and the chance of straying from it."""
        return self._rng.choice([0.0, 1.0, self._rng.random()]), self._rng.choice([0.1, 0.3, 1.0])

    def _random_leaf(self) -> Path:
        path, rng, (side, straying) = Path(), self._rng, next(self._sides)
        while moves := len(self._tree.node(path).moves):
            strays = rng.random() < straying
            path += (rng.randrange(moves) if strays else round(side * (moves - 1)),)
        return path

    def _test_upwards(self, path: Path, seconds: float) -> None:
        until, is_small = clock.wall_seconds() + seconds, True
        while path and clock.wall_seconds() < until:
            if not (keyed := self._walk(path, MemoUse.RECHECK, SMALL_SUBTREE_SECONDS)):
                return
            if is_small and (plain := self._walk(path, MemoUse.IGNORE, SMALL_SUBTREE_SECONDS)):
                self._require_same(path, keyed, plain)
            else:
                is_small = False
            path = path[:-1]

    def _walk(self, path: Path, memo: MemoUse, seconds: float) -> Walk | None:
        """Search a whole subtree, or return None if that takes more than about so long."""
        nodes, until = FIRST_NODES, clock.wall_seconds() + seconds
        while (walk := self._tree.walk(path, Request(allow(nodes)), None, memo=memo)).cursor:
            if clock.wall_seconds() >= until:
                return None
            nodes *= 2
        return walk

    def _require_same(self, path: Path, keyed: Walk, plain: Walk) -> None:
        if keyed.count != plain.count or differing(keyed.sums, plain.sums):
            raise WrongKeyError(
                f"below the state {self._tree.state(path):.120}, the search gives other counts"
                " with the key than without"
            )
