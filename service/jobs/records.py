"""The records that pass between clients, workers and the store."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, NamedTuple

Path = tuple[int, ...]
"""In a job, the first move of a path is its branch: a move, an instance or a run's number."""

BEST_KEYS = ("value", "weight", "copies", "items", "bound")
"""The keys of a result under `best`, null until they are known."""


class State(StrEnum):
    QUEUED = "queued"
    """Stored. The first claim makes it running."""
    RUNNING = "running"
    """Done once no piece is open. A user may pause or cancel it, and a piece may fail it."""
    PAUSED = "paused"
    """Slices under way commit, and none starts until it is resumed."""
    FAILED = "failed"
    """As paused, but by a piece's error. Resuming tries that piece again."""
    DONE = "done"
    """Final: the tallies have become result rows."""
    CANCELLED = "cancelled"
    """Final: its open pieces are dropped, and its result is what had been committed."""


ACTIVE = (State.QUEUED, State.RUNNING)
FINAL = (State.DONE, State.CANCELLED)


class Kind(StrEnum):
    """What a job's branches are."""

    MOVES = "moves"
    INSTANCES = "instances"
    SEEDS = "seeds"


@dataclass(frozen=True)
class Spec:
    """What a job is to do. It never changes, and with the instances it is all a worker needs."""

    problem: str
    kind: Kind
    params: dict[str, Any]
    tree: str
    branches: int
    find: str | None = None
    strategy: str | None = None
    limit: int | None = None
    keep: int | None = None
    group: int | None = None
    first_moves: list[list[Any]] = field(default_factory=list)
    """Each move with its label."""
    seeds: list[list[int]] = field(default_factory=list)
    """Ranges, both ends included."""
    impossible: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def goal(self) -> int | None:
        """The count at which the search of an instance stops."""
        return 1 if self.find == "first" else self.limit


class Remainder(NamedTuple):
    """The open work of a piece: a span, and where it lies in its job, from 0 to 1."""

    start: Path
    end: Path
    low: float
    high: float
    bound: list[Any] | None = None
    """Under `best`: a value that the span cannot beat, in the tree's units and as shown."""
    checkpoint: dict[str, Any] | None = None
    """The unfinished run at `start`."""


class Lease(NamedTuple):
    """The right to commit a piece, for as long as its epoch stays the same."""

    piece: int
    epoch: int
    job: int
    origin: Path
    """Where the piece first started. Origins put a job's pieces in depth-first order."""
    part: Remainder


class ProcessId(NamedTuple):
    """One process of a worker."""

    worker: int
    pid: int


class SolutionRow(NamedTuple):
    instance: int
    """The instance or the configuration, from 1; 0 where the job has neither."""
    seed: int
    sort_key: bytes
    class_key: bytes | None
    solution: str
    properties: str


class ResultRow(NamedTuple):
    branch: int
    outcome: str
    count: int | None  # type: ignore[assignment]
    exact: bool
    nodes: int = 0
    cpu_seconds: float = 0.0
    message: str | None = None
    details: dict[str, Any] | None = None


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


@dataclass
class Tally:
    """What one piece has found in one branch."""

    count: int = 0
    symmetric: int = 0
    nodes: int = 0
    cpu_seconds: float = 0.0
    stored: int = 0
    value: int | None = None
    details: dict[str, Any] | None = None
    witness: SolutionRow | None = None
    """Under `first` and `best`, the piece's candidate. The winner is stored at the job's end."""

    def add(self, other: "Tally") -> None:
        self.count += other.count
        self.symmetric += other.symmetric
        self.nodes += other.nodes
        self.cpu_seconds += other.cpu_seconds
        self.stored += other.stored
        better = other.value is not None and (self.value is None or other.value > self.value)
        if other.witness and (better or not self.witness):
            self.value, self.details, self.witness = other.value, other.details, other.witness


class StoredTally(NamedTuple):
    """A stored tally, with its place in the job."""

    origin: Path
    branch: int
    tally: Tally


@dataclass
class Effort:
    """What one process has done for a job. Sums of these spare `status` a million rows."""

    slices: int = 0
    cpu_seconds: float = 0.0
    busy_seconds: float = 0.0
    stored: int = 0
    # The rest adds up the result rows and runs, and so leaves out what is still in tallies.
    finished: int = 0
    solved: int = 0
    invalid: int = 0
    inexact: int = 0
    count: int = 0
    nodes: int = 0

    def add(self, other: "Effort") -> None:
        for name in (each.name for each in fields(self)):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def include(self, row: ResultRow) -> None:
        self.finished += row.outcome != "unfinished"
        self.solved += row.outcome == "solved"
        self.invalid += row.outcome == "invalid"
        self.inexact += not row.exact and row.outcome != "invalid"
        self.count += row.count or 0
        self.nodes += row.nodes


@dataclass
class SliceResult:
    """All that a slice commits, in one transaction or not at all."""

    remaining: list[Remainder] = field(default_factory=list)
    """The first stays with the piece, and the others become new pieces."""
    tallies: dict[int, Tally] = field(default_factory=dict)
    results: list[ResultRow] = field(default_factory=list)
    runs: list[RunRow] = field(default_factory=list)
    solutions: list[SolutionRow] = field(default_factory=list)
    effort: Effort = field(default_factory=Effort)


@dataclass(frozen=True)
class InstanceTotals:
    """What all pieces together have found in one instance."""

    count: int = 0
    value: int | None = None
    leftmost: Path | None = None
    """The origin of the leftmost piece with a solution."""

    def ends(self, spec: Spec, origin: Path) -> bool:
        """Whether the piece with this origin can no longer change the result."""
        if spec.find == "first":
            return self.leftmost is not None and self.leftmost < origin
        return spec.limit is not None and self.count >= spec.limit
