"""Solve a knapsack file with OR-Tools, and print `value`, `proved` and `cpu_seconds` as JSON.

Each solver that suits the instance gets the time limit, and the quickest proof is reported. Only
solving is timed, which includes `init`, where the items are sorted and reduced. Of a batch, the
first instance is solved.
"""

import argparse
import json
import time
from typing import NamedTuple

from ortools.algorithms.python.knapsack_solver import KnapsackSolver, SolverType
from ortools.sat.python import cp_model

from vuelta.service.problems.knapsack.definition import Knapsack
from vuelta.service.problems.knapsack.items import ItemArrays, Items, numbers_of

LARGEST_TABLE = 10**9
"""Items times capacity. The dynamic programming solvers heed no time limit."""


class Outcome(NamedTuple):
    solver: str
    value: int
    proved: bool
    cpu_seconds: float


def dedicated(arrays: ItemArrays, kind: SolverType, seconds: float) -> Outcome:
    solver = KnapsackSolver(kind, "baseline")
    solver.set_time_limit(seconds)
    values, weights = arrays.values.tolist(), arrays.weights.tolist()
    began = time.process_time()
    solver.init(values, [weights], [arrays.capacity])
    value = solver.solve()
    took = time.process_time() - began
    return Outcome(kind.name, value, solver.is_solution_optimal(), took)


def cp_sat(arrays: ItemArrays, seconds: float) -> Outcome:
    model = cp_model.CpModel()
    copies = [model.new_int_var(0, limit, "") for limit in arrays.limits.tolist()]
    model.add(cp_model.LinearExpr.weighted_sum(copies, arrays.weights.tolist()) <= arrays.capacity)
    model.maximize(cp_model.LinearExpr.weighted_sum(copies, arrays.values.tolist()))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = 1
    began = time.process_time()
    status = solver.solve(model)
    took = time.process_time() - began
    found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    value = round(solver.objective_value) if found else 0
    return Outcome("CP_SAT", value, status == cp_model.OPTIMAL, took)


def best_fitting(arrays: ItemArrays, seconds: float) -> Outcome:
    kinds = []
    if arrays.limits.max() <= 1:
        arrays = arrays.only(arrays.limits.nonzero()[0])
        kinds.append(SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER)
        if len(arrays.limits) <= 64:
            kinds.append(SolverType.KNAPSACK_64ITEMS_SOLVER)
        if len(arrays.limits) * arrays.capacity <= LARGEST_TABLE:
            kinds.append(SolverType.KNAPSACK_DIVIDE_AND_CONQUER_SOLVER)
    outcomes = [cp_sat(arrays, seconds), *(dedicated(arrays, kind, seconds) for kind in kinds)]
    return min(outcomes, key=lambda it: (not it.proved, -it.value, it.cpu_seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--seconds", type=float, default=5, help="time limit of each solver")
    arguments = parser.parse_args()
    problem = Knapsack()
    instance = problem.read(problem.options(file=arguments.file)).instances[0].data
    outcome = best_fitting(ItemArrays.of(numbers_of(instance)), arguments.seconds)
    value = Items.from_text(instance).value(outcome.value)
    whole = value == int(value)
    print(json.dumps({**outcome._asdict(), "value": int(value) if whole else f"{value:f}"}))


if __name__ == "__main__":
    main()
