"""vuelta run examples/nsga2.py zdt1,zdt2 --population 20,100 --seeds 1-11

A front is judged by one number. Its hypervolume is the fitness here, and
`vuelta compare last --metric igd --minimize` judges by its distance from the true front instead.
"""

from typing import Literal

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.hv import HV
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from vuelta.service.plugins import Options, Trial

REFERENCE_POINT = 1.1, 1.1


class Settings(Options):
    problem: Literal["zdt1", "zdt2", "zdt3"]
    population: int = 100
    evaluations: int = 10_000


class Nsga2(Trial):
    """pymoo's NSGA-II on a problem with two objectives."""

    name = "nsga2"
    options = Settings

    def trial(self, options, seed):
        problem, budget = get_problem(options.problem), ("n_eval", options.evaluations)
        result = minimize(problem, NSGA2(pop_size=options.population), budget, seed=seed)
        return {
            "fitness": HV(ref_point=REFERENCE_POINT)(result.F),
            "solution": result.F,
            "evaluations": result.algorithm.evaluator.n_eval,
            "metrics": {"igd": IGD(problem.pareto_front())(result.F), "points": len(result.F)},
        }
