"""The classic genetic algorithm of `ga-sudoku`, with its default settings, written in DEAP.

    python benchmarks/baselines/ga_deap.py PUZZLE SECONDS

It runs seeds 1, 2, ... for that much CPU time, and prints what it did as JSON.
"""

import argparse
import json
import random
import time

from deap import base, creator, tools

POPULATION = 50
ELITES = 5
GENERATIONS = 10_000
MAXIMUM = 162

creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Individual", list, fitness=creator.FitnessMax)


def rows_and_columns(individual, givens, holes):
    grid = givens.copy()
    for hole, digit in zip(holes, individual, strict=True):
        grid[hole] = digit
    return (sum(len(set(grid[9 * i : 9 * i + 9])) + len(set(grid[i::9])) for i in range(9)),)


def make_toolbox(givens):
    holes = [cell for cell, digit in enumerate(givens) if not digit]
    toolbox = base.Toolbox()
    toolbox.register("digit", random.randint, 1, 9)
    toolbox.register("individual", tools.initRepeat, creator.Individual, toolbox.digit, len(holes))
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", rows_and_columns, givens=givens, holes=holes)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutUniformInt, low=1, up=9, indpb=1 / len(holes))
    return toolbox


def breed(toolbox, population):
    """DEAP's crossover gives two children, and both are used."""
    wanted = POPULATION - ELITES
    children = [toolbox.clone(parent) for parent in toolbox.select(population, wanted + wanted % 2)]
    for one, other in zip(children[::2], children[1::2], strict=True):
        toolbox.mate(one, other)
    return [toolbox.mutate(child)[0] for child in children[:wanted]]


def run(toolbox, deadline):
    """Give the evaluations of one run, and whether it reached the maximum."""
    children, elites, evaluations = toolbox.population(POPULATION), [], 0
    for _ in range(GENERATIONS + 1):
        for child in children:
            child.fitness.values = toolbox.evaluate(child)
        evaluations += len(children)
        population = children + elites
        elites = tools.selBest(population, ELITES)
        if elites[0].fitness.values[0] == MAXIMUM or time.process_time() >= deadline:
            break
        children = breed(toolbox, population)
    return evaluations, elites[0].fitness.values[0] == MAXIMUM


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("puzzle", help="81 cells, with . or 0 for a hole")
    parser.add_argument("seconds", type=float, help="CPU time to run for")
    arguments = parser.parse_args()
    cells = arguments.puzzle.replace(".", "0")
    if len(cells) != 81 or not cells.isdecimal() or cells.count("0") < 2:
        parser.error("the puzzle must be 81 cells, with at least two holes")
    toolbox = make_toolbox([int(cell) for cell in cells])

    totals = {"runs": 0, "at_maximum": 0, "evaluations": 0}
    start = time.process_time()
    while time.process_time() < start + arguments.seconds:
        totals["runs"] += 1
        random.seed(totals["runs"])
        evaluations, at_maximum = run(toolbox, start + arguments.seconds)
        totals["evaluations"] += evaluations
        totals["at_maximum"] += at_maximum
    print(json.dumps(totals | {"cpu_seconds": time.process_time() - start}))


if __name__ == "__main__":
    main()
