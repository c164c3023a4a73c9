"""One slice of an estimate: sample after sample."""

from collections.abc import Sequence

from vuelta.service.contract import clock
from vuelta.service.contract.tree import SLICE_OVER, Allowance, Path
from vuelta.service.errors import PartError
from vuelta.service.estimates.parts import PartSampler
from vuelta.service.estimates.sampling import Sampler
from vuelta.service.jobs.instances import FetchPage
from vuelta.service.jobs.kinds.samples import split_samples
from vuelta.service.jobs.records import Lease, Remainder, SliceResult, Tally
from vuelta.service.jobs.results.totals import InstanceTotals
from vuelta.service.jobs.searching.job_tree import JobTree
from vuelta.service.jobs.spec import Spec

from .runner import SliceRunner


class SampleRunner(SliceRunner):
    def __init__(self, spec: Spec, fetch_page: FetchPage) -> None:
        self.spec, self.job_tree = spec, JobTree(spec, fetch_page)
        self._sampler = (PartSampler if spec.part_order else Sampler)(self.job_tree, spec.seed or 0)

    def moves(self, path: Path) -> Sequence[int]:
        """List no moves. The pieces are ranges of numbers, and need no tree to be divided."""
        return ()

    def run(
        self, lease: Lease, totals: InstanceTotals, room: int, allowance: Allowance
    ) -> SliceResult:
        (round, number), stop = lease.remainder.start, lease.remainder.end[1]
        self.job_tree.import_kernels((1,))
        tally, began = Tally(), clock.cpu_seconds()
        while number < stop and (allowance[0] > SLICE_OVER or not tally.moments):
            try:
                sample = self._sampler.sample(number, allowance)
            except PartError:
                if not tally.moments:  # Otherwise those before it are committed first.
                    raise
                break
            if not sample:
                break
            tally.add(Tally(nodes=sample[1], moments=sample[0]))
            number += 1
        left = [lease.remainder._replace(start=(round, number))] if number < stop else []
        result = SliceResult(left, {round: tally} if tally.moments else {})
        tally.cpu_seconds = result.effort.cpu_seconds = clock.cpu_seconds() - began
        return result

    def divide(self, remainder: Remainder, most: int) -> list[Remainder]:
        return split_samples(remainder.start, remainder.end, most)
