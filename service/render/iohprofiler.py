"""Runs in IOHprofiler's format, which IOHanalyzer and `iohinspector` read.

FOLDER/1-NAME/IOHprofiler_f2_INSTANCE.json               one method on one instance
FOLDER/1-NAME/data_f2_INSTANCE/IOHprofiler_f2_DIM52.dat  its runs' improvements
"""

import json
import logging
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..jobs.records import Record
from ..stats.layout import Cell, lay_out
from ..stats.samples import Sample, identity
from . import labels

FORMAT_VERSION = "0.3.18"
LARGEST_ID = 2**16 - 1
COLUMNS = "best", "best_fitness", "evaluations", "history"

log = logging.getLogger("vuelta")


class _Function(NamedTuple):
    """The format's word for an instance."""

    number: int
    title: str
    dimension: int


def export(samples: Sequence[Sample], path: str | os.PathLike[str], instance: Sequence[str]) -> int:
    """Gives the number of runs that it wrote."""
    written, failed = (sum(map(count, samples)) for count in (_completed, lambda each: each.failed))
    if not written:
        raise InputError("these jobs have no finished run to export")
    rows = lay_out(samples, instance)
    if len(rows) > LARGEST_ID:
        raise InputError(f"the format has room for {LARGEST_ID:,} instances, not {len(rows):,}")
    methods = {identity(cell.method): cell.method for row in rows for cell in row}
    names = dict(zip(methods, _unique(labels.of_methods(list(methods.values()))), strict=True))
    folders = {key: Path(path, f"{at}-{_for_file(names[key])}") for at, key in enumerate(names, 1)}
    titles = _unique(labels.of_instances([row[0].instance for row in rows]))
    try:
        if os.path.exists(path) and os.listdir(path):
            raise InputError(f"{path} is not empty, and its files would be read with these")
        for number, (row, title) in enumerate(zip(rows, titles, strict=True), 1):
            cells = [each for each in row if _completed(each.sample)]
            function = _Function(number, title or "instance", _dimension(cells))
            for cell in cells:
                key = identity(cell.method)
                _write(cell, folders[key], names[key], function)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or path}: {error.strerror}") from None
    if failed:
        log.warning("%d failed runs are left out, as the format has no place for them", failed)
    return written


def _write(cell: Cell, folder: Path, name: str, function: _Function) -> None:
    sample, (number, title, dimension) = cell.sample, function
    stem = f"f{number}_{_for_file(title)}"
    data = Path(f"data_{stem}", f"IOHprofiler_f{number}_DIM{dimension}.dat")
    (folder / data).parent.mkdir(parents=True)
    runs = []
    with open(folder / data, "w", encoding="ascii") as file:
        for run in _runs(sample):
            steps = _steps(run, math.inf if sample.minimize else -math.inf)
            file.write("evaluations raw_y\n")
            file.writelines(f"{spent} {fitness!r}\n" for spent, fitness in steps.items())
            fitness = float(run["best_fitness"])
            reached = next(spent for spent in steps if steps[spent] == fitness)
            best = {"evals": reached, "y": fitness, "x": run["best"]}
            runs.append({"instance": 1, "seed": run["seed"], "evals": max(steps), "best": best})
    description = {
        "version": FORMAT_VERSION,
        "suite": "vuelta",
        "function_id": number,
        "function_name": title,
        "maximization": not sample.minimize,
        "algorithm": {"name": name, "info": json.dumps(cell.method)},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [{"dimension": dimension, "path": data.as_posix(), "runs": runs}],
    }
    (folder / f"IOHprofiler_{stem}.json").write_text(json.dumps(description), "ascii")


def _dimension(cells: Sequence[Cell]) -> int:
    """The length of a solution, which not every method gives."""
    firsts = (next(_runs(cell.sample))["best"] for cell in cells)
    return min(max([1, *(len(each) for each in firsts if isinstance(each, list))]), LARGEST_ID)


def _steps(run: Record, no_fitness: float) -> dict[int, float]:
    """The best fitness by evaluations. Readers know a new run by its row for evaluation 1, and if
    nothing is known so early, that row has the worst fitness there is."""
    steps = {max(1, int(spent)): float(fitness) for _, spent, fitness, *_ in run["history"]}
    steps[max(1, run["evaluations"], *steps)] = float(run["best_fitness"])
    return dict(sorted(({1: no_fitness} | steps).items()))


def _runs(sample: Sample) -> Iterator[Record]:
    """Those of the sample that did not fail, each seed once."""
    wanted = set(sample.runs["seed"][~sample.runs["failed"]].tolist())
    for job, config in sample.sources:
        for run in job.runs(COLUMNS, config=config):
            if run["seed"] in wanted and run["error"] is None:
                wanted.remove(run["seed"])
                yield run


def _completed(sample: Sample) -> int:
    return len(sample.runs) - sample.failed


def _unique(names: list[str]) -> list[str]:
    """Shortened values may make two alike."""
    is_unique = len(set(names)) == len(names)
    return names if is_unique else [f"{name} #{at}" for at, name in enumerate(names, 1)]


def _for_file(name: str) -> str:
    return re.sub(r"[^0-9A-Za-z]+", "_", name)[:60]
