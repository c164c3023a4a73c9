"""A plug-in's genetic algorithm beside DEAP and pymoo, and the time of `stats`."""

import json
import os
import random
import time
from functools import partial
from statistics import median, quantiles

from vuelta.service.plugins import InputFile

from .bench import ROOT, row, typical

EVALUATIONS = 50_000
ROUNDS = range(1, 11), range(11, 21), range(21, 32)
"""The seeds of each round. The machine's speed drifts, so all take turns."""
MILLION = 10**6


def _ours(bench, problem, argument, seeds):
    seeds = f"{seeds[0]}-{seeds[-1]}"
    job = bench.job(problem, argument, "--evaluations", EVALUATIONS, "--seeds", seeds, "-j", 1)
    runs = json.loads(bench.vuelta("results", job["id"], "--json").output)
    return job["stats"]["nodes"] / job["stats"]["cpu_seconds"], [
        run["best_fitness"] for run in runs
    ]


def _theirs(run, distances, seeds):
    began = time.process_time()
    finals = [run(distances, EVALUATIONS, seed) for seed in seeds]
    return EVALUATIONS * len(finals) / (time.process_time() - began), finals


def _cases(bench):
    """Yield each problem with its argument, and the distances that the peers take for it."""
    from examples.tsp import read_distances

    from .baselines.studies_peers import DIMENSIONS

    files = "examples/tsp.py", "examples/rastrigin.py", "benchmarks/baselines/studies_plain.py"
    os.environ["VUELTA_PLUGINS"] = os.pathsep.join(str(ROOT / each) for each in files)
    os.environ["PYTHONPATH"] = str(ROOT)
    yield "rastrigin", DIMENSIONS, None
    if bench.corpus:
        file = bench.corpus / "tsp/berlin52.tsp"
        yield "tsp", file, read_distances(InputFile(file.name, file.read_text()))


def _contest(problem, contestants):
    rounds = [{name: run(seeds) for name, run in contestants.items()} for seeds in ROUNDS]
    row(problem, "evaluations a second", "compiled over it", "runs", "median", "quartiles")
    for name in contestants:
        ratios = [each["compiled"][0] / each[name][0] for each in rounds]
        finals = [final for each in rounds for final in each[name][1]]
        lower, middle, upper = (f"{each:.4g}" for each in quantiles(finals, method="inclusive"))
        speed = median(each[name][0] for each in rounds)
        spread = f"{min(ratios):.3g} to {max(ratios):.3g}"
        row(name, f"{speed:,.0f}", spread, len(finals), middle, f"{lower} to {upper}")


def evolution(bench):
    from .baselines import studies_peers as peers

    for problem, argument, distances in _cases(bench):
        contestants = {
            "compiled": partial(_ours, bench, problem, argument),
            "plain": partial(_ours, bench, f"{problem}-plain", argument),
            "DEAP": partial(_theirs, peers.deap, distances),
            "pymoo": partial(_theirs, peers.pymoo, distances),
            "pymoo as it comes": partial(
                _theirs, partial(peers.pymoo, as_it_comes=True), distances
            ),
        }
        _contest(problem, contestants)


def own_operators(bench):
    from .baselines.studies_peers import deap

    for problem, argument, distances in _cases(bench):
        ours = partial(_ours, bench, f"{problem}-own", argument)
        theirs = partial(_theirs, partial(deap, with_own_operators=True), distances)
        _contest(problem, {"compiled": ours, "DEAP": theirs})


def statistics(bench):
    """Time `stats` on a million runs that have a checker, and on a million with two metrics."""
    table = bench.folder / "runs.csv"
    rng = random.Random(0)
    lines = (f"{at},{at % 10},{rng.random()},{rng.random()},{at % 97}\n" for at in range(MILLION))
    table.write_text("seed,size,fitness,igd,restarts\n" + "".join(lines))
    for database in bench.databases():
        bench.job("warnsdorff", "5,6", "--seeds", f"1-{MILLION // 2}")
        checked = typical(lambda: bench.vuelta("stats", "last").wall)
        extending = bench.vuelta("extend", "last", "--seeds", MILLION).wall
        reading = bench.vuelta("import", table, "--as", "x", "--minimize", "--setting", "size").wall
        with_metrics = typical(lambda: bench.vuelta("stats", "last").wall)
        row(database, "stats, s", "with metrics, s", "extend, s", "import, s")
        row(f"{MILLION:,} runs", checked, with_metrics, extending, reading)


def plotting(bench):
    os.environ["VUELTA_PLUGINS"] = str(ROOT / "examples/rastrigin.py")
    row("runs", "stats, s", "with --plot, s")
    for seeds in (1_000, 10_000, 100_000):
        bench.job("rastrigin", 2, "--generations", 10, "--elites", "1,5", "--seeds", f"1-{seeds}")
        words = ["stats", "last"], ["stats", "last", "--plot", bench.folder / "plot.pdf"]
        row(2 * seeds, *(bench.vuelta(*each).wall for each in words))


SECTIONS = {
    "evolution": evolution,
    "own-operators": own_operators,
    "statistics": statistics,
    "plotting": plotting,
}
