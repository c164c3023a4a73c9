"""The interface of a kind of job. The defaults are those of a search."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from ..instances import InstanceCache
from ..records import Effort, Record, Remainder, ResultRow, StoredTally
from ..results.progress import CostProfile, is_steady, share_done
from ..results.totals import JobTotals
from ..spec import Spec

if TYPE_CHECKING:
    from ...algorithms.exact_cover.dlx_file import DlxFile


class StoredRows(Protocol):
    """A reader of one job's rows, in order. The store's `StoredJob` is one."""

    @property
    def option_file(self) -> "DlxFile | None": ...

    def result_rows(self, offset: int = 0) -> Iterator[ResultRow]: ...

    def runs(self, *, offset: int = 0) -> Iterator[Record]: ...

    def instance_cache(self) -> InstanceCache: ...

    def instances(self) -> Iterator[Any]:
        """Yield the instances, each with its `data`, `line`, `name` and `error`."""


class Context(NamedTuple):
    """What a solution is a solution of: the arguments of a problem's `check` and `picture`."""

    params: dict[str, Any]
    instance: str | None


class JobKind(ABC):
    seeded: ClassVar[bool] = False
    """Whether the job is an experiment, with runs in place of a tree."""
    first_pieces: ClassVar[int] = 4
    """How many pieces a job starts with, at most. Workers divide them further when they need to."""
    has_instances: ClassVar[bool] = False
    """Whether each branch is an instance, with a tree of its own."""
    solution_columns: ClassVar[tuple[str, ...]] = ()
    """The numbers that are shown beside each solution, and that `--where` can ask for."""
    audit_checks: ClassVar[tuple[str, ...]] = (
        "coverage",
        "solutions",
        "branches",
        "tallies",
        "published",
    )
    """The checks that `verify` makes of every job of this kind, in order."""
    same_rows_by_any_tree: ClassVar[bool] = True
    """Whether a recount by another tree can be compared row by row, or only in total."""
    paths_are_moves: ClassVar[bool] = True
    """Whether the ends of a piece's span are paths in the problem's tree."""
    can_be_recounted: ClassVar[bool] = True
    """Whether a second count, of the whole job or of some parts, must give the same figures."""
    works_in_rounds: ClassVar[bool] = False
    """Whether all the job's pieces come from `more_work`, until it has reached its precision."""
    branch_noun: ClassVar[str]
    work_noun: ClassVar[str] = "node"
    results_heading: ClassVar[str | None] = None
    """The title of the table of results in a report. With None, a report has no such table."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    def branches(self) -> Sequence[int]:
        """Return the first moves of the job's paths."""
        return range(1, self.spec.branches + 1)

    def checks(self) -> tuple[str, ...]:
        """Name the checks that `verify` makes of this job, in order."""
        return self.audit_checks

    def instance_of(self, branch: int) -> int | None:
        """Return the instance that a branch stands for, or None if branches are not instances."""
        return None

    def unknown_figures(self) -> tuple[str, ...]:
        """Name the columns of the job's runs that hold no true value."""
        return ()

    def tree_spec(self) -> Spec:
        """Return the spec of the search whose tree the job walks."""
        return self.spec

    def stores_solutions(self) -> bool:
        return self.tree_spec().find != "count"

    def is_one_tree(self) -> bool:
        """Tell whether all the work lies in one tree, whose cost can then be probed."""
        return False

    @abstractmethod
    def add_up(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
    ) -> JobTotals:
        """Work out the job's result so far. `left` is the open work, or what a cancel dropped."""

    def more_work(self, tallies: Sequence[StoredTally]) -> list[Remainder]:
        """Return new pieces for a job that has no open one. With none, the job is done."""
        return []

    def share_done(
        self, result: Record, left: Sequence[Remainder], profile: CostProfile | None
    ) -> tuple[float, bool]:
        """Return the share of the job that is done, and whether that can tell the time left."""
        if not self.is_one_tree():
            return share_done(left, None), True
        return share_done(left, profile), is_steady(profile)

    def label(self, branch: int) -> Any:
        """Return what users call the branch whose result row has this number."""
        return branch

    def place(self, path: Sequence[int]) -> str:
        """Say where some work began, for a message."""
        return f"from {list(path)}"

    def fill_in_result(self, result: Record) -> Record:
        """Add to a stored final result the keys that format 1 lacks."""
        return result

    def excess(self, stored: int) -> int:
        """Return how many of the solutions stored for one branch are past its own limit."""
        return 0

    @abstractmethod
    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        """Yield a row for each branch, as `vuelta results` shows it."""

    def context(self, instances: InstanceCache, number: int) -> Context:
        """Return the context of the solutions that are stored under this instance number."""
        return Context(self.spec.params, None)

    def filter_contexts(self, stored: StoredRows) -> Iterator[Context]:
        """Yield the contexts in which to look up a name in `--where`. One that knows it is
        enough."""
        yield Context(self.spec.params, None)

    def caption(self, instances: InstanceCache, solution: Record) -> str:
        """Return words that tell a solution's picture from those of other instances or runs."""
        return ""

    def require_tree(self, advice: str) -> None:
        """Refuse a job that has no tree, saying what to do instead."""
        return

    def unknown_optimum(self) -> Record:
        """Return the problem's keys for an optimum, each null, or no keys unless it finds
        `best`."""
        if self.spec.find != "best":
            return {}
        if self.spec.optimum_keys is not None:
            return dict.fromkeys(self.spec.optimum_keys)
        from ...catalogue import registry  # Format 1 has no keys, and no plug-in under `best`.

        return dict.fromkeys(getattr(registry.built_in(self.spec.problem), "optimum_keys", ()))


def common_keys(row: ResultRow) -> Record:
    """Return the keys that a search's result rows have, whatever its kind."""
    cpu_seconds = round(row.cpu_seconds, 6)
    return {"count": row.count, "exact": row.exact, "nodes": row.nodes, "cpu_seconds": cpu_seconds}
