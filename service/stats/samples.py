"""The runs of several jobs, pooled by configuration."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..jobs.records import Kind, State
from ..render.text import shorten
from ..store import jobs, results
from ..store.database import Database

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
LONGEST_VALUE = 24

log = logging.getLogger("vuelta")


@dataclass
class Sample:
    """The runs of one configuration of one version of an algorithm, each seed once."""

    problem: str
    algorithm: str
    config: dict[str, Any]
    runs: NDArray[Any]
    sources: list[tuple[int, int]]
    """Each job that has runs of it, with the configuration's number there."""
    provisional: bool = False

    @property
    def costs(self) -> NDArray[np.float64]:
        """Evaluations until success, which for a failure is never."""
        return np.where(self.runs["solved"], self.runs["evaluations"], np.inf)


def pool(database: Database, job_ids: Iterable[int]) -> list[Sample]:
    samples: dict[tuple[str, str, str], Sample] = {}
    figures = tuple(RUN.names or ())
    for job_id in dict.fromkeys(job_ids):
        spec, state = jobs.spec(database, job_id), jobs.state(database, job_id)
        if spec.kind != Kind.SEEDS:
            raise InputError(f"job {job_id} is a search, with no seeds: `results` has its figures")
        if state != State.DONE:
            log.warning(
                "job %d is %s, so its figures are provisional: quick successes finish first",
                job_id,
                state,
            )
        numbers = {
            _key(json.loads(row.data)): row.number for row in jobs.instances(database, job_id)
        }
        for config, rows in groupby(
            results.runs(database, job_id, figures[1:]), itemgetter("config")
        ):
            runs = np.fromiter(map(itemgetter(*figures), rows), RUN)
            empty = Sample(spec.problem, spec.tree, config, runs[:0], [])
            sample = samples.setdefault((spec.problem, spec.tree, _key(config)), empty)
            runs = np.concatenate([sample.runs, runs])
            sample.runs = runs[np.unique(runs["seed"], return_index=True)[1]]
            sample.sources.append((job_id, numbers[_key(config)]))
            sample.provisional |= state != State.DONE
    return list(samples.values())


def _key(config: dict[str, Any]) -> str:
    return json.dumps(config, sort_keys=True)


def varying(configs: Sequence[dict[str, Any]]) -> list[str]:
    """The settings that tell these configurations apart."""
    settings = dict.fromkeys(setting for config in configs for setting in config)
    return [name for name in settings if len({str(config.get(name)) for config in configs}) > 1]


def label(config: dict[str, Any], settings: Iterable[str]) -> str:
    values = ((name, str(config[name])) for name in settings if config.get(name) is not None)
    return " ".join(f"{name}={shorten(text, LONGEST_VALUE)}" for name, text in values)
