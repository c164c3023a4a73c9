"""Is a user's `bound` true? It is tested against solutions that lie below it.

A search meets only the solutions that its bound lets through, and a wrong bound hides just those
that would expose it. So a share of the time goes to looking below nodes that it prunes.
"""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from statistics import median
from typing import Any

import numpy as np

from ...contract import clock, spans
from ...contract.tree import Path, Request, allow
from ...errors import BrokenBoundError
from . import values
from .rules_tree import RulesTree, Walk

SHARE = 0.03
"""The share of a search's time that goes to *looks*: short searches below pruned nodes."""
FIRST_SECONDS = 0.02
"""The time that each process has besides its share, since a wrong bound makes a search short."""
LOOK_SECONDS = 0.002
LONGEST_DESCENT = 200
ROUNDING = 1e-10
SINGLE_ROUNDING = 1e-5
ROUNDING_AT_ZERO = 1e-12
"""Near 0, a gap under this share of a typical value is rounding, as in 0.1 + 0.2 - 0.3."""
DESCENTS_FOR_SIZE = 10


def breaks(value: Any, bound: Any, sign: int) -> bool:
    """Tell whether a value beats a bound, by more than the rounding of floats can explain."""
    if bound is None or bound != bound:
        return False
    if abs(bound) == math.inf:
        return bool(sign * bound < 0)
    excess = values.to_units(value, sign) - values.to_units(bound, sign)
    if excess <= 0 or (isinstance(value, Integral) and excess >= values.UNITS_IN_ONE):
        return excess > 0
    rounding = SINGLE_ROUNDING if np.float32 in (type(value), type(bound)) else ROUNDING
    return not math.isclose(value, bound, rel_tol=rounding)


class BoundTests:
    """The tests of one tree's bound. Each raises BrokenBoundError if a solution beats a bound."""

    def __init__(self, tree: RulesTree) -> None:
        self._tree, self._rng = tree, random.Random()
        self._seconds_earned = FIRST_SECONDS
        self._nodes_per_look = 8
        self.nodes = 0
        """The number of nodes that the looks have visited."""

    def is_broken(self, bound: Any, value: Any) -> bool:
        """Tell whether a value beats a bound, and not just by what cancelling terms leave."""
        if not breaks(value, bound, self._tree.rules.sign):
            return False
        gap = abs(value - bound)
        return bool(gap > ROUNDING_AT_ZERO or gap > ROUNDING_AT_ZERO * self._usual_size)

    @cached_property
    def _usual_size(self) -> float:
        """Return the median size of the bounds and values on some random descents, zeros apart."""
        tree, rng, sizes = self._tree, random.Random(0), list[float]()
        for _ in range(DESCENTS_FOR_SIZE):
            path: Path = ()
            with _ignoring_errors():
                while (moves := tree.node(path).moves) and len(path) < LONGEST_DESCENT:
                    node = tree.node(path := (*path, rng.randrange(len(moves))))
                    number = tree.rules.step("value")(node.state) if node.solved else node.bound
                    sizes.append(abs(float(number)))
        return median([each for each in sizes if 0 < each < math.inf] or [0.0])

    def judge(self, path: Path, walk: Walk) -> None:
        """Test the bounds above the solutions that a walk from this path has singled out."""
        tree, rules = self._tree, self._tree.rules
        for solution in (path + each for each in (walk.best, walk.suspect) if each is not None):
            value = rules.step("value")(tree.node(solution).state)
            # The search never asks for the bound of the root, nor of a leaf.
            for above in (solution[:depth] for depth in range(len(solution) - 1, 0, -1)):
                if self.is_broken(bound := tree.node(above).bound, value):
                    raise BrokenBoundError(
                        f"{BrokenBoundError.START}: it is {bound} at {tree.state(above):.80}, which"
                        f" leads to {value} at {tree.state(solution):.80}. No solution below a"
                        f" state may be {'higher' if rules.sign > 0 else 'lower'} than its bound."
                        " Mend it, and start the search again"
                    )

    def after_search(self, path: Path, floor: Any, seconds: float) -> None:
        """Spend on looks the time that a search of so many seconds has earned."""
        self._seconds_earned += SHARE * seconds
        began = clock.wall_seconds()
        self.look_around(path, floor, began + self._seconds_earned)
        self._seconds_earned -= clock.wall_seconds() - began

    def look_around(self, path: Path, floor: Any, until: float) -> None:
        """Search below random nodes that this floor prunes, which branch off from the path."""
        while clock.wall_seconds() < until:
            with _ignoring_errors():
                start = self._pruned_node(path[: self._rng.randint(0, len(path))], floor, until)
                if start:
                    # Trusting the bounds further down reaches good solutions sooner.
                    self._look(start, trusts_bound=self._rng.random() < 0.5)

    def test_for(self, seconds: float) -> bool:
        """Test the bound for so long, and tell whether that covered the whole tree."""
        began = clock.wall_seconds()
        if self._search_whole_tree(began + seconds / 2):
            return True
        self.look_around((), None, began + seconds)
        return False

    def _search_whole_tree(self, until: float) -> bool:
        tree = self._tree
        path = (0,) if tree.node(()).moves else spans.END
        with _ignoring_errors():
            while path != spans.END and clock.wall_seconds() < until:
                cursor = self._look(path, trusts_bound=False).cursor
                path = spans.following(tree.moves, path) if cursor is None else path + cursor
        return path == spans.END

    def _pruned_node(self, path: Path, floor: Any, until: float) -> Path:
        """Descend at random to a pruned node, and a little further, since a look is short."""
        tree, further = self._tree, self._rng.randrange(2 ** self._rng.randrange(6))
        is_pruned = False
        for _ in range(LONGEST_DESCENT):
            node = tree.node(path)
            if not node.moves or clock.wall_seconds() >= until:
                break
            if path and not is_pruned:
                is_pruned = floor is None or tree.rules.prunes(node.bound, floor)
            if is_pruned and (further := further - 1) < 0:
                break
            path += (self._rng.randrange(len(node.moves)),)
        return path

    def _look(self, path: Path, *, trusts_bound: bool) -> Walk:
        """Search a few nodes below a path. Looks grow until each takes about LOOK_SECONDS."""
        began, request = clock.wall_seconds(), Request(allow(self._nodes_per_look))
        walk = self._tree.walk(path, request, None, trusts_bound=trusts_bound)
        if walk.cursor is not None and clock.wall_seconds() - began < LOOK_SECONDS:
            self._nodes_per_look *= 2
        self.nodes += walk.nodes
        self.judge(path, walk)
        return walk


@contextmanager
def _ignoring_errors() -> Iterator[None]:
    """Ignore errors in a look: a search may rely on its bound to avoid states that it cannot
    take."""
    try:
        yield
    except BrokenBoundError:
        raise
    except Exception:
        pass
