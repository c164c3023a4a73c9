"""The records that pass between workers and the store.

The fields of `Remainder`, `Tally`, `Effort` and the rows are also the names of columns. A path
here starts with its branch: a first move, or the number of an instance or a run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ..contract.counts import CountsBy, add_counts
from ..contract.spans import Path
from ..sequences import rows_of
from .results.moments import Moments
from .results.timeline import Timeline, combined, of_slice

if TYPE_CHECKING:
    from numpy.typing import NDArray

Record = dict[str, Any]
"""A job or a row as users get it: a dictionary with the keys of the JSON output."""

Strings: TypeAlias = "NDArray[Any]"
"""An array of `bytes`: NumPy's own where the solutions' integers are small, and else objects."""

DIGIT_GRID_SIDE = 9
"""A digit grid is a solution of nine rows of nine digits from 1 to 9, such as a sudoku."""


class Remainder(NamedTuple):
    """What is still to do of a piece: the span from `start` up to `end`."""

    start: Path
    end: Path
    low: float
    high: float
    """The positions of the two ends in the job, from 0 to 1, for progress."""
    bound: list[Any] | None = None
    """Under `best`, a value that the span cannot beat: in the tree's units, and as users see it."""
    checkpoint: dict[str, Any] | None = None
    """An experiment keeps here its unfinished run at `start`. A user's search keeps a hash of the
    moves that lead to `start` and to `end`."""


class Lease(NamedTuple):
    """The right to commit a piece, for as long as the piece has this token."""

    piece: int
    token: int
    job: int
    origin: Path
    """Where the piece started when it was made. Origins put a job's pieces in depth-first order."""
    remainder: Remainder
    job_token: int
    """The job's token at the claim, which tells it from any other job or revision with its id."""
    revision: int
    """The job's revision. It rises when `resume` restarts it, moves it, refines its estimate or
    repeats its failed runs."""
    failures: int
    """How often the piece has failed since its last commit, as by a crash or an expiry."""
    owner: str
    has_budget: bool
    code_needed: str


class LeaseId(NamedTuple):
    piece: int
    token: int


class WorkerId(NamedTuple):
    """The id of a worker's row, and the token by which it knows that the row is still its own."""

    id: int
    token: int


class ProcessId(NamedTuple):
    """One process of a worker."""

    worker: int
    pid: int


class SolutionRow(NamedTuple):
    instance: int
    """The number of the instance or the configuration, from 1; 0 where the job has neither."""
    seed: int
    sort_key: bytes
    class_key: bytes | None
    """A key that is the same for all solutions of one symmetry class."""
    solution: str
    """Its JSON. A digit grid's would be half of its row, so it may be stored as the empty text.
    Readers and the view `solutions` then write it from the sort key."""
    properties: str
    """The names of its properties that are true, joined by commas."""
    property_values: str | None = None
    """JSON with those of a plug-in's properties that are not Boolean. Formats 1 and 2 have none."""


class EncodedBlock(NamedTuple):
    """The rows of a block of solutions, with an array for each column."""

    instance: "NDArray[Any]"
    sort_key: Strings
    class_key: "Strings | None"
    solution: Strings
    properties: Strings
    property_values: "Strings | None"

    @property
    def is_packed(self) -> bool:
        """Whether every column is one piece of memory, with the same size for each row."""
        return all(column is None or column.dtype != object for column in self)

    def rows(self) -> list[SolutionRow]:
        classes = repeat(None) if self.class_key is None else self.class_key.tolist()
        texts = (
            repeat(None) if each is None else map(bytes.decode, each.tolist())
            for each in (self.solution, self.properties, self.property_values)
        )
        keys = self.sort_key.tolist()
        return rows_of(SolutionRow, self.instance.tolist(), repeat(0), keys, classes, *texts)


class ResultRow(NamedTuple):
    branch: int
    outcome: str
    count: int | None  # type: ignore[assignment]
    exact: bool
    nodes: int = 0
    cpu_seconds: float = 0.0
    message: str | None = None
    details: dict[str, Any] | None = None
    """Under `best`, the optimum as the problem describes it."""
    line: int | None = None
    name: str | None = None

    def of_instance(self, instance: Any) -> "ResultRow":
        return self._replace(line=instance.line, name=instance.name)


CRASHED = "its process crashed or was killed, each time that it was tried"
"""The error of a run that has ended its process."""


class RunRow(NamedTuple):
    config: int
    seed: int
    solved: bool
    false_optimum: bool
    best_fitness: float
    generations: int
    evaluations: int
    cpu_seconds: float
    best: list[Any]
    history: list[list[float]]
    checked: bool = True
    """Whether a checker judged the run. If not, `solved` says nothing."""
    exact_fitness: int | None = None
    """The best fitness, if that is a whole number which `best_fitness` rounds."""
    metrics: dict[str, Any] | None = None
    error: str | None = None
    """Why the run failed. Of its figures, only `cpu_seconds` is then known."""
    code: str | None = None
    """The fingerprint of the plug-in that made the run."""


