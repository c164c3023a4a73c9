"""CPU time inside slices, beside the peers'."""

import csv
import io
import json
import sys

from vuelta.service.catalogue import registry
from vuelta.service.contract import clock
from vuelta.service.jobs.searching import serial
from vuelta.service.problems.sudoku.reading.reader import read_puzzles

from .bench import PUZZLE, ROOT, beside, measure, row, typical

BASELINES = ROOT / "benchmarks/baselines"
SUDOKU_FILES = {
    "all_17_clue_sudokus.head5001.txt": 20,
    "top1465": 30,
    "HardestDatabase110626.txt": 20,
}
"""Each with how many times it is repeated, to take a measurable time."""


def queens(bench):
    baseline = bench.folder / "queens"
    measure(["cc", "-O3", "-march=native", "-o", baseline, BASELINES / "queens.c"])
    plain = typical(lambda: measure([baseline, 16]).cpu)
    row("n=16", "seconds", "C baseline", "ratio")
    for strategy in ("fast", "vector"):
        row(
            strategy,
            ours := bench.in_slices("queens", 16, "--strategy", strategy),
            *beside(ours, plain),
        )
    row("n", "seconds", "growth", "peer", "ratio")
    before = None
    for n in range(15, 20):
        repeats = 3 if n < 19 else 1
        ours = bench.in_slices("queens", n, repeats=repeats)
        theirs = bench.peer("queens", repeats=repeats, n=n)
        row(n, ours, ours / before if before else "-", *beside(ours, theirs))
        before = ours


def magic(bench):
    """Runs alternate with those of the other release, as the machine's speed drifts."""

    def seconds(program, n):
        database = bench.folder / f"{hash(program)}.db"
        shown = measure(f"VUELTA_DB={database} {program} run magic {n} -j 1 --json").output
        return json.loads(shown)["stats"]["cpu_seconds"]

    row("n", "seconds", "release", "ratio")
    for n in (4, 5, 5, 5):
        theirs = min((seconds(each, n) for each in bench.peers["release"]), default=None)
        row(n, ours := bench.in_slices("magic", n, repeats=1), *beside(ours, theirs))


def knight(bench):
    row("board", "seconds", "peer", "ratio")
    for kind, rows, columns in [
        ("paths", 5, 6),
        ("paths", 6, 6),
        ("cycles", 6, 7),
        ("cycles", 6, 8),
    ]:
        ours = bench.in_slices("knight", f"{rows}x{columns}", *["--closed"] * (kind == "cycles"))
        theirs = bench.peer(f"knight-{kind}", rows=rows, columns=columns)
        row(f"{rows}x{columns} {kind}", ours, *beside(ours, theirs))
    row("100x100 first, closed", bench.in_slices("knight", 100, "--closed", "--find", "first"))


def sudoku(bench):
    row("file", "microseconds a puzzle", "peer", "ratio")
    for name, repeats in SUDOKU_FILES.items() if bench.corpus else ():
        puzzles = [
            each.data for each in read_puzzles(str(bench.corpus / "sudoku" / name))
        ] * repeats
        file, each = bench.folder / "puzzles.txt", 1e6 / len(puzzles)
        file.write_text("\n".join(puzzles) + "\n")
        ours = bench.in_slices("sudoku", file) * each
        theirs = bench.peer(
            "sudoku", lambda measured, each=each: float(measured.output) * each, file=file
        )
        row(name, ours, *beside(ours, theirs))


def knapsack(bench):
    """A worker's first call of a kernel costs a millisecond, so a warm call is shown too."""
    row("file", "ms", "ms warm", "OR-Tools", "ratio warm", "peer", "ratio warm")
    for file in sorted(bench.corpus.glob("knapsack/*")) if bench.corpus else ():
        if file.suffix == ".csv":
            continue
        ours, warm = (
            bench.in_slices("knapsack", file, repeats=1) * 1000,
            _warm_knapsack(file) * 1000,
        )
        script = [sys.executable, BASELINES / "knapsack_ortools.py", file, "--seconds", 2]
        ortools = json.loads(measure(script).output)
        against = (
            beside(warm, ortools["cpu_seconds"] * 1000) if ortools["proved"] else ("no proof", "-")
        )
        peer = bench.peer(
            "knapsack", lambda it: json.loads(it.output)["cpu_seconds"] * 1000, file=file
        )
        row(file.name, ours, warm, *against, *beside(warm, peer))


def _warm_knapsack(file):
    problem = registry.built_in("knapsack")
    read = problem.read(problem.options(file=file))

    def once():
        began = clock.cpu_seconds()
        name = problem.choose(read.params, "best", "fast")
        serial.solve(
            problem.tree(name, read.params, read.instances[0].data, "best"),
            "best",
            by_instance=True,
        )
        return clock.cpu_seconds() - began

    return typical(once, 9)


def ga_sudoku(bench):
    stats = bench.job("ga-sudoku", PUZZLE, "--seeds", "1-1000", "-j", 1)["stats"]
    ours = stats["nodes"] / stats["cpu_seconds"]
    deap = json.loads(measure([sys.executable, BASELINES / "ga_deap.py", PUZZLE, 5]).output)
    row("evaluations a second", "classic", "DEAP", "ratio")
    row("", ours, *beside(ours, deap["evaluations"] / deap["cpu_seconds"]))
    row("strong", "runs", "solved within 1 s", "slowest")
    for name in ("easy50.txt", "top95.txt") if bench.corpus else ():
        bench.job(
            "ga-sudoku", bench.corpus / "sudoku" / name, "--preset", "strong", "--seeds", "1-20"
        )
        runs = list(
            csv.DictReader(io.StringIO(bench.vuelta("results", "last", "--format", "csv").output))
        )
        quick = sum(run["solved"] == "true" and float(run["cpu_seconds"]) <= 1 for run in runs)
        row(name, len(runs), quick, max(float(run["cpu_seconds"]) for run in runs))


SECTIONS = {
    each.__name__.replace("_", "-"): each
    for each in (queens, magic, knight, sudoku, knapsack, ga_sudoku)
}
