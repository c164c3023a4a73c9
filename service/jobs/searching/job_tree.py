"""A search job as one tree, whether it has one instance or a million."""

from collections.abc import Sequence
from typing import Self, cast

from ...catalogue import registry
from ...contract import spans
from ...contract.problem import Search
from ...contract.spans import Span
from ...contract.tree import Find, Path, Tree
from ..instances import FetchPage, InstanceCache
from ..kinds import kind_of
from ..planning.plans import Plan, require_same_options, shown_bound
from ..spec import Spec


class JobTree:
    """The tree of a whole search job.

    In a batch, the first move of a path picks the instance, and the rest is a path in that
    instance's own tree. In any other search, the job's tree is simply the problem's tree.
    """

    def __init__(self, spec: Spec, fetch_page: FetchPage) -> None:
        self.spec = spec = kind_of(spec).tree_spec()
        kind = kind_of(spec)
        self.problem = cast(Search, registry.to_run(*spec.needs))
        require_same_options(registry.Found(self.problem), spec)
        self.instances = InstanceCache(fetch_page)
        self.has_instances = kind.has_instances
        self.root_depth = 1 if kind.has_instances else 0
        """How many moves at the start of a path lead to the root of the problem's own tree."""
        self._branches = kind.branches()
        self._loaded = False
        self._latest: tuple[Path, Tree] | None = None

    @classmethod
    def of(cls, plan: Plan) -> Self:
        return cls(plan.spec, plan.page)

    def instance(self, path: Path) -> str | None:
        return self.instances[path[0]].data if self.has_instances else None

    def is_invalid(self, path: Path) -> bool:
        return bool(self.has_instances and self.instances[path[0]].error)

    def import_kernels(self, path: Path) -> None:
        """Build a tree and drop it, so that its imports are not timed as part of the search."""
        if not (self._loaded or self.is_invalid(path)):
            self._build(path)
            self._loaded = True

    def tree(self, path: Path) -> Tree:
        """Return the problem's tree that this path leads into."""
        if not self._latest or self._latest[0] != path[: self.root_depth]:
            self._latest = path[: self.root_depth], self._build(path)
        return self._latest[1]

    @property
    def is_filling_memo(self) -> bool:
        return bool(self._latest and self._latest[1].is_filling_memo)

    def within_tree(self, path: Path) -> Path:
        """Return the same node as a path in `tree(path)`."""
        return path[self.root_depth :]

    def moves(self, path: Path) -> Sequence[int]:
        return self.tree(path).moves(self.within_tree(path)) if path else self._branches

    def bound(self, span: Span) -> list[object] | None:
        """Return a value that the span cannot beat, as in `Remainder.bound`."""
        spec, start = self.spec, span.start
        if spec.find != "best" or self.is_invalid(start):
            return None
        if self.has_instances:  # Its span may reach into the next instance.
            tops = [self.within_tree(start[: spans.common_depth(span)])]
        else:
            tops = list(spans.subtrees(self.moves, span))
        return shown_bound(
            self.problem, spec.params, self.instance(start), map(self.tree(start).bound, tops)
        )

    def _build(self, path: Path) -> Tree:
        spec = self.spec
        tree = self.problem.tree(spec.tree, spec.params, self.instance(path), cast(Find, spec.find))
        tree.deepest = spec.deepest
        if spec.no_distinct:
            tree.group = None
        return tree
