"""An estimate of a search's count, made of numbered samples. It has a result row for each round.

The rounds have fixed sizes, and the job ends after the first at which it is precise enough. So how
many samples it takes depends on nothing but their values. A path is a round and a sample's number.

A sample of an outside program's count is one of its parts, and none is drawn twice. So there are at
most as many samples as parts, and that many are exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ...contract.spans import Path
from ...errors import InputError
from ..records import Effort, Record, Remainder, ResultRow, StoredTally
from ..results import totals
from ..results.moments import Moments
from ..results.progress import CostProfile
from ..results.totals import JobTotals
from ..spec import Spec
from .base import JobKind, StoredRows

FIRST_ROUND = 64
DOUBLING_ROUNDS = 5
"""So many rounds double the samples. Each later one adds a quarter, so few samples are needless."""
MOST_ROUNDS = 150
PIECES_OF_PARTS = 256
"""A round of parts starts in so many pieces, since none is divided while a part runs."""
FEWEST_EFFECTIVE = 30
"""With fewer effective samples, an interval may be narrow only as it has missed the rare large
ones."""
MOST_WITHOUT_A_FIND = 2000
NOTHING_FOUND = "no sample has met a solution: there may be none, or they may just be rare"
NO_WEIGHT = "no sample has had a weight but 0: solutions may be rare, or their weights may cancel"
TOO_UNEVEN = "a few samples outweigh all the others, so larger ones may be yet to come"


def samples_before(round: int) -> int:
    """Return how many samples all the rounds before this one have."""
    samples = 0
    for earlier in range(1, round):
        samples = max(FIRST_ROUND, 2 * samples if earlier <= DOUBLING_ROUNDS else samples * 5 // 4)
    return samples


def split_samples(start: Path, end: Path, most: int) -> list[Remainder]:
    """Divide the samples of one round, from `start` up to `end`, among at most so many pieces."""
    (round, first), size = start, end[1] - start[1]
    cuts = sorted({(round, first + size * at // most) for at in range(most)})
    return [Remainder(*ends, 0.0, 0.0) for ends in pairwise([*cuts, end])]


class BySample(JobKind):
    audit_checks = ("rounds", "tallies")
    paths_are_moves = False
    can_be_recounted = False
    works_in_rounds = True
    branch_noun = "round"

    def tree_spec(self) -> Spec:
        return replace(self.spec, find="count")

    def branches(self) -> Sequence[int]:
        return range(1, MOST_ROUNDS)

    def more_work(self, tallies: Sequence[StoredTally]) -> list[Remainder]:
        if self.spec.impossible or self._is_enough(self._marked(_moments(tallies))):
            return []
        round = 1 + max((each.branch for each in tallies), default=0)
        start, end = ((each, self.samples_before(each)) for each in (round, round + 1))
        return split_samples(
            start, end, PIECES_OF_PARTS if self.spec.part_order else self.first_pieces
        )

    def samples_before(self, round: int) -> int:
        samples = samples_before(round)
        return min(samples, len(self.spec.part_order)) if self.spec.part_order else samples

    def add_up(
        self, tallies: Sequence[StoredTally], left: Sequence[Remainder], effort: Effort
    ) -> JobTotals:
        spec, rows, so_far = self.spec, [], Moments()
        for round, of_round in sorted(totals.by_branch(tallies).items()):
            so_far, tally = self._marked(so_far.plus(_moments(of_round))), totals.sum_of(of_round)
            outcome = "solved" if so_far.samples == self.samples_before(round + 1) else "unfinished"
            row = ResultRow(round, outcome, None, False, tally.nodes, tally.cpu_seconds)
            rows.append(row._replace(details=self._figures(so_far)))
        result = totals.job_result(None, False, 0) | self._figures(so_far)
        result |= {
            "precision": spec.precision,
            "seed": spec.seed,
            "samples_needed": self._needed(so_far),
        }
        if spec.is_weighted:
            result["weighted"] = True
        if spec.impossible:
            result |= {"estimate": 0, "estimate_interval": [0, 0], "message": spec.impossible}
        elif so_far.samples and so_far.error is None:
            nothing = NO_WEIGHT if spec.is_weighted else NOTHING_FOUND
            result["message"] = TOO_UNEVEN if so_far.total else nothing
        return JobTotals(result, sum(row.nodes for row in rows), rows)

    def share_done(
        self, result: Record, left: Sequence[Remainder], profile: CostProfile | None
    ) -> tuple[float, bool]:
        needed = result["samples_needed"]
        return (result["samples"] / needed, True) if needed else (0.0, False)

    def label(self, branch: int) -> str:
        return f"round {branch}"

    def results(self, stored: StoredRows, offset: int) -> Iterator[Record]:
        for row in stored.result_rows(offset):
            cost = {"nodes": row.nodes, "cpu_seconds": round(row.cpu_seconds, 6)}
            yield {"branch": self.label(row.branch), **(row.details or {}), **cost}

    def require_tree(self, advice: str) -> None:
        raise InputError("--find estimate goes with `run` and `submit`")

    def _marked(self, moments: Moments) -> Moments:
        """Mark the samples as exact if they are of all of a program's parts."""
        has_all = moments.samples == len(self.spec.part_order or ())
        return moments._replace(whole=moments.samples) if has_all else moments

    def _figures(self, moments: Moments) -> Record:
        group, mean = self.spec.group, moments.mean
        distinct = moments._replace(total=moments.distinct, samples=moments.samples * (group or 1))
        return {
            "estimate": mean,
            "estimate_interval": moments.interval(),
            "distinct_estimate": (distinct.mean or 0) if group and mean is not None else None,
            "samples": moments.samples,
        }

    def _is_enough(self, moments: Moments) -> bool:
        if self.spec.part_order and moments.is_exact:
            return True
        if not moments.total:
            return moments.is_exact or moments.samples >= MOST_WITHOUT_A_FIND
        reach, is_steady = moments.reach(), moments.effective >= FEWEST_EFFECTIVE
        return is_steady and reach is not None and reach <= (self.spec.precision or 0)

    def _needed(self, moments: Moments) -> int | None:
        """Return the number of samples after which the job seems likely to stop, if that can be
        told."""
        if (reach := moments.reach()) is None or not self.spec.precision:
            return None
        steady = FEWEST_EFFECTIVE / (moments.effective or FEWEST_EFFECTIVE)
        least = moments.samples * max(1.0, steady, (reach / self.spec.precision) ** 2)
        ends = list(map(self.samples_before, self.branches()))
        return next(
            (each for each in ends if each >= least), ends[-1] if self.spec.part_order else None
        )


def _moments(tallies: Sequence[StoredTally]) -> Moments:
    return totals.sum_of(tallies).moments or Moments()
