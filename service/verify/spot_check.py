"""The spot check, `verify --sample`: recounting some parts of a job on other workers."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from ..contract.spans import END, Path, position
from ..errors import InputError
from ..jobs.planning.plans import Plan
from ..jobs.planning.spot_checks import PlannedPiece
from ..jobs.records import Remainder, Tally
from ..jobs.results.exactness import has_searched_everything
from ..jobs.spec import Spec, State
from ..store.audit import spot_checks
from ..store.jobs import job_rows, listing
from ..store.jobs.status import status
from ..store.results.result_rows import StoredJob
from ..stored_code import access
from . import rechecking
from .checks import Check, count_differences, differences, passed, verdict
from .parts import Part, choose, least_chance, nodes_above_end, parts_of, spans_of, workers_of

FAULTY_SHARES = 0.01, 0.1
"""The row gives the chance of catching a fault in one part, and in these shares of them."""
WORKERS_SHOWN = 5


def parse_share(given: float | str) -> float:
    text = str(given).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 < share <= 1:
        raise InputError(f"a sample is a share above 0 and up to 1, as 0.1 or 10%, not {text}")
    return share


def obstacle(job: StoredJob) -> str | None:
    """Say why the job's parts cannot be recounted, or return None if they can."""
    spec, instead = job.spec, ": --recount checks the whole"
    if not job.kind.can_be_recounted:
        return "this kind of job has no subtotals that a second count must repeat"
    is_whole = spec.find != "best" and has_searched_everything(status(job.database, job.id))
    if not (is_whole or job.kind.has_instances or job.kind.seeded):
        return f"the search pruned or stopped early, so its subtotals may vary{instead}"
    if job.history.is_mixed(spec.code):
        return f"its code changed along the way, so its parts may no longer be the same{instead}"
    return None


