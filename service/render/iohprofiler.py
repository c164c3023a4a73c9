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
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..jobs.records import Record
from ..stats.layout import Cell, lay_out, methods_in
from ..stats.run_sets import RunSet, doubts_of
from ..stats.scales import grouped
from . import labels

FORMAT_VERSION = "0.3.18"
LARGEST_ID = 2**16 - 1
COLUMNS = "best", "best_fitness", "evaluations", "history"


class _Function(NamedTuple):
    """An instance with one scale of fitness, which the format calls a function."""

    number: int
    title: str
    dimension: int


def export(
    run_sets: Sequence[RunSet], path: str | os.PathLike[str], instance: Sequence[str]
) -> int:
    """Write the runs into a new or empty folder, and return their number."""
    _require_exportable(run_sets)
    rows = lay_out(run_sets, instance)
    names = _names(rows)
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
                _write(cell, folders[cell.method_key], names[cell.method_key], function)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or path}: {error.strerror}") from None
    return sum(len(each.runs) for each in run_sets)


def _require_exportable(run_sets: Sequence[RunSet]) -> None:
    if not any(len(each.runs) for each in run_sets):
        raise InputError("these jobs have no finished run to export")
    for run_set in run_sets:
        job = run_set.sources[0][0].id
        if not len(run_set.runs):
            raise InputError(
                f"a configuration of job {job} has no finished run, and the format cannot say so:"
                " let the job go on, or leave it out"
            )
        if any("evaluations" in each.kind.unknown_figures() for each, _ in run_set.sources):
            raise InputError(f"job {job} was imported without evaluations, which the format needs")
        if any(float(each) != each for each in filter(None, run_set.runs["exact_fitness"])):
            raise InputError(
                f"job {job} has a whole fitness past 2^53, which the format's floats would round:"
                " `results --format csv` keeps it exact"
            )


def _names(rows: list[list[Cell]]) -> dict[str, str]:
    """Name each method. A reader's tables and plots all show that, so it carries any caveat."""
    methods = methods_in(rows)
    names = dict(zip(methods, labels.of_methods(list(methods.values())), strict=True))
    run_sets = defaultdict(list)
    for cell in chain(*rows):
        run_sets[cell.method_key].append(cell.run_set)
    for key, own in run_sets.items():
        if missing := sum(each.missing for each in own):
            names[key] += f" (provisional, {missing} missing)"
        if doubts_of(own):
            names[key] += " (in doubt)"
    return names


def _functions(rows: list[list[Cell]]) -> list[tuple[_Function, list[Cell]]]:
    """Make a function of each instance and scale, since readers compare all that is under one."""
    found: list[tuple[_Function, list[Cell]]] = []
    titles = labels.of_instances([row[0].instance for row in rows])
    for row, title in zip(rows, titles, strict=True):
        groups = [[each.cell for each in group] for group in grouped(row)]
        for at, cells in enumerate(groups, 1):
            scale = f" (scale {at} of {len(groups)})" if len(groups) > 1 else ""
            name = (title or "instance") + scale
            found.append((_Function(len(found) + 1, name, _dimension(cells)), cells))
    return found


def _write(cell: Cell, folder: Path, name: str, function: _Function) -> None:
    run_set, (number, title, dimension) = cell.run_set, function
    stem = f"f{number}_{_for_file(title)}"
    data = Path(f"data_{stem}", f"IOHprofiler_f{number}_DIM{dimension}.dat")
    (folder / data).parent.mkdir(parents=True)
    runs = []
    with open(folder / data, "w", encoding="ascii") as file:
        for run in run_set.stored_runs(COLUMNS):
            no_fitness = math.inf if run_set.minimize else -math.inf
            steps = {1: no_fitness} if run["error"] else _steps(run, no_fitness)
            file.write("evaluations raw_y\n")
            file.writelines(f"{spent} {fitness!r}\n" for spent, fitness in steps.items())
            runs.append({"instance": 1, "seed": run["seed"]} | _outcome(run, steps))
    doubts = {"doubts": run_set.doubts} if run_set.doubts else {}
    description = {
        "version": FORMAT_VERSION,
        "suite": "vuelta",
        "function_id": number,
        "function_name": title,
        "maximization": not run_set.minimize,
        "algorithm": {"name": name, "info": json.dumps(cell.method | doubts)},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [{"dimension": dimension, "path": data.as_posix(), "runs": runs}],
    }
    (folder / f"IOHprofiler_{stem}.json").write_text(json.dumps(description), "ascii")


def _outcome(run: Record, steps: dict[int, float]) -> Record:
    if run["error"] or math.isinf(run["best_fitness"]):  # JSON has no infinity.
        best = {"evals": 1, "y": math.copysign(sys.float_info.max, steps[1]), "x": []}
        return {"evals": max(steps), "best": best} | (
            {"error": run["error"]} if run["error"] else {}
        )
    fitness = float(run["best_fitness"])
    reached = next(spent for spent in steps if steps[spent] == fitness)
    return {"evals": max(steps), "best": {"evals": reached, "y": fitness, "x": run["best"]}}


def _dimension(cells: Sequence[Cell]) -> int:
    """Find the length of a solution, which not every method gives."""
    bests = ((run["best"] for run in cell.run_set.stored_runs(["best"])) for cell in cells)
    firsts = (next((best for best in each if best is not None), None) for each in bests)
    return min(max([1, *(len(each) for each in firsts if isinstance(each, list))]), LARGEST_ID)


def _steps(run: Record, no_fitness: float) -> dict[int, float]:
    """Map evaluations to the best fitness by then.

    Readers know a new run by its row for evaluation 1. If nothing is known so early, that row has
    the worst fitness there is.
    """
    steps = {max(1, int(spent)): float(fitness) for _, spent, fitness, *_ in run["history"]}
    steps[max(1, run["evaluations"], *steps)] = float(run["best_fitness"])
    return dict(sorted(({1: no_fitness} | steps).items()))


def _for_file(name: str) -> str:
    return re.sub(r"[^0-9A-Za-z]+", "_", name)[:60]
