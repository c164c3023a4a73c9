"""Runs in IOHprofiler's format, which IOHanalyzer and `iohinspector` read.

FOLDER/1-NAME/IOHprofiler_f2_INSTANCE.json               one method on one instance
FOLDER/1-NAME/data_f2_INSTANCE/IOHprofiler_f2_DIM52.dat  its runs' improvements
"""

import json
import math
import os
import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..jobs.records import Record
from ..stats.identity import identity
from ..stats.layout import Cell, lay_out
from ..stats.run_sets import Sample, doubts_of
from ..stats.scales import grouped
from . import labels

FORMAT_VERSION = "0.3.18"
LARGEST_ID = 2**16 - 1
COLUMNS = "best", "best_fitness", "evaluations", "history"


class _Function(NamedTuple):
    """The format's word for an instance with one scale of fitness."""

    number: int
    title: str
    dimension: int


def export(samples: Sequence[Sample], path: str | os.PathLike[str], instance: Sequence[str]) -> int:
    """Gives the number of runs that it wrote."""
    _require_exportable(samples)
    rows = lay_out(samples, instance)
    names = _names([cell for row in rows for cell in row])
    folders = {key: Path(path, f"{at}-{_for_file(names[key])}") for at, key in enumerate(names, 1)}
    functions = _functions(rows)
    if len(functions) > LARGEST_ID:
        raise InputError(
            f"the format has room for {LARGEST_ID:,} functions, not {len(functions):,}"
        )
    try:
        if os.path.exists(path) and os.listdir(path):
            raise InputError(f"{path} is not empty, and its files would be read with these")
        for function, cells in functions:
            for cell in cells:
                key = identity(cell.method)
                _write(cell, folders[key], names[key], function)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or path}: {error.strerror}") from None
    return sum(len(each.runs) for each in samples)


def _require_exportable(samples: Sequence[Sample]) -> None:
    if not samples:
        raise InputError("these jobs have no finished run to export")
    for sample in samples:
        job = sample.sources[0][0].id
        if not len(sample.runs):
            raise InputError(
                f"a configuration of job {job} has no finished run, and the format cannot say so:"
                " let the job go on, or leave it out"
            )
        if any(float(each) != each for each in filter(None, sample.runs["exact_fitness"])):
            raise InputError(
                f"job {job} has a whole fitness past 2^53, which the format's floats would round:"
                " `results --format csv` keeps it exact"
            )


def _names(cells: Sequence[Cell]) -> dict[str, str]:
    """Name each method. Every table and plot shows the name, so it says what is amiss."""
    methods = {identity(cell.method): cell.method for cell in cells}
    names = dict(zip(methods, labels.of_methods(list(methods.values())), strict=True))
    samples = defaultdict(list)
    for cell in cells:
        samples[identity(cell.method)].append(cell.sample)
    for key, own in samples.items():
        if missing := sum(each.missing for each in own):
            names[key] += f" (provisional, {missing} missing)"
        if doubts_of(own):
            names[key] += " (in doubt)"
    return names


def _functions(rows: list[list[Cell]]) -> list[tuple[_Function, list[Cell]]]:
    """Readers compare all that is under one function, so each scale gets its own."""
    found: list[tuple[_Function, list[Cell]]] = []
    for row, title in zip(
        rows, labels.of_instances([row[0].instance for row in rows]), strict=True
    ):
        groups = [[each.cell for each in group] for group in grouped(row)]
        for at, cells in enumerate(groups, 1):
            scale = f" (scale {at} of {len(groups)})" if len(groups) > 1 else ""
            name = (title or "instance") + scale
            found.append((_Function(len(found) + 1, name, _dimension(cells)), cells))
    return found


def _write(cell: Cell, folder: Path, name: str, function: _Function) -> None:
    sample, (number, title, dimension) = cell.sample, function
    stem = f"f{number}_{_for_file(title)}"
    data = Path(f"data_{stem}", f"IOHprofiler_f{number}_DIM{dimension}.dat")
    (folder / data).parent.mkdir(parents=True)
    runs = []
    with open(folder / data, "w", encoding="ascii") as file:
        for run in sample.stored_runs(COLUMNS):
            no_fitness = math.inf if sample.minimize else -math.inf
            steps = {1: no_fitness} if run["error"] else _steps(run, no_fitness)
            file.write("evaluations raw_y\n")
            file.writelines(f"{spent} {fitness!r}\n" for spent, fitness in steps.items())
            runs.append({"instance": 1, "seed": run["seed"]} | _outcome(run, steps))
    doubts = {"doubts": sample.doubts} if sample.doubts else {}
    description = {
        "version": FORMAT_VERSION,
        "suite": "vuelta",
        "function_id": number,
        "function_name": title,
        "maximization": not sample.minimize,
        "algorithm": {"name": name, "info": json.dumps(cell.method | doubts)},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [{"dimension": dimension, "path": data.as_posix(), "runs": runs}],
    }
    (folder / f"IOHprofiler_{stem}.json").write_text(json.dumps(description), "ascii")


def _outcome(run: Record, steps: dict[int, float]) -> Record:
    if run["error"]:  # JSON has no infinity.
        worst = math.copysign(sys.float_info.max, steps[1])
        return {"evals": 1, "best": {"evals": 1, "y": worst, "x": []}, "error": run["error"]}
    fitness = float(run["best_fitness"])
    reached = next(spent for spent in steps if steps[spent] == fitness)
    return {"evals": max(steps), "best": {"evals": reached, "y": fitness, "x": run["best"]}}


def _dimension(cells: Sequence[Cell]) -> int:
    """The length of a solution, which not every method gives."""
    bests = ((run["best"] for run in cell.sample.stored_runs(["best"])) for cell in cells)
    firsts = (next((best for best in each if best is not None), None) for each in bests)
    return min(max([1, *(len(each) for each in firsts if isinstance(each, list))]), LARGEST_ID)


def _steps(run: Record, no_fitness: float) -> dict[int, float]:
    """The best fitness by evaluations. Readers know a new run by its row for evaluation 1, and if
    nothing is known so early, that row has the worst fitness there is."""
    steps = {max(1, int(spent)): float(fitness) for _, spent, fitness, *_ in run["history"]}
    steps[max(1, run["evaluations"], *steps)] = float(run["best_fitness"])
    return dict(sorted(({1: no_fitness} | steps).items()))


def _for_file(name: str) -> str:
    return re.sub(r"[^0-9A-Za-z]+", "_", name)[:60]
