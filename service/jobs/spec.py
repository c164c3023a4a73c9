"""What a job is to do, and the states that it goes through."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple


class State(StrEnum):
    QUEUED = "queued"
    """The job is stored. The first claim of one of its pieces makes it running."""
    RUNNING = "running"
    """The job is done once no piece is open. A user may pause or cancel it, or an error fail it."""
    PAUSED = "paused"
    """Slices that are under way still commit, but none starts until it is resumed."""
    FAILED = "failed"
    """An error in a piece has stopped the job, as a pause would. Resuming tries that piece
    again."""
    DONE = "done"
    """The tallies have been added up into result rows. Only `resume` can reopen the job."""
    CANCELLED = "cancelled"
    """The job has ended for good. Its open pieces are dropped, and its result is what was
    committed."""


ACTIVE = (State.QUEUED, State.RUNNING)
FINAL = (State.DONE, State.CANCELLED)
DEFAULT_KEEP = 1_000_000
ESTIMATE = "estimate"
"""The `find` of a job that samples its search's count. Its kind is stored as that of the count."""
IMPORTED = "imported.1"
"""The algorithm of a job whose runs were made elsewhere. Its parameters say how they were read."""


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
    """A plug-in's fingerprint. It is empty for a built-in problem, and in format 1."""
    first_moves_digest: str | None = None
    """A hash of what a plug-in's first moves meant at submission."""
    has_files: bool = False
    spot_check: dict[str, Any] | None = None
    """In a spot check, the job whose parts it recounts, and how those were drawn."""
    minimize: bool | None = None
    """Whether an experiment's lower fitness is the better. Format 1 does not say."""
    has_checker: bool = True
    instance_settings: list[str] | None = None
    """An experiment's settings that say what is solved, and not how. Format 1 does not say."""
    option_file: str | None = None
    """The hash of an exact cover's stored file, whose options its solutions give by number."""
    precision: float | None = None
    seed: int | None = None
    """The seed of an estimate's samples."""
    is_rounded: bool = False
    """Whether the input had more digits than could be kept, so that no result is exact."""
    keep_was_given: bool = False
    """Whether the user chose `keep`. Formats 1 and 2 do not say."""
    code_hash: str | None = None
    """The hash of the job's stored code. Without one, a worker needs the plug-in itself."""
    earlier_code: dict[str, str] = field(default_factory=dict)
    """The hash of each stored code from which `resume` has moved the job, by its fingerprint."""
    key_id: str | None = None
    signature: str | None = None
    source: dict[str, Any] | None = None
    """Where the submitter keeps the code: its `file`, the current `folder`, the `places` of all its
    files, whether the problem `is_alone` in its file, and whether it was given `by_name`."""
    outline: dict[str, Any] | None = None
    """What readers need to know of a plug-in without importing it: see `descriptions.outline`."""
    counted_by: str | None = None
    """The name of the statistic by which the job also counts its solutions. In a job in parts,
    the first output decides: until then it is None, and if there is no statistic it is empty."""
    is_weighted: bool = False
    """Whether the count that users get is the sum of the solutions' weights."""
    uses_key: bool = False
    """Whether the job's tree trusts a user's memo key."""
    no_distinct: bool = False
    """Whether the user has chosen to do without `distinct`. `group` is then None."""
    deepest: int | None = None
    """The limit on the tree's depth. Jobs of formats 1 and 2 have none, and must finish."""
    part_order: list[int] | None = None
    """This gives the part that each first move runs. It is None unless the job is in parts."""
    variables: list[list[Any]] | None = None
    """A `Variable` for each part of a solution, if the problem names them."""
    defaulted: dict[str, list[int]] = field(default_factory=dict)
    """For each setting that has `default` among its values, the configurations that got that."""

    @property
    def algorithm(self) -> str:
        """The versioned name of an experiment's algorithm, which is stored as its `tree`."""
        return self.tree

    @property
    def is_imported(self) -> bool:
        return self.tree == IMPORTED

    @property
    def code_needed(self) -> str:
        """The text that `CodeNeeded.parse` reads. The job's row has it in a column."""
        return f"{self.code} {self.key_id} {self.code_hash}" if self.code_hash else self.code

    @property
    def needs(self) -> tuple[str, str, str]:
        """The problem, the tree or algorithm, and the fingerprint, which together pick the code."""
        return self.problem, self.tree, self.code

    @property
    def carries_programs(self) -> bool:
        """Tell whether the stored code has programs, so that no plug-in's file alone matches it."""
        return self.runs_words or self.is_bundled or bool((self.outline or {}).get("programs"))

    @property
    def is_bundled(self) -> bool:
        """Tell whether the problem is Vuelta's, and the stored code has only the user's input."""
        return bool((self.outline or {}).get("bundled"))

    @property
    def runs_words(self) -> bool:
        """Tell whether this is a `program` job, whose command is among its parameters."""
        return bool((self.outline or {}).get("words"))

    def without_stored_code(self) -> "Spec":
        unsigned: dict[str, Any] = dict.fromkeys(["code_hash", "key_id", "signature", "source"])
        return replace(self, earlier_code={}, **unsigned)

    @property
    def keys_have_shape(self) -> bool:
        """Tell whether the job's sort keys end in the lengths of a solution's rows.

        Only a plug-in's solutions can differ in nothing but those. The keys of format 1 lack them.
        """
        return bool(self.code) and self.find is not None

    @property
    def has_default_keep(self) -> bool:
        return self.keep == DEFAULT_KEEP and not self.keep_was_given

    @property
    def goal(self) -> int | None:
        return goal_of(self.find, self.limit)


def goal_of(find: str | None, limit: int | None) -> int | None:
    """Return the count at which the search of one instance stops, if there is one."""
    return 1 if find == "first" else limit
