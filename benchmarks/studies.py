"""A plug-in's genetic algorithm beside DEAP and pymoo, and the time of `stats --plot`."""

import json
import os
import time
from functools import partial
from statistics import median, quantiles

from vuelta.service.plugins import InputFile

from .bench import ROOT, row

EVALUATIONS = 50_000
ROUNDS, SEEDS_PER_ROUND = 3, 3
"""The peers are slow, so they get few seeds. The machine's speed drifts, so all take turns."""
OUR_SEEDS_PER_ROUND = 31


def _ours(bench, problem, argument, turn):
    seeds = f"{turn * OUR_SEEDS_PER_ROUND + 1}-{(turn + 1) * OUR_SEEDS_PER_ROUND}"
    job = bench.job(problem, argument, "--evaluations", EVALUATIONS, "--seeds", seeds, "-j", 1)
    runs = json.loads(bench.vuelta("results", job["id"], "--json").output)
    return job["stats"]["nodes"] / job["stats"]["cpu_seconds"], [
        run["best_fitness"] for run in runs
    ]


def _theirs(run, distances, turn):
    began, first = time.process_time(), turn * SEEDS_PER_ROUND
    finals = [run(distances, EVALUATIONS, seed) for seed in range(first, first + SEEDS_PER_ROUND)]
    return EVALUATIONS * len(finals) / (time.process_time() - began), finals


def evolution(bench):
    from examples.tsp import read_distances

    from .baselines import studies_peers as peers

    files = "examples/tsp.py", "examples/rastrigin.py", "benchmarks/baselines/studies_plain.py"
    os.environ["VUELTA_PLUGINS"] = os.pathsep.join(str(ROOT / each) for each in files)
    os.environ["PYTHONPATH"] = str(ROOT)
    cases = [("rastrigin", peers.DIMENSIONS, None)]
    if bench.corpus:
        file = bench.corpus / "tsp/berlin52.tsp"
        cases.append(("tsp", file, read_distances(InputFile(file.name, file.read_text()))))
    for problem, argument, distances in cases:
        contestants = {
            "compiled": partial(_ours, bench, problem, argument),
            "plain": partial(_ours, bench, f"{problem}-plain", argument),
            "DEAP": partial(_theirs, peers.deap, distances),
            "pymoo": partial(_theirs, peers.pymoo, distances),
            "pymoo as it comes": partial(
                _theirs, partial(peers.pymoo, as_it_comes=True), distances
            ),
        }
        rounds = [{name: run(turn) for name, run in contestants.items()} for turn in range(ROUNDS)]
        row(problem, "evaluations a second", "compiled over it", "runs", "median", "quartiles")
        for name in contestants:
            ratios = [each["compiled"][0] / each[name][0] for each in rounds]
            finals = [final for each in rounds for final in each[name][1]]
            lower, middle, upper = (f"{each:.4g}" for each in quantiles(finals, method="inclusive"))
            speed = median(each[name][0] for each in rounds)
            spread = f"{min(ratios):.3g} to {max(ratios):.3g}"
            row(name, f"{speed:,.0f}", spread, len(finals), middle, f"{lower} to {upper}")


def plotting(bench):
    os.environ["VUELTA_PLUGINS"] = str(ROOT / "examples/rastrigin.py")
    row("runs", "stats, s", "with --plot, s")
    for seeds in (1_000, 10_000, 100_000):
        bench.job("rastrigin", 2, "--generations", 10, "--elites", "1,5", "--seeds", f"1-{seeds}")
        words = ["stats", "last"], ["stats", "last", "--plot", bench.folder / "plot.pdf"]
        row(2 * seeds, *(bench.vuelta(*each).wall for each in words))


SECTIONS = {"evolution": evolution, "plotting": plotting}
