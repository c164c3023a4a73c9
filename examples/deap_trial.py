"""vuelta run examples/deap_trial.py 100 --mutation 0.1,0.2 --seeds 1-31"""

import random

from deap import algorithms, base, creator, tools

from vuelta.service.plugins import Options, Trial

creator.create("Ones", base.Fitness, weights=(1.0,))
creator.create("Bits", list, fitness=creator.Ones)


class Settings(Options):
    n: int
    mutation: float = 0.2
    generations: int = 40


class OneMax(Trial):
    """DEAP's simple algorithm, as it is, on a string of bits."""

    name = "deap-onemax"
    options = Settings

    def trial(self, options, seed):
        random.seed(seed)  # DEAP takes all its randomness from this module.
        toolbox = base.Toolbox()
        toolbox.register("evaluate", lambda bits: (sum(bits),))
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", tools.mutFlipBit, indpb=1 / options.n)
        toolbox.register("select", tools.selTournament, tournsize=3)
        population = [creator.Bits(random.choices((0, 1), k=options.n)) for _ in range(50)]
        best = tools.HallOfFame(1)
        rates = {"cxpb": 0.5, "mutpb": options.mutation}
        _, log = algorithms.eaSimple(
            population, toolbox, **rates, ngen=options.generations, halloffame=best, verbose=False
        )
        return {
            "fitness": best[0].fitness.values,
            "solution": best[0],
            "evaluations": sum(log.select("nevals")),
            "generations": options.generations,
        }
