"""Recording how a user's search behaves, for `resume` to compare after an edit.

It also compares this process with those that have worked on the job before. Moves that depend on
anything but the state, such as an object's address or a file, would give a wrong count in silence.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from vuelta.service.errors import InputError
from vuelta.service.jobs import behaviour
from vuelta.service.jobs.job_tree import JobTree
from vuelta.service.jobs.records import Lease, SliceResult
from vuelta.service.store import code_changes
from vuelta.service.store.database import Database

CONFIRMED_AT_START = 6
"""How many of another process's observations are repeated."""


class BehaviourRecorder:
    def __init__(
        self, database: Database, with_retries: Callable[..., Any], lease: Lease, job_tree: JobTree
    ) -> None:
        self._job_tree = job_tree
        self._read = partial(with_retries, code_changes.behaviour, database, lease.job)
        self._add = partial(
            with_retries, code_changes.add_behaviour, database, lease.job, lease.job_token
        )
        self._has_begun = self._has_example = False

    def before_slice(self, lease: Lease) -> None:
        observed = (lease.remainder.checkpoint or {}).get("behaviour", [])
        if not self._has_begun:
            if (known := self._read()) is None:
                known = self._add(behaviour.probe(self._job_tree), if_first=True)
            observed, self._has_begun = known[:CONFIRMED_AT_START] + observed, True
        # A search for any one solution may shuffle its moves, and no count depends on them.
        is_checked = self._job_tree.spec.find != "first"
        if is_checked and (what := behaviour.difference(self._job_tree, observed)):
            raise InputError(
                f"with the same code, {what} are not as they were in an earlier slice. They must"
                " depend on the options alone, and come in a fixed order: see `vuelta"
                " check-problem`"
            )

    def after_slice(self, result: SliceResult) -> None:
        if result.example and not self._has_example:
            self._add(behaviour.at_solution(self._job_tree, result.example))
            self._has_example = True
        result.remainders = [
            each._replace(checkpoint={"behaviour": behaviour.of_remainder(self._job_tree, each)})
            for each in result.remainders
        ]
