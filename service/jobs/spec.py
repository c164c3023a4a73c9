"""What a job is to do, and the states that it goes through."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple


class State(StrEnum):
    QUEUED = "queued"
    """Stored. The first claim of one of its pieces makes it running."""
    RUNNING = "running"
    """It is done once no piece is open. A user may pause or cancel it, and an error may fail it."""
    PAUSED = "paused"
    """Slices that are under way still commit, but none starts until it is resumed."""
    FAILED = "failed"
    """Like paused, but caused by an error in a piece. Resuming tries that piece again."""
    DONE = "done"
    """Its tallies have been added up into result rows. It is final, but for `resume --failed`."""
    CANCELLED = "cancelled"
    """Final. Its open pieces are dropped, and its result is what had been committed."""


ACTIVE = (State.QUEUED, State.RUNNING)
FINAL = (State.DONE, State.CANCELLED)
DEFAULT_KEEP = 1_000_000
ESTIMATE = "estimate"
"""The `find` of a job that samples its search's count. Its kind is stored as that of the count."""


class KindName(StrEnum):
    """How a job's kind is stored. Each kind has its class in `kinds/`."""

    MOVES = "moves"
    INSTANCES = "instances"
    SEEDS = "seeds"


class CodeNeeded(NamedTuple):
    """What tells a worker, without reading a job, whether it can run the job's code."""

    fingerprint: str = ""
    key_id: str = ""
    code_hash: str = ""

    @classmethod
    def parse(cls, text: str) -> "CodeNeeded":
        return cls(*text.split(" ", 2))

    def names_key(self, key_id: str | None) -> bool:
        """Tell whether the job claims to be signed with this key. That verifies nothing."""
        return bool(self.key_id) and self.key_id == key_id


@dataclass(frozen=True)
class Spec:
    """What a job is to do. With the instances and input files it is all a worker needs.

    It changes only when `resume` restarts the job, moves it to other code or refines its estimate.

    The fields are stored by name, so none can be renamed, and a new one needs a default.
    """

    problem: str
    kind: KindName
    params: dict[str, Any]
    tree: str
    """The versioned name of the search's tree, or of the experiment's algorithm."""
    branches: int
    """How many first moves, instances or runs there are."""
    find: str | None = None
    strategy: str | None = None
    limit: int | None = None
    keep: int | None = None
    group: int | None = None
    """The number of symmetries, where the tree can count solutions up to symmetry."""
    first_moves: list[list[Any]] = field(default_factory=list)
    """Each first move with its label."""
    seeds: list[list[int]] = field(default_factory=list)
    """Ranges of seeds, both ends included."""
    impossible: str | None = None
    """Why no solution exists, if that was known without a search."""
    notes: list[str] = field(default_factory=list)
    optimum_keys: list[str] | None = None
    """Under `best`, the problem's keys for an optimum, so that `status` need not import it."""
    code: str = ""
    """A plug-in's fingerprint. It is empty for a built-in problem, and in the jobs of release 1."""
    first_moves_digest: str | None = None
    """What a plug-in's first moves meant at submission."""
    has_files: bool = False
    spot_check: dict[str, Any] | None = None
    """If it only recounts parts of another job: which, and how they were drawn."""
    minimize: bool | None = None
    """Whether an experiment's lower fitness is the better. Release 1 did not say."""
    has_checker: bool = True
    instance_settings: list[str] | None = None
    """Those of an experiment that say what is solved, and not how. Release 1 did not say."""
    option_file: str | None = None
    """Of an exact cover, the digest of the stored file whose options its solutions number."""
    precision: float | None = None
    seed: int | None = None
    """Of an estimate."""
    is_rounded: bool = False
    """Whether the input had more digits than could be kept, so that no result is exact."""
    keep_was_given: bool = False
    """Whether the user chose `keep`. Earlier releases did not say."""
    code_hash: str | None = None
    """The hash of the job's stored code. Without one, a worker needs the plug-in itself."""
    earlier_code: dict[str, str] = field(default_factory=dict)
    """By fingerprint, the hash of each stored code from which `resume` has moved it."""
    key_id: str | None = None
    signature: str | None = None
    source: dict[str, Any] | None = None
    """Where the submitter keeps the code: its `file`, the current `folder`, the `places` of all its
    files, whether the problem `is_alone` in its file, and whether it was given `by_name`."""
    outline: dict[str, Any] | None = None
    """What readers need to know of a plug-in without importing it: see `descriptions.outline`."""

    @property
    def algorithm(self) -> str:
        """The versioned name of an experiment's algorithm, which is stored as its `tree`."""
        return self.tree

    @property
    def code_needed(self) -> str:
        return f"{self.code} {self.key_id} {self.code_hash}" if self.code_hash else self.code

    @property
    def needs(self) -> tuple[str, str, str]:
        """What tells the code that can run it."""
        return self.problem, self.tree, self.code

    @property
    def carries_programs(self) -> bool:
        """They count in its fingerprint, which no plug-in's file alone can then match."""
        return bool((self.outline or {}).get("programs"))

    def without_stored_code(self) -> "Spec":
        unsigned: dict[str, Any] = dict.fromkeys(["code_hash", "key_id", "signature", "source"])
        return replace(self, earlier_code={}, **unsigned)

    @property
    def keys_have_shape(self) -> bool:
        """Only a plug-in's solutions can differ in nothing but the lengths of their rows. Release 1
        left those out of the sort key, so its jobs still do."""
        return bool(self.code) and self.find is not None

    @property
    def has_default_keep(self) -> bool:
        return self.keep == DEFAULT_KEEP and not self.keep_was_given

    @property
    def goal(self) -> int | None:
        return goal_of(self.find, self.limit)


def goal_of(find: str | None, limit: int | None) -> int | None:
    """The count at which the search of one instance stops, if there is one."""
    return 1 if find == "first" else limit
