"""A tree that tests, as it goes, the hooks by which it skips work: the bound and the memo key."""

from functools import cached_property

from ...contract import clock
from ...contract.tree import Path, Request, SubtreeResult
from . import values
from .bound_tests import BoundTests
from .key_tests import KeyTests
from .rules_tree import STAY, RulesTree, Walk


class TestedTree(RulesTree):
    """The tests change no move and no count. A probe makes none, since it is timed."""

    @cached_property
    def bound_tests(self) -> BoundTests:
        return BoundTests(self)

    @cached_property
    def key_tests(self) -> KeyTests:
        return KeyTests(self)

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        began = clock.wall_seconds()
        result = super().explore(path, request)
        floor = request.floor if result.value is None else result.value
        is_one_probe = request.floor is None and result.nodes <= 1
        if self.has_bound and floor is not None and not is_one_probe:
            shown = values.from_units(floor, self.rules.sign)
            self.bound_tests.after_search(
                () if path == STAY else path, shown, clock.wall_seconds() - began
            )
        if self.remembers_counts:
            self.key_tests.after_search(clock.wall_seconds() - began)
        return result

    def review(self, path: Path, walk: Walk) -> None:
        if self.has_bound:
            self.bound_tests.judge(path, walk)
