"""The runs of several jobs, pooled by configuration."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..jobs.spec import State
from ..store import jobs
from ..store.results import StoredJob

RUN = np.dtype(
    [
        ("seed", np.int64),
        ("solved", bool),
        ("false_optimum", bool),
        ("best_fitness", float),
        ("evaluations", np.int64),
        ("cpu_seconds", float),
    ]
)

log = logging.getLogger("vuelta")


@dataclass
class Sample:
    """The runs of one configuration of one version of an algorithm, each seed once."""

    problem: str
    algorithm: str
    config: dict[str, Any]
    runs: NDArray[Any]
    sources: list[tuple[StoredJob, int]]
    """Each job that has runs of it, with the configuration's number there."""
    provisional: bool = False

    @property
    def costs(self) -> NDArray[np.float64]:
        """Each run's evaluations until it succeeded. For a failure that is infinite."""
        return np.where(self.runs["solved"], self.runs["evaluations"], np.inf)


def pool(experiments: Iterable[StoredJob]) -> list[Sample]:
    samples: dict[tuple[str, str, str], Sample] = {}
    figures = tuple(RUN.names or ())
    for job in {(job.database.name, job.id): job for job in experiments}.values():
        job.kind.require_seeds(job.id, "`results` has its figures")
        spec, state = job.spec, jobs.state(job.database, job.id)
        if state != State.DONE:
            message = "job %d is %s, so its figures are provisional: quick successes finish first"
            log.warning(message, job.id, state)
        numbers = {_key(json.loads(row.data)): row.number for row in job.instances()}
        for config, rows in groupby(job.runs(figures[1:]), itemgetter("config")):
            runs = np.fromiter(map(itemgetter(*figures), rows), RUN)
            empty = Sample(spec.problem, spec.tree, config, runs[:0], [])
            sample = samples.setdefault((spec.problem, spec.tree, _key(config)), empty)
            runs = np.concatenate([sample.runs, runs])
            sample.runs = runs[np.unique(runs["seed"], return_index=True)[1]]
            sample.sources.append((job, numbers[_key(config)]))
            sample.provisional |= state != State.DONE
    return list(samples.values())


def _key(config: dict[str, Any]) -> str:
    return json.dumps(config, sort_keys=True)
