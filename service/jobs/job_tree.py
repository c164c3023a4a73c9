"""A search job as one tree, whether it has one instance or a million."""

from collections.abc import Callable, Sequence
from typing import cast

from ..problems import registry
from ..problems.contract.problem import Instance, Search
from ..problems.contract.tree import Find, Tree
from .plans import Plan, branches
from .records import Kind, Path, Spec

Pages = Callable[[int], Sequence[Instance]]
"""Gives some instances, from the one with this number on."""


class InstanceCache:
    """A job's instances or configurations, fetched a page at a time."""

    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._first = 0
        self._page: Sequence[Instance] = ()

    def onward(self, number: int, most: int) -> Sequence[Instance]:
        if not 0 <= number - self._first < len(self._page):
            self._first, self._page = number, self._pages(number)
        return self._page[number - self._first : number - self._first + most]

    def __getitem__(self, number: int) -> Instance:
        return self.onward(number, 1)[0]


class JobTree:
    """In a batch, the first move picks the instance and the rest is a path in its tree."""

    def __init__(self, spec: Spec, pages: Pages) -> None:
        self.spec = spec
        self.problem = cast(Search, registry.get(spec.problem))
        self.instances = InstanceCache(pages)
        self.root_depth = int(spec.kind == Kind.INSTANCES)
        """How many moves of a path lead to the root of its tree."""
        self._branches = branches(spec)
        self._loaded = False
        self._latest: tuple[Path, Tree] | None = None

    @classmethod
    def of(cls, plan: Plan) -> "JobTree":
        return cls(plan.spec, lambda number: plan.instances[number - 1 : number])

    def data(self, path: Path) -> str | None:
        return self.instances[path[0]].data if self.root_depth else None

    def is_invalid(self, path: Path) -> bool:
        return bool(self.root_depth and self.instances[path[0]].error)

    def load(self, path: Path) -> None:
        """Import the kernels, by building a tree and dropping it, before a clock starts."""
        if not (self._loaded or self.is_invalid(path)):
            self._build(path)
            self._loaded = True

    def tree(self, path: Path) -> Tree:
        if not self._latest or self._latest[0] != path[: self.root_depth]:
            self._latest = path[: self.root_depth], self._build(path)
        return self._latest[1]

    def moves(self, path: Path) -> Sequence[int]:
        return self.tree(path).moves(path[self.root_depth :]) if path else self._branches

    def _build(self, path: Path) -> Tree:
        spec = self.spec
        return self.problem.tree(spec.tree, spec.params, self.data(path), cast(Find, spec.find))