@dataclass
class Tally:
    """What one piece has found in one branch."""

    count: int = 0
    symmetric: int = 0
    """See `SubtreeResult.symmetric`."""
    nodes: int = 0
    cpu_seconds: float = 0.0
    stored: int = 0
    value: int | None = None
    details: dict[str, Any] | None = None
    witness: SolutionRow | None = None
    """Under `first` and `best`, this piece's solution. The winner is stored when the job ends."""
    missing_images: int = 0
    """See `SubtreeResult.missing_images`."""
    moments: Moments | None = None
    """The sums of an estimate's samples."""
    weight: int | None = None
    """See `SubtreeResult.weight`."""
    counts_by: CountsBy | None = None
    """See `SubtreeResult.counts_by`."""

    def add(self, other: "Tally") -> None:
        if other.moments:
            self.moments = other.moments.plus(self.moments or Moments())
        if other.weight is not None:
            self.weight = (self.weight or 0) + other.weight
        if other.counts_by is not None:
            self.counts_by = self.counts_by or {}
            add_counts(self.counts_by, other.counts_by)
        self.missing_images += other.missing_images
        self.count += other.count
        self.symmetric += other.symmetric
        self.nodes += other.nodes
        self.cpu_seconds += other.cpu_seconds
        self.stored += other.stored
        better = other.value is not None and (self.value is None or other.value > self.value)
        if other.witness and (better or not self.witness):
            self.value, self.details, self.witness = other.value, other.details, other.witness


class StoredTally(NamedTuple):
    """A tally with its place in the job: the origin of its piece, and its branch."""

    origin: Path
    branch: int
    tally: Tally


@dataclass
class Effort:
    """What one process has done for one job.

    `status` adds up these few rows, and so need not read a batch's million result rows.
    """

    slices: int = 0
    cpu_seconds: float = 0.0
    busy_seconds: float = 0.0
    stored: int = 0
    # The rest are sums over result rows and runs. They leave out what is still only in tallies.
    finished: int = 0
    solved: int = 0
    invalid: int = 0
    inexact: int = 0
    count: int = 0
    nodes: int = 0
    failed: int = 0
    """The number of failed runs. They count as `finished` too."""

    @property
    def has_only_failures(self) -> bool:
        return 0 < self.failed == self.finished

    def add(self, other: "Effort") -> None:
        for name in (each.name for each in fields(Effort)):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def include(self, row: ResultRow) -> None:
        """Add a result row to the sums."""
        self.finished += row.outcome != "unfinished"
        self.solved += row.outcome == "solved"
        self.invalid += row.outcome == "invalid"
        self.inexact += not row.exact and row.outcome != "invalid"
        self.count += row.count or 0
        self.nodes += row.nodes


@dataclass
class TimedEffort(Effort):
    """An effort as it is stored. Format 1 has no timeline, and format 2 no versions."""

    timeline: Timeline | None = None
    versions: list[list[str]] | None = None

    def add(self, other: Effort) -> None:
        super().add(other)
        if isinstance(other, TimedEffort):
            if other.timeline:
                self.timeline = combined([each for each in (self.timeline, other.timeline) if each])
            known = self.versions or []
            self.versions = known + [each for each in other.versions or () if each not in known]


@dataclass
class SliceResult:
    """Everything that a slice commits, in one transaction or not at all."""

    remainders: list[Remainder] = field(default_factory=list)
    """The work left, if any. The first remainder stays with the piece, and others become new
    ones."""
    tallies: dict[int, Tally] = field(default_factory=dict)
    """What the slice has found in each branch."""
    rows: list[ResultRow] = field(default_factory=list)
    result_columns: list[list[Sequence[Any]]] = field(default_factory=list)
    """Further rows, for each set of instances that were solved together: a list for each field."""
    runs: list[RunRow] = field(default_factory=list)
    solutions: list[SolutionRow] = field(default_factory=list)
    packed_solutions: list[EncodedBlock] = field(default_factory=list)
    """Further solutions, in blocks that are worth a statement each."""
    effort: Effort = field(default_factory=Effort)
    versions: list[list[str]] = field(default_factory=list)
    """The name and version of each thing that ran the slice: Python, a library or a program."""
    kept: Remainder | None = None
    """The piece's span, if the slice has handed the end of it over to other processes."""

    def timed_effort(self, ended: float) -> TimedEffort:
        effort = self.effort
        nodes = effort.nodes + sum(tally.nodes for tally in self.tallies.values())
        timeline = of_slice(ended, effort.busy_seconds, nodes, effort.cpu_seconds)
        return TimedEffort(**vars(effort), timeline=timeline, versions=self.versions)
