"""How often the intervals of `estimate` hold the truth, and how near its CPU times come."""

import os
import time
from typing import NamedTuple

from tests.in_process import plan
from vuelta.service import Client
from vuelta.service.jobs.searching import serial
from vuelta.service.jobs.searching.job_tree import JobTree

from . import cover_problems
from .bench import ROOT, row

EXAMPLES = "costas", "costas_compiled", "langford", "langford_compiled", "latin", "polyominoes"
SUDOKU_GRIDS = 6_670_903_752_021_072_936_960


class Case(NamedTuple):
    problem: str
    options: dict
    count: int | None = None
    """The published one. A case without one is solved here, and its CPU time is compared too."""


def _cases(folder):
    (folder / "dominoes").write_text(
        cover_problems.tiling([(0, 0), (0, 1)], cover_problems.box(20, 20))
    )
    (folder / "latin").write_text(cover_problems.all_of_them()["diagonal-latin-7"])
    weights = [1_000_003 * at * at % 999_983 * 1009 + at for at in range(1, 33)]
    sack = {"weights": weights, "values": weights, "capacity": sum(weights) // 3, "find": "count"}
    return [
        *(Case("queens", {"n": n}) for n in (17, 18)),
        Case("queens", {"n": 17, "strategy": "vector"}),
        Case("queens", {"n": 14, "strategy": "textbook"}),
        Case("queens", {"n": 18, "given": ["r9c9"]}),
        Case("queens", {"n": 20}, 39_029_188_884),
        Case("queens", {"n": 23}, 24_233_937_684_440),
        Case("queens", {"n": 27}, 234_907_967_154_122_528),
        Case("magic", {"n": 5}),
        Case("magic", {"n": 4, "strategy": "textbook"}),
        Case("magic", {"n": 5, "given": ["r3c3=13"]}),
        Case("magic", {"n": 6}, 8 * 17_753_889_197_660_635_632),
        Case("knight", {"board": "7x8", "closed": True}),
        Case("knight", {"board": "6x10", "closed": True}),
        Case("knight", {"board": "6x7"}),
        Case("knight", {"board": "6x7", "closed": True, "strategy": "guided"}),
        Case("knight", {"board": "5x6", "start": "r2c3", "strategy": "textbook"}),
        Case("knight", {"board": 7}),
        Case("knight", {"board": 8, "closed": True}),
        Case("knight", {"board": "7x10", "closed": True}, 1_250_063_279_938_854),
        Case("knight", {"board": 8}, 19_591_828_170_979_904),
        Case("knight", {"board": "8x9", "closed": True}, 7_112_881_119_092_574),
        Case("knapsack", sack),
        Case("knapsack", sack | {"strategy": "textbook"}),
        Case("sudoku", {"puzzle": "." * 81, "find": "count"}, SUDOKU_GRIDS),
        Case("sudoku", {"puzzle": cover_problems.FEW_CLUES.replace("2", ".", 1), "find": "count"}),
        Case("cover", {"file": folder / "latin"}),
        Case("cover", {"file": folder / "dominoes"}),
        Case("latin", {"n": 7}, 61_479_419_904_000),
        Case("latin", {"n": 9}, 5_524_751_496_156_892_842_531_225_600),
        Case("polyominoes", {"rows": 6, "columns": 10}),
        Case("costas", {"n": 10}),
        Case("costas-compiled", {"n": 13}),
        Case("costas-compiled", {"n": 16}, 21_104),
        Case("langford", {"n": 12}),
        Case("langford-compiled", {"n": 20}, 2_636_337_861_200),
    ]


def _solved(case):
    job_tree = JobTree.of(plan(case.problem, case.options))
    found = serial.solve(job_tree.tree((1,)), "count", by_instance=job_tree.has_instances)
    return found.count, found.cpu_seconds


def _verdict(ends, truth):
    if ends is None:
        return "unknown"
    if truth < ends[0] or truth > (truth if ends[1] is None else ends[1]):
        return "MISSED"
    return "at least" if ends[1] is None else "holds"


def calibration(bench):
    files = (str(ROOT / f"examples/{name}.py") for name in EXAMPLES)
    os.environ["VUELTA_PLUGINS"] = os.pathsep.join(files)
    client, of_counts, of_times, ratios = Client(), [], [], []
    row("case", "waited", "count", "over true", "CPU time", "over true", "true")
    for case in _cases(bench.folder):
        began, found = time.monotonic(), client.estimate(case.problem, case.options)
        waited = time.monotonic() - began
        count, seconds = (case.count, None) if case.count else _solved(case)
        name = f"{case.problem} {' '.join(f'{each!s:.12}' for each in case.options.values())}"
        of_counts.append(
            "exact" if found["exact"] else _verdict(found["solutions_interval"], count)
        )
        cells = [name, waited, of_counts[-1], (found["solutions"] or 0) / count]
        if seconds:
            of_times.append(_verdict(found["cpu_seconds_interval"], seconds))
            ratios.append((found["cpu_seconds"] or 0) / seconds)
            cells += [of_times[-1], ratios[-1], seconds]
        row(*cells)
    for name, verdicts in (("counts", of_counts), ("CPU times", of_times)):
        row(name, *(f"{each}: {verdicts.count(each)}" for each in sorted(set(verdicts))))
    row(
        "CPU times within a factor of 2",
        f"{sum(0.5 <= each <= 2 for each in ratios)} of {len(ratios)}",
    )


SECTIONS = {"calibration": calibration}
