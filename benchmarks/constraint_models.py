"""MiniZinc models, beside Gecode alone, from start to finish. It needs `minizinc` and `fzn-gecode`.

Gecode's time leaves out the flattening, and it prints to a file. Vuelta's has everything.
"""

import json

import psutil

from .bench import ROOT, measure, row

MODELS = {
    ROOT / "benchmarks/models/queens.mzn": (15, 2_279_184),
    ROOT / "examples/costas.mzn": (13, 12_828),
    ROOT / "benchmarks/models/langford.mzn": (12, 216_288),
}
"""The size of each model, and its number of solutions."""


def _in_gecode(bench, flatzinc, right, *flags):
    with open(printed := bench.folder / "solutions", "w") as output:
        measured = measure(["fzn-gecode", "-a", *flags, flatzinc], output)
    assert printed.read_text().count("----------") == right
    return measured


def _machine_cpu():
    """Read the whole machine's CPU time, since a command's own leaves out the solvers'."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def minizinc(bench):
    row("model", "Gecode's seconds", "over those: -p 2", "Vuelta", "its CPU")
    flatzinc = bench.folder / "model.fzn"
    for model, (n, right) in MODELS.items():
        flatten = ["minizinc", "--solver", "gecode", "-c", "-O-", "-D", f"n={n}", model]
        measure([*flatten, "--fzn", flatzinc])
        alone = _in_gecode(bench, flatzinc, right)
        threads = _in_gecode(bench, flatzinc, right, "-p", 2)
        began = _machine_cpu()
        ours = bench.vuelta("run", "minizinc", model, "-D", f"n={n}", "-j", 2, "--json")
        cpu = _machine_cpu() - began
        assert json.loads(ours.output)["result"]["count"] == right
        ratios = threads.wall / alone.wall, ours.wall / alone.wall, cpu / alone.cpu
        row(f"{model.stem} {n}", alone.wall, *ratios)


SECTIONS = {"minizinc": minizinc}
