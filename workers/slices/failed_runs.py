"""When a run is recorded as failed under `tolerate_failures`, and when its job fails after all."""

import time
from collections.abc import Callable

from vuelta.service.contract.tree import ABANDON, Allowance
from vuelta.service.credentials import redact
from vuelta.service.errors import InputError
from vuelta.service.inputs.texts import storable
from vuelta.service.jobs.records import Effort, RunRow
from vuelta.service.plugins.code.errors import with_place
from vuelta.service.render.text import abridge

STOP_NOTICE_SECONDS = 0.25
"""A stop signal may reach a plug-in's own subprocess, and so cause an error, a moment before it
reaches this process."""
CRASHES_TO_FAIL = 3
"""A run fails after so many crashes of its piece in a row. After the first, each slice makes a
single run, so the later two were surely in that run."""
LONGEST_ERROR = 2_000
FAILURES_BEFORE_TESTING = 10
FEWEST_TEST_RUNS, MOST_TEST_RUNS = 8, 64


def describe(error: BaseException) -> str:
    return str(storable(abridge(redact(with_place(error)), LONGEST_ERROR))) or "it failed"


def failed_row(config: int, seed: int, cause: str, cpu_seconds: float) -> RunRow:
    return RunRow(config, seed, False, False, 0.0, 0, 0, cpu_seconds, [], [], error=cause)


def may_be_due_to_a_stop(failed_at: float, allowance: Allowance) -> bool:
    """Tell whether a stop came with a failure, which then is not the seed's and is not recorded."""
    time.sleep(max(0.0, failed_at + STOP_NOTICE_SECONDS - time.monotonic()))
    return bool(allowance[0] == ABANDON)


class EarlyFailure:
    """A watch that fails a job in which no run works.

    The first runs are all of one configuration, which may be the only broken one. So when those
    have failed, some test runs from all over the job are tried, and not recorded.
    """

    def __init__(self, runs: int, seeds: int, read_effort: Callable[[], Effort]) -> None:
        tests = min(max(FEWEST_TEST_RUNS, runs // seeds), MOST_TEST_RUNS)
        self._test_runs = [runs * part // tests for part in range(tests, 0, -1)]
        self._read_effort = read_effort
        self._may_fail = runs > FAILURES_BEFORE_TESTING + tests  # Or it will soon end anyway.

    def note(self, row: RunRow, uncommitted: int, works: Callable[[int], bool]) -> None:
        """Note a finished run, and raise if none works. `works` tries the run of a number."""
        if not (self._may_fail and row.error):
            self._may_fail = False
            return
        committed = self._read_effort()
        if committed.finished > committed.failed:
            self._may_fail = False
        elif (failures := committed.failed + uncommitted) >= FAILURES_BEFORE_TESTING:
            if not any(map(works, self._test_runs)):
                raise InputError(
                    f"every run has failed: the first {failures}, and {len(self._test_runs)} from"
                    f" all over the job. Seed {row.seed}: {row.error}"
                )
            self._may_fail = False