class SpotCheck:
    """A choice of a job's parts, which plans their recount and compares it with the job.

    The same job, share and seed always give the same parts.
    """

    def __init__(self, job: StoredJob, share: float, seed: int) -> None:
        self.job, self.seed = job, seed
        self._problem, self._instances = access.own(job), job.instance_cache()
        self._known_moves: dict[Path, Sequence[int]] = {}
        self._pieces = spot_checks.counted_pieces(job.database, job.id)
        self.parts = parts_of(job, self._pieces)
        self.chosen = choose(self.parts, share, seed) if self.parts else []
        self.cpu_seconds = sum(part.cpu_seconds for part in self.chosen)
        self.name = f"sample of job {job.id}"
        revision = job_rows.read(job.database, job.id).revision
        self._identity = {"job": job.id, "revision": revision, "share": share, "seed": seed}

    def __str__(self) -> str:
        total = sum(part.cpu_seconds for part in self.parts)
        share = self.cpu_seconds / total if total else len(self.chosen) / len(self.parts)
        which = f"{len(self.chosen):,} of {len(self.parts):,} parts"
        return f"{which} ({100 * share:.3g}% of the CPU time, seed {self.seed})"

    def unfinished_job(self) -> int | None:
        """Find the job of an interrupted spot check with the same share and seed."""
        database = self.job.database
        for state in (State.PAUSED, State.RUNNING, State.QUEUED):
            for job_id in listing.latest(database, listing.JobFilter(state=state, name=self.name)):
                if self.has_planned(job_rows.spec(database, job_id)):
                    return job_id
        return None

    def has_planned(self, spec: Spec) -> bool:
        """Tell whether this is the spec of this very spot check's job."""
        return self._identity.items() <= (spec.spot_check or {}).items()

    def plan(self) -> Plan:
        whole, pieces = self.job.plan(), list(self._planned_pieces())
        width = sum(each.remainder.high - each.remainder.low for each in pieces)
        spec = replace(
            whole.spec,
            keep=0 if whole.spec.find == "all" else None,
            notes=[f"It is not the whole: it recounts {self} of job {self.job.id}."],
            spot_check=self._identity | {"width": width},
        )
        return access.with_own_code(self.job, whole._replace(spec=spec, pieces=pieces))

    def parts_with_no_other_worker(self) -> int:
        """Count the chosen parts from which every live worker is barred, if any is alive."""
        able = self._hosts_of_able.keys()
        return sum(able <= self._barred(part) for part in self.chosen) if able else 0

    def compare(self, recount: StoredJob) -> Check:
        state = job_rows.state(recount.database, recount.id)
        if state != State.DONE:
            return verdict("sample", [f"job {recount.id}, which recounts {self}, is {state}"], "")
        pieces = spot_checks.counted_pieces(recount.database, recount.id)
        faults = (
            f"{fault} as in job {recount.id} ({_named(workers_of(part, self._pieces))} first,"
            f" then {_named(workers_of(part, pieces))})"
            for part, fault in (*self._wrong_tallies(recount), *self._wrong_rows(recount))
        )
        again = [workers_of(part, pieces) for part in self.chosen]
        fine = (
            f"job {recount.id} gives the same in {self}, {self._where(again)}. {self._chances()}."
            " It ran the same code, so it cannot show an error that this makes every time"
        )
        check = verdict("sample", faults, fine)
        if not passed([check]):
            check["detail"] = f"in {self}: {check['detail']}"
        return check

    @cached_property
    def _hosts_of_able(self) -> dict[int, str]:
        return spot_checks.hosts_of_able_workers(self.job.database, self.job.spec)

    @cached_property
    def _hosts_that_counted(self) -> dict[int, str]:
        everyone = set[int]().union(*(each.workers for each in self._pieces))
        return spot_checks.hosts(self.job.database, everyone)

    def _barred(self, part: Part) -> frozenset[int]:
        """Return the workers that may not recount a part.

        They are those that counted it and, if a further host can take it, the others on their
        hosts.
        """
        own = workers_of(part, self._pieces)
        hosts = set(map(self._hosts_that_counted.get, own))
        neighbours = {worker for worker, host in self._hosts_of_able.items() if host in hosts}
        return own | neighbours if len(neighbours) < len(self._hosts_of_able) else own

    def _planned_pieces(self) -> Iterator[PlannedPiece]:
        """Yield pieces for the chosen parts, and gaps for the rest of the job."""
        reached: Path = (self.job.kind.branches()[0],)
        for part in self.chosen:
            barred = self._barred(part)
            for span in spans_of(part, self._moves):
                if reached < span.start:
                    yield PlannedPiece(Remainder(reached, span.start, 0, 0), is_gap=True)
                low, high = map(self._position, span)
                yield PlannedPiece(Remainder(span.start, span.end, low, high), barred)
                reached = span.end
        if reached < END:
            yield PlannedPiece(Remainder(reached, END, 0, 0), is_gap=True)

    def _position(self, path: Path) -> float:
        return position(self._moves, path)

    def _moves(self, path: Path) -> Sequence[int]:
        if not path:
            return self.job.kind.branches()
        if path not in self._known_moves:
            self._known_moves[path] = self._problem.call(rechecking.moves, *self._place(path))
        return self._known_moves[path]

    def _place(self, path: Path) -> tuple[Spec, str | None, Path]:
        """Return the spec and instance of the tree that a path leads into, and the path in it."""
        if not self.job.kind.has_instances:
            return self.job.spec, None, path
        return self.job.spec, self._instances[path[0]].data, path[1:]

    def _part_at(self, path: Path) -> int | None:
        """Return the index of the chosen part that holds this node, if any does."""
        at = bisect_right(self.chosen, path, key=attrgetter("start")) - 1
        return at if at >= 0 and path < self.chosen[at].end else None

    def _wrong_tallies(self, recount: StoredJob) -> Iterator[tuple[Part, str]]:
        again = {at: Tally() for at, part in enumerate(self.chosen) if part.tally}
        for each in spot_checks.tallies_of(recount.database, recount.id):
            if (at := self._part_at(max(each.origin, (each.branch,)))) in again:
                again[at].add(each.tally)
        for at, tally in again.items():
            part = self.chosen[at]
            assert part.tally
            for path in nodes_above_end(part):
                tally.add(self._problem.call(rechecking.tally_of_node, *self._place(path)))
            expected = {"count": tally.count}
            if self.job.spec.group:
                expected["symmetric"] = tally.symmetric
            if part.tally.weight is not None:
                expected["weight"] = tally.weight or 0
            faults = differences(vars(part.tally), expected)
            faults += count_differences(part.tally.counts_by or {}, tally.counts_by or {})
            yield from ((part, f"{self.job.kind.place(part.start)}: {fault}") for fault in faults)

    def _wrong_rows(self, recount: StoredJob) -> Iterator[tuple[Part, str]]:
        if all(part.tally for part in self.chosen):
            return
        others = spot_checks.subtotals(recount)
        other = next(others, None)
        for row in spot_checks.subtotals(self.job):
            if (at := self._part_at((row.branch,))) is None or self.chosen[at].tally:
                continue
            while other and other.branch < row.branch:
                other = next(others, None)
            faults = ["it has a result, not a failure"]
            if other and other.branch == row.branch and other.figures:
                faults = differences(row.figures or {}, other.figures)
            for fault in faults:
                yield self.chosen[at], f"{self.job.kind.branch_noun} {row.branch}: {fault}"

    def _where(self, again: list[frozenset[int]]) -> str:
        """Say how far the workers of the second count were others than those of the first."""
        hosts = self._hosts_that_counted | spot_checks.hosts(
            self.job.database, set[int]().union(*again)
        )
        same_worker = same_host = 0
        for part, second in zip(self.chosen, again, strict=True):
            first = workers_of(part, self._pieces)
            if first & second:
                same_worker += 1
            if set(map(hosts.get, first)) & set(map(hosts.get, second)):
                same_host += 1
        if not same_host:
            return "on other hosts"
        how_many = "all" if same_host == len(again) else f"{same_host:,}"
        by = f"{same_worker:,} by the same worker and" if same_worker else "by other workers but"
        return f"{by} {how_many} on a host that counted them before, whose own faults may recur"

    def _chances(self) -> str:
        """Say how likely it was that a fault would be caught."""
        parts, chosen = len(self.parts), len(self.chosen)
        if chosen == parts:
            return "That is every part"

        def chance(faulty: int) -> str:
            return f"{math.floor(1000 * least_chance(parts, chosen, faulty) + 1e-6) / 10:g}%"

        sizes = {math.ceil(share * parts): share for share in FAULTY_SHARES}
        others = [f", in {share:.0%} of them {chance(n)}" for n, share in sizes.items() if n > 1]
        one = f"A fault in one part had at least a {chance(1)} chance of being caught"
        return one + "".join(others)


def _named(workers: frozenset[int]) -> str:
    if not workers:
        return "no worker"
    shown = ", ".join(map(str, sorted(workers)[:WORKERS_SHOWN]))
    if len(workers) > WORKERS_SHOWN:
        shown += ", …"
    return f"workers {shown}" if len(workers) > 1 else f"worker {shown}"
